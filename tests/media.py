"""Builds small images and videos with the tags that cameras write."""

import struct
from fractions import Fraction

import av
import numpy as np
from PIL import Image

_V1_BOX = bytes.fromhex("ffcc8263f8554a938814587a02521fdd")


def gpano(**tags):
    return " ".join(f'GPano:{name}="{value}"' for name, value in tags.items()).encode()


def crop_tags(full=(), cropped=(), corner=()):
    names = ["FullPanoWidth", "FullPanoHeight", "CroppedAreaImageWidth", "CroppedAreaImageHeight"]
    names += ["CroppedAreaLeft", "CroppedAreaTop"]
    values = [value for pair in (full, cropped, corner) for value in pair or (None, None)]
    pairs = zip(names, values, strict=True)
    return {f"{name}Pixels": value for name, value in pairs if value is not None}


def dot(width, height, x, y, radius=3):
    """A black BGR image with a white square around (x, y)."""
    image = np.zeros((height, width, 3), np.uint8)
    image[y - radius : y + radius, x - radius : x + radius] = 255
    return image


def dot_lonlat(panorama):
    """Where the bright pixels of a whole sphere are."""
    y, x = np.nonzero(panorama[..., 1] > 127)
    rows, columns = panorama.shape[:2]
    return (x.mean() + 0.5) * 360 / columns - 180, 90 - (y.mean() + 0.5) * 180 / rows


def save_jpeg(path, image, orientation=1, **tags):
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    exif[0x112] = orientation
    Image.fromarray(image[..., ::-1]).save(path, quality=95, exif=exif, xmp=gpano(**tags))
    return path


def noise(count, width=64, height=32):
    return np.random.default_rng(0).integers(256, size=(count, height, width, 3), dtype=np.uint8)


def save_video(path, images, stamps=None, tick=Fraction(1, 10), codec="libx264", **options):
    """`stamps` count in `tick`s. A key frame comes every five, and `options` are the muxer's."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", container_options=options) as container:
        stream = container.add_stream(codec, 1 / tick, {"g": "5", "crf": "12"})
        stream.height, stream.width = images[0].shape[:2]
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for stamp, image in zip(stamps or range(len(images)), images, strict=True):
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts, frame.time_base = stamp, tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def shown_frames(path):
    """Each frame's time and BGR image, as plain PyAV reads them."""
    with av.open(str(path)) as container:
        return [(x.time, x.to_ndarray(format="bgr24")) for x in container.decode(video=0)]


def box(kind, content):
    return struct.pack(">I", 8 + len(content)) + kind + content


def _insert(path, parents, added):
    """Append to the last of the nested boxes `parents`, in an MP4 with its index at the end."""
    content = bytearray(path.read_bytes())
    at, end = content.rindex(b"moov") - 4, 0
    for kind in parents:
        at = content.index(kind, at) - 4
        size = int.from_bytes(content[at : at + 4])
        content[at : at + 4], end = (size + len(added)).to_bytes(4), at + size
    path.write_bytes(content[:end] + added + content[end:])
    return path


def tag_version_1(path, **tags):
    tags = {"Spherical": "true", "Stitched": "true", "StitchingSoftware": "a test"} | tags
    tags = {"ProjectionType": "equirectangular"} | tags
    xml = "".join(f"<GSpherical:{k}>{value}</GSpherical:{k}>" for k, value in tags.items())
    return _insert(path, [b"moov", b"trak"], box(b"uuid", _V1_BOX + xml.encode()))


def tag_version_2(path, stereo=0, pose=(0, 0, 0), bounds=(0, 0, 0, 0), projection=b"equi"):
    """`pose` is yaw, pitch and roll, and `bounds` are shares at the top, bottom, left and right."""
    version = bytes(4)
    header = box(b"prhd", version + struct.pack(">3i", *(angle * 2**16 for angle in pose)))
    mapping = box(projection, version + struct.pack(">4I", *(int(x * 2**32) for x in bounds)))
    sphere = box(b"sv3d", box(b"svhd", version + b"a test\0") + box(b"proj", header + mapping))
    parents = [b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"]
    return _insert(path, parents, box(b"st3d", version + bytes([stereo])) + sphere)


def set_display_matrix(path, a, b, c, d):
    content = bytearray(path.read_bytes())
    at = content.rindex(b"tkhd") + 44
    content[at : at + 20] = struct.pack(">5i", *(round(x * 2**16) for x in (a, b, 0, c, d)))
    path.write_bytes(content)
    return path
