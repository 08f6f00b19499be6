import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pytest

from omni_d2.errors import InputError
from omni_d2.geometry import Mount, image_camera
from omni_d2.io.video import Video
from omni_d2.io.video_writer import VideoWriter
from tests.media import (
    crop_tags,
    dot,
    noise,
    save_video,
    set_display_matrix,
    shown_frames,
    tag_version_1,
    tag_version_2,
)


def read(path):
    video = Video(path)
    frames = list(video.frames())
    video.check_read_whole()
    return [float(seconds) for seconds, _ in frames]


def first_frame(path):
    video = Video(path)
    image = next(video.frames()).image
    return image, image_camera(None, image.shape[1::-1], video.coverage)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "m2ts", "avi", "flv", "h264"])
def test_each_container_gives_all_frames_from_time_0(suffix, tmp_path):
    ramp = [np.full((32, 64, 3), 10 * index, np.uint8) for index in range(12)]
    path = save_video(tmp_path / f"é: a.{suffix}", ramp)
    assert read(path) == pytest.approx(np.arange(12) / 10)
    assert [round(image.mean() / 10) for _, image in Video(path).frames()] == [*range(12)]


@pytest.mark.parametrize(
    ("stamps", "tick"),
    [([0, 1, 2, 60, 80, 100], Fraction(1, 10)), ([*range(9)], Fraction(1000, 119_963))],
)
@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_copy_keeps_its_timing_and_suits_a_browser(stamps, tick, suffix, tmp_path):
    colour = np.full((len(stamps), 32, 64, 3), (200, 40, 90), np.uint8)
    video = Video(save_video(tmp_path / f"a.{suffix}", colour, stamps, tick))
    with VideoWriter(copy := tmp_path / "copy.mp4", video) as writer:
        for seconds, image in video.frames():
            writer.write(seconds, image[:31, :63])
    video.check_read_whole()
    times, images = zip(*shown_frames(copy), strict=True)
    assert times == pytest.approx([float(stamp * tick) for stamp in stamps], abs=1e-3)
    np.testing.assert_allclose(images, colour, atol=6)
    with av.open(copy) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
        assert container.duration / av.time_base > times[-1]
    assert copy.read_bytes().index(b"moov") < copy.read_bytes().index(b"mdat")


def test_frames_that_an_edit_list_hides_are_no_damage(tmp_path):
    path = save_video(tmp_path / "trimmed.mp4", noise(20), range(-13, 7))
    assert read(path) == pytest.approx(np.arange(7) / 10)


def test_sound_that_outlasts_the_picture_is_no_damage(tmp_path):
    with av.open(path := tmp_path / "a.mkv", "w") as container:
        stream, sound = container.add_stream("libx264", 10), container.add_stream("flac", 8000)
        stream.width, stream.height = 64, 32
        for image in noise(5):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        samples = av.AudioFrame.from_ndarray(np.zeros((1, 48_000), np.int16), "s16", "stereo")
        samples.sample_rate, samples.pts = 8000, 0
        container.mux([*stream.encode(None), *sound.encode(samples), *sound.encode(None)])
    assert len(read(path)) == 5


def test_joined_recordings_go_on_in_time(tmp_path):
    path = save_video(tmp_path / "a.ts", noise(16))
    path.write_bytes(path.read_bytes() * 2)
    assert [float(x.seconds) for x in Video(path).frames()] == pytest.approx(np.arange(32) / 10)


def packets_of(path):
    with av.open(path) as container:
        return [(each.pos, each.size) for each in container.demux() if each.size]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
@pytest.mark.parametrize("into_packet", [0, 100])
def test_a_video_that_is_cut_off_gives_its_frames_and_an_error(suffix, into_packet, tmp_path):
    path = save_video(tmp_path / f"a.{suffix}", noise(40), movflags="faststart")
    path.write_bytes(path.read_bytes()[: packets_of(path)[30][0] + into_packet])
    video = Video(path)
    assert len(list(video.frames())) == 30
    with pytest.raises(InputError, match=r"is damaged.* 30 of its 4\d frames"):
        video.check_read_whole()


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "ts"])
@pytest.mark.parametrize("into_packet", [-8, 100])
def test_a_hole_is_reported_and_the_frames_after_it_are_kept(suffix, into_packet, tmp_path):
    path = save_video(tmp_path / f"a.{suffix}", noise(60), cluster_size_limit="5000")
    content, packets = bytearray(path.read_bytes()), packets_of(path)
    start, end = packets[20][0] + into_packet, packets[30][0] - 100
    content[start:end] = bytes(end - start)
    path.write_bytes(content)
    video = Video(path)
    images = [image for _, image in video.frames()]
    assert 45 <= len(images) < 60
    assert np.corrcoef(images[-1][..., 1].ravel(), noise(60)[-1, ..., 1].ravel())[0, 1] > 0.5
    with pytest.raises(InputError, match="is damaged"):
        video.check_read_whole()


