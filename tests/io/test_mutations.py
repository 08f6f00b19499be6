"""Whatever is done to a file, it is read or refused. No other error comes out."""

import io
import os
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from omni_d2.errors import InputError
from omni_d2.geometry import Equirectangular, image_camera
from omni_d2.io.images import image_header, read_image
from omni_d2.io.video import Video
from omni_d2.io.video_writer import VideoWriter
from omni_d2.views.unwrapping import PanoramaViewer
from tests.media import crop_tags, gpano, noise, save_video, tag_version_1, tag_version_2

TAGS = crop_tags((256, 128), (64, 32), (10, 20)) | {"PosePitchDegrees": 5, "PoseRollDegrees": 5}
VIEWER = PanoramaViewer(Equirectangular(32, 16))
MANY = settings(max_examples=int(os.environ.get("OMNI_D2_MUTATIONS", "40")))
# A place as a share of the length, how many bytes go there, and what comes in.
EDITS = st.lists(
    st.tuples(
        st.integers(0, 9999).map(lambda place: place / 10_000),
        st.sampled_from([None, None, None, None, 0, 50, 10**6]),
        st.binary(min_size=1, max_size=4) | st.sampled_from([b"\xff" * 4, bytes(4), b"\x7f\xff"]),
    ),
    min_size=1,
    max_size=4,
)
VALUES = st.integers(-300, 300) | st.floats() | st.sampled_from(["", "1e9", "0.001", "x", 1, 64])


def mutated(content, edits):
    content = bytearray(content)
    for share, removed, added in edits:
        at = int(share * len(content))
        content[at : at + (len(added) if removed is None else removed)] = added
    return bytes(content)


def show(image, coverage):
    camera = image_camera(None, image.shape[1::-1], coverage)
    assert VIEWER.shoot(image, camera).view.image.shape == (16, 32, 3)


def read_or_refuse(path):
    with suppress(InputError):
        header = image_header(path)
        if max(header.size) < 4000:  # a larger claim only takes longer
            image = read_image(path)
            assert image.shape == (*header.size[::-1], 3)
            show(image, header.coverage)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("mutations")


@pytest.mark.parametrize(
    "kind",
    ["RGB JPEG", "CMYK JPEG", "RGB PNG", "RGBA PNG", "RGB TIFF", "LA TIFF", "RGB WEBP", "P BMP"],
)
@MANY
@given(edits=EDITS)
def test_mutated_images(kind, folder, edits):
    mode, container = kind.split()
    image, content = Image.fromarray(noise(1, 8, 16)[0]).convert(mode), io.BytesIO()
    image.getexif()[0x112] = 6
    image.save(content, container, exif=image.getexif(), xmp=gpano(**TAGS))
    (path := folder / "a.jpg").write_bytes(mutated(content.getvalue(), edits))
    read_or_refuse(path)


@settings(MANY, max_examples=5 * MANY.max_examples)
@given(
    changed=st.dictionaries(st.sampled_from(sorted(TAGS)), VALUES, max_size=4),
    projection=st.sampled_from(["equirectangular", "cylindrical"]),
    edits=st.just([]) | EDITS,
)
def test_mutated_xmp(folder, changed, projection, edits):
    xmp = mutated(gpano(**TAGS | changed, ProjectionType=projection), edits)
    Image.new("RGB", (16, 8)).save(path := folder / "a.jpg", xmp=xmp)
    read_or_refuse(path)


@pytest.fixture(scope="module", params=["v1.mp4", "v2.mp4", "a.mkv", "a.ts", "a.avi"])
def video_file(request, folder):
    path = save_video(folder / request.param, noise(7, 32, 16) // 32)
    if path.stem == "v1":
        tag_version_1(path, StereoMode="top-bottom", **TAGS)
    if path.stem == "v2":
        tag_version_2(path, 2, (1, 2, 3), (0.1, 0.1, 0.2, 0.2))
    return path


@MANY
@given(edits=EDITS)
def test_mutated_videos(video_file, edits):
    path = video_file.with_stem("mutated")
    path.write_bytes(mutated(video_file.read_bytes(), edits))
    with suppress(InputError):
        video, times = Video(path), []
        with VideoWriter(path.with_name("drawn.mp4"), video) as writer:
            for seconds, image in video.frames():
                show(image, video.coverage)
                writer.write(seconds, image)
                times.append(seconds)
        assert times
        assert times == sorted(set(times))
        video.check_read_whole()
