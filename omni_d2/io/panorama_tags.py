"""Google's panorama tags: GPano in a photograph's XMP, and GSpherical in a video's XML."""

import math
import re
from collections.abc import Mapping

from ..conventions import CYLINDRICAL, EQUIRECTANGULAR, Coverage

# Each schema's usual prefix, and how the name of its namespace ends.
GPANO = ("GPano", "photos/1.0/panorama/")
GSPHERICAL = ("GSpherical", "videos/1.0/spherical/")
TIFF = ("tiff", "tiff/1.0/")

SIZE_TAGS = (
    "FullPanoWidthPixels",
    "FullPanoHeightPixels",
    "CroppedAreaImageWidthPixels",
    "CroppedAreaImageHeightPixels",
)
HEADING_NOTE = "{} is not used: longitude 0 stays in the middle of the panorama"

_LEFT, _TOP = "CroppedAreaLeftPixels", "CroppedAreaTopPixels"
_SAME_SHAPE = 0.02  # how far two aspect ratios may differ
_LARGEST_NUMBER = 1e9


def xmp_tags(xmp: bytes, schema: tuple[str, str]) -> dict[str, str]:
    """The simple values of one `schema` in `xmp`, by name. The XML need not be well formed."""
    usual, namespace = schema
    text = xmp.replace(b"\0", b"").decode(errors="replace")
    declaration = rf"xmlns:([\w.-]{{1,40}})\s*=\s*[\"'][^\"']{{0,80}}{re.escape(namespace)}?[\"']"
    declared = re.search(declaration, text)
    prefixes = "|".join(map(re.escape, {usual, declared[1] if declared else usual}))
    found = re.findall(rf"(?<![\w/])(?:{prefixes}):(\w+)\s*(?:=\s*[\"']|>)([^\"'<]*)", text)
    return {name: value.strip() for name, value in found if value.strip()}


def tagged_coverage(tags: Mapping[str, str], size: tuple[int, int], schema: str) -> Coverage:
    """What panorama tags say of a picture.

    Args:
        tags: as `xmp_tags` gives them.
        size: the picture's width and height. It may have been scaled since it was tagged.
        schema: the tags' prefix, for messages.

    Raises:
        OSError: if they contradict the picture or each other.
    """
    projection = tags.get("ProjectionType", EQUIRECTANGULAR).lower()
    if projection == "cylinder":
        projection = CYLINDRICAL
    if projection not in (EQUIRECTANGULAR, CYLINDRICAL):
        return Coverage(fault=f"its {schema}:ProjectionType is {projection[:40]!r}")

    reader = _Reader(tags, schema)
    coverage = reader.extent(size, projection)
    pose = reader.number("PosePitchDegrees") or 0.0, reader.number("PoseRollDegrees") or 0.0
    if reader.number("PoseHeadingDegrees"):
        reader.notes.append(HEADING_NOTE.format(f"{schema}:PoseHeadingDegrees"))
    is_tagged = tags.get("UsePanoramaViewer", "").lower() != "false" or "ProjectionType" in tags
    is_tagged = bool(tags) and (is_tagged or coverage.is_cropped)
    return coverage._replace(pose=pose, notes=tuple(reader.notes), is_tagged=is_tagged)


class _Reader:
    """Fills in what the tags leave out, and notes that it did."""

    def __init__(self, tags: Mapping[str, str], schema: str) -> None:
        self._tags, self._schema = tags, schema
        self.notes: list[str] = []

    def number(self, name: str) -> float | None:
        if name not in self._tags:
            return None
        try:
            value = float(self._tags[name].replace(",", "."))  # some locales write a comma
        except ValueError:
            value = math.nan
        if abs(value) < _LARGEST_NUMBER:
            return value
        self.notes.append(f"{self._schema}:{name} is no number, and is not used")
        return None

    def extent(self, size: tuple[int, int], projection: str) -> Coverage:
        sides = [self.number(name) or 0 for name in SIZE_TAGS]
        full_width, full_height, columns, rows = (side if side >= 1 else 0 for side in sides)
        is_cylinder = projection == CYLINDRICAL
        if not full_width and (is_cylinder or not full_height):
            return self._unknown_extent(is_cylinder)
        full_width, full_height = full_width or 2 * full_height, full_height or full_width / 2
        if not columns or not rows:
            columns, rows = self._crop(size, (full_width, full_height), columns, rows)
        goes_round = columns >= full_width - 1
        if goes_round and rows >= full_height - 1 and not is_cylinder:
            return Coverage()
        if not _same_shape((columns, rows), size):
            raise OSError(
                f"its {self._schema} tags are for a crop of {columns:g}x{rows:g}, and it is "
                f"{size[0]}x{size[1]}; correct or remove them"
            )

        longitude = -180.0, 180.0
        if not goes_round:
            west = 360 * self._offset(_LEFT, full_width - columns) / full_width - 180
            longitude = west, west + 360 * columns / full_width
        if is_cylinder:
            above, radius = self._rows_above_horizon(rows, full_height), full_width / math.tau
            south, north = (math.degrees(math.atan(y / radius)) for y in (above - rows, above))
        else:
            top = min(max(0, self._offset(_TOP, full_height - rows)), full_height - 1)
            north = 90 - 180 * top / full_height
            south = max(-90, north - 180 * rows / full_height)
        return Coverage(longitude, (south, north), projection)

    def _unknown_extent(self, is_cylinder: bool) -> Coverage:
        missing = f"{self._schema}:{SIZE_TAGS[0]}"
        if is_cylinder:
            return Coverage(fault=f"it is tagged as cylindrical, but has no {missing}")
        if self.number(_LEFT) or self.number(_TOP):
            return Coverage(fault=f"it is tagged as a part of a panorama, but has no {missing}")
        if any(name in self._tags for name in SIZE_TAGS[2:]):
            self.notes.append(f"{missing} is missing, so the CroppedArea tags are not used")
        return Coverage()

    def _crop(
        self, size: tuple[int, int], full: tuple[float, float], columns: float, rows: float
    ) -> tuple[float, float]:
        """The cropped area's size, if the tags give one side of it or none."""
        width, height = size
        if columns or rows:
            return columns or rows * width / height, rows or columns * height / width
        if _same_shape(full, size) and not self.number(_LEFT) and not self.number(_TOP):
            return full
        self.notes.append(
            f"{self._schema}:{SIZE_TAGS[2]} is missing, so the picture is taken to be unscaled"
        )
        scale = min(1, full[0] / width)
        return width * scale, height * scale

    def _offset(self, name: str, room: float) -> float:
        offset = self.number(name)
        if offset is None and room > 1:
            self.notes.append(f"{self._schema}:{name} is missing, so the crop is centred")
        return room / 2 if offset is None else offset

    def _rows_above_horizon(self, rows: float, full_height: float) -> float:
        """A cylinder has no top, so some count from the horizon, and some write 0."""
        top = self.number(_TOP) or 0
        if top < 0:
            return -top
        if top and 0 <= full_height / 2 - top <= rows:
            return full_height / 2 - top
        if top or abs(full_height - rows) > 1:
            self.notes.append(
                f"{self._schema}:{_TOP} does not place the cylinder's horizon, so that is centred"
            )
        return rows / 2


def _same_shape(first: tuple[float, float], second: tuple[float, float]) -> bool:
    return abs(first[0] * second[1] / (first[1] * second[0]) - 1) <= _SAME_SHAPE