def test_a_playlist_that_is_named_like_a_video_is_refused(tmp_path):
    save_video(tmp_path / "other.mp4", noise(2))
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(InputError, match="unknown format"):
        Video(tmp_path / "a.mp4")


@pytest.mark.parametrize(
    ("matrix", "turn"),
    [
        ((0, 1, -1, 0), lambda image: np.rot90(image, -1)),
        ((0, -1, 1, 0), np.rot90),
        ((-1, 0, 0, -1), lambda image: np.rot90(image, 2)),
        ((-1, 0, 0, 1), np.fliplr),
    ],
)
def test_frames_follow_the_display_matrix(matrix, turn, tmp_path):
    stored = dot(64, 32, 12, 8, radius=4)
    path = set_display_matrix(save_video(tmp_path / "a.mp4", [stored]), *matrix)
    np.testing.assert_allclose(first_frame(path)[0], turn(stored), atol=30)


@pytest.mark.parametrize(
    ("tag", "eye"),
    [
        (lambda path: tag_version_1(path, StereoMode="top-bottom"), (16, 64)),
        (lambda path: tag_version_1(path, StereoMode="left-right"), (32, 32)),
        (lambda path: tag_version_2(path, stereo=1), (16, 64)),
        (lambda path: tag_version_2(path, stereo=2), (32, 32)),
    ],
)
def test_one_eye_of_a_stereo_video_is_a_whole_sphere(tag, eye, tmp_path):
    stored = dot(64, 32, 12, 8, radius=4)
    image, camera = first_frame(path := tag(save_video(tmp_path / "a.mp4", [stored])))
    np.testing.assert_allclose(image, stored[: eye[0], : eye[1]], atol=30)
    assert (camera.wraps, camera.latitude) == (True, (-90, 90))
    assert "stereo" in Video(path).coverage.notes[0]
    assert next(Video(path, one_eye=False).frames()).image.shape == stored.shape


def test_version_2_gives_a_pose_and_bounds_and_outranks_version_1(tmp_path):
    path = tag_version_1(save_video(tmp_path / "a.mp4", noise(1)), PosePitchDegrees=5)
    camera = first_frame(tag_version_2(path, 0, (40, 30, -10), (1 / 4, 1 / 8, 1 / 2, 1 / 4)))[1]
    assert camera.mount == Mount(pitch=30, roll=-10)
    assert [*camera.longitude, *camera.latitude] == pytest.approx([0, 90, -67.5, 45])
    assert "yaw" in Video(path).coverage.notes[0]


def test_version_1_gives_a_crop_and_its_initial_view_is_no_pose(tmp_path):
    tags = crop_tags((256, 128), (64, 32), (128, 32)) | {"InitialViewPitchDegrees": 20}
    camera = first_frame(tag_version_1(save_video(tmp_path / "a.mp4", noise(1)), **tags))[1]
    assert (camera.longitude, camera.latitude, camera.mount) == ((0, 90), (0, 45), Mount())


@pytest.mark.parametrize(("projection", "name"), [(b"cbmp", "cubemap"), (b"mshp", "mesh")])
def test_another_projection_is_refused_by_name(projection, name, tmp_path):
    with pytest.raises(InputError, match=name):
        first_frame(tag_version_2(save_video(tmp_path / "a.mp4", noise(1)), projection=projection))


def test_memory_does_not_grow_with_the_length(tmp_path):
    path = save_video(tmp_path / "a.mp4", [dot(640, 320, 50, 50)] * 300)
    script = f"""
import gc, pathlib, psutil
from omni_d2.io.video import Video
from omni_d2.io.video_writer import VideoWriter
gc.disable()
video, sizes = Video(pathlib.Path({str(path)!r})), []
with VideoWriter(video.path.with_stem("b"), video) as writer:
    for frame in video.frames():
        writer.write(*frame)
        sizes.append(psutil.Process().memory_info().rss)
print(sizes[-1] - sizes[100])"""
    growth = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert int(growth) < 10e6  # the frames between them take 120 MB


@pytest.mark.parametrize(
    ("matrix", "stored"), [("bt709", (117, 96, 174)), ("smpte170m", (123, 91, 175))]
)
def test_colours_follow_the_matrix_that_a_video_states(matrix, stored, tmp_path):
    """`stored` is the Y, Cb and Cr of one orange, by each standard's own formula."""
    planes = np.repeat(np.uint8(stored), [64 * 32, 32 * 16, 32 * 16]).reshape(48, 64)
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("libx264", 10, {"qp": "0", "colorspace": matrix})
        stream.width, stream.height = 64, 32
        container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        container.mux(stream.encode(None))
    image, _ = first_frame(tmp_path / "a.mp4")
    np.testing.assert_allclose(image[16, 32], (50, 100, 200), atol=3)


def test_a_tag_that_is_not_utf_8_does_no_harm(tmp_path):
    path = save_video(tmp_path / "a.avi", noise(5))
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe9vf"))
    assert len(read(path)) == 5
