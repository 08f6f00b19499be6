"""What a video says of its geometry: how it is turned, its stereo packing, and its sphere."""

import mmap
import re
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ..conventions import EQUIRECTANGULAR, Coverage, turned_size
from .panorama_tags import GSPHERICAL, HEADING_NOTE, tagged_coverage, xmp_tags

_V1_BOX = bytes.fromhex("ffcc8263f8554a938814587a02521fdd")
_V2_BOX = re.compile(rb"sv3d.{4}svhd", re.DOTALL)
_LONGEST_XML = 2**16
_FIXED_POINT = 2**16

# By the signs of a, b, c and d in a display matrix, which maps (x, y) to (ax + cy, bx + dy).
_ORIENTATIONS = {
    (1, 0, 0, 1): 1,
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}
# FFmpeg's numbers, in AVStereo3DType and AVSphericalProjection.
_PACKINGS = {
    1: "left-right",
    2: "top-bottom",
    3: "frame sequence",
    4: "checkerboard",
    5: "left-right",
    6: "interleaved lines",
    7: "interleaved columns",
}
_WHOLE, _TILE, _HALF = 0, 2, 3
_OTHER_PROJECTIONS = {1: "cubemap", 4: "rectilinear", 5: "fisheye"}
# The packings that a crop undoes: the eyes across and down a frame, and which one is kept.
_EYES = {"left-right": (2, 1, "left"), "top-bottom": (1, 2, "upper")}


class Layout(NamedTuple):
    """How a stored frame becomes a picture: its first eye is cut out, and then turned.

    Attributes:
        eyes: how many lie across the frame, and how many down it.
        coverage: what the tags say of that picture's camera, with its orientation.
    """

    eyes: tuple[int, int]
    coverage: Coverage


class Boxes(NamedTuple):
    """What an MP4 or QuickTime file holds that FFmpeg does not pass on.

    Attributes:
        spherical_xml: its version 1 spherical tags, if any.
        has_spherical_box: whether it has version 2's.
        is_cut_off: whether the file ends inside its frames.
    """

    spherical_xml: bytes = b""
    has_spherical_box: bool = False
    is_cut_off: bool = False


def read_boxes(path: Path) -> Boxes:
    """Look through the MP4 or QuickTime file at `path`, without reading its frames."""
    found = Boxes()
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        for kind, start, end in _top_boxes(content):
            if kind in (b"mdat", b"moof") and end > len(content):
                found = found._replace(is_cut_off=True)
            elif kind == b"moov":
                end = min(end, len(content))
                at = content.find(_V1_BOX, start, end)
                length = min(int.from_bytes(content[at - 8 : at - 4]), _LONGEST_XML)
                xml = content[at + len(_V1_BOX) : at - 8 + length] if at >= 8 else b""
                found = Boxes(xml, bool(_V2_BOX.search(content, start, end)), found.is_cut_off)
    return found


def _top_boxes(content: mmap.mmap) -> Iterator[tuple[bytes, int, int]]:
    start = 0
    while start + 8 <= len(content):
        size, kind = struct.unpack_from(">I4s", content, start)
        if size == 1:
            size = int.from_bytes(content[start + 8 : start + 16])
        size = size or len(content) - start
        if size < 8:
            return
        yield kind, start, start + size
        start += size


def read_layout(
    side_data: Mapping[str, bytes], boxes: Boxes, size: tuple[int, int], one_eye: bool
) -> Layout:
    """Combine all that a video states. Version 2's spherical tags outrank version 1's.

    Args:
        side_data: FFmpeg's structures on the first frame, by the names of their types.
        boxes: what else the file holds.
        size: the stored frame's width and height.
        one_eye: whether to cut one eye out of a stereo frame.

    Raises:
        OSError: if its tags contradict it.
    """
    version_1 = xmp_tags(boxes.spherical_xml, GSPHERICAL)
    packing = version_1.get("StereoMode", "mono").lower()
    if "STEREO3D" in side_data:
        packing = _PACKINGS.get(struct.unpack_from("=i", side_data["STEREO3D"])[0], "mono")
    across, down, kept = _EYES.get(packing, (1, 1, "")) if one_eye else (1, 1, "")
    orientation, notes = _orientation(side_data.get("DISPLAYMATRIX"))
    if kept:
        notes += (f"it is {packing} stereo, and only its {kept} half is used",)
    elif packing not in (*_EYES, "mono"):
        notes += (f"its stereo packing, {packing[:40]!r}, is not undone",)

    # From version 1, FFmpeg takes the initial view for a pose, and drops the crop.
    if version_1 and not boxes.has_spherical_box:
        eye = turned_size((max(1, size[0] // across), max(1, size[1] // down)), orientation)
        coverage = _version_1(version_1, eye, turned_size(size, orientation))
    elif "SPHERICAL" in side_data:
        coverage = _version_2(side_data["SPHERICAL"])
    elif boxes.has_spherical_box:
        coverage = Coverage(fault="its spherical projection is a mesh, or unknown")
    else:
        coverage = Coverage()
    if kept and not coverage.projection:  # an eye may be squeezed, so its shape tells nothing
        coverage = coverage._replace(projection=EQUIRECTANGULAR)
    coverage = coverage._replace(orientation=orientation, notes=notes + coverage.notes)
    return Layout((across, down), coverage)


def _orientation(matrix: bytes | None) -> tuple[int, tuple[str, ...]]:
    if matrix is None:
        return 1, ()
    a, b, _, c, d = struct.unpack_from("=5i", matrix)
    noise = max(map(abs, (a, b, c, d))) / 100
    signs = tuple((value > noise) - (value < -noise) for value in (a, b, c, d))
    for known, orientation in _ORIENTATIONS.items():
        if signs == known:
            return orientation, ()
    return 1, ("its display rotation is no multiple of 90 degrees, and is not used",)


def _version_1(tags: dict[str, str], eye: tuple[int, int], frame: tuple[int, int]) -> Coverage:
    if tags.get("Spherical", "true").lower() == "false":
        return Coverage(fault="its GSpherical:Spherical is false")
    if tags.get("Stitched", "true").lower() == "false":
        return Coverage(fault="its GSpherical:Stitched is false")
    try:
        coverage = tagged_coverage(tags, eye, "GSpherical")
    except OSError:  # some give the sizes of both eyes together
        coverage = tagged_coverage(tags, frame, "GSpherical")
    return coverage._replace(projection=coverage.projection or EQUIRECTANGULAR)


def _version_2(mapping: bytes) -> Coverage:
    projection, yaw, pitch, roll, *bounds = struct.unpack_from("=4i4I", mapping)
    if projection not in (_WHOLE, _TILE, _HALF):
        name = _OTHER_PROJECTIONS.get(projection, "unknown")
        return Coverage(fault=f"its spherical projection is {name}")
    left, top, right, bottom = (bound / 2**32 for bound in bounds)
    if projection == _HALF:
        left = right = 0.25
    if left + right >= 1 or top + bottom >= 1:
        raise OSError("its spherical bounds leave no picture")
    return Coverage(
        (360 * left - 180, 180 - 360 * right),
        (180 * bottom - 90, 90 - 180 * top),
        EQUIRECTANGULAR,
        (pitch / _FIXED_POINT, roll / _FIXED_POINT),
        notes=(HEADING_NOTE.format("the yaw of its spherical pose"),) if yaw else (),
        is_tagged=True,
    )
