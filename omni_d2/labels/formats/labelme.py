"""LabelMe: one JSON file per image, with rectangles, polygons, circles and masks."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Any

from ...io.values import clean_name, numbers
from ..angles import Angles, with_extra_geometry
from ..locating import image_name, stated_path
from ..records import Label, LabelledImage, LabelSet
from ..shapes import ellipse_corners, polygon_label, united

_NOT_READ = ("point", "points", "line", "linestrip")
_WHOLE = ("rectangle", "circle", "rotation", "oriented_rectangle")  # never an object's part


def is_labelme(document: Any) -> bool:
    """Whether a parsed `document` has `shapes`."""
    return isinstance(document, dict) and "shapes" in document


def read_labelme(document: dict[str, Any], source: Path, angles: Angles, found: LabelSet) -> None:
    """Add the image to `found`. Polygons or masks of one label and `group_id` are one object."""
    objects = defaultdict(list)
    for index, shape in enumerate(document["shapes"]):
        kind = shape.get("shape_type")
        if kind in _NOT_READ:
            found.report("unused shape", source, f"a {kind} is no outline")
            continue
        group = None if kind in _WHOLE else shape.get("group_id")
        objects[clean_name(shape["label"]), (index,) if group is None else group].append(shape)
    path = stated_path(document.get("imagePath") or "")
    sides = [document.get(key) or 0 for key in ("imageWidth", "imageHeight")]
    width, height = map(int, numbers(sides, 2, "imageWidth and imageHeight"))
    size = (width, height) if width and height else None
    labels = [
        with_extra_geometry(_label(name, shapes, width), shapes[0].items(), angles, source, found)
        for (name, _), shapes in objects.items()
    ]
    found.images.append(LabelledImage(image_name(source.name), path, source, size, labels))


def _label(name: str, shapes: list[dict[str, Any]], width: int) -> Label:
    label = polygon_label(name, united([_corners(shape) for shape in shapes], width))
    if any(shape.get("shape_type") in ("rectangle", "mask") for shape in shapes):
        label.polygon = None
    label.difficult = all(shape.get("difficult") is True for shape in shapes)
    return label


def _corners(shape: dict[str, Any]) -> tuple[float, ...]:
    what = f"a point of the {shape['label']}"
    points = [numbers(point, 2, what) for point in shape["points"]]
    if len(points) < 2:
        raise ValueError(f"the {shape['label']} has fewer than two points")
    if shape.get("shape_type") == "circle":
        (x, y), diameter = points[0], 2 * math.dist(*points[:2])
        return ellipse_corners((x, y, diameter, diameter, 0))
    return tuple(value for point in points for value in point)
