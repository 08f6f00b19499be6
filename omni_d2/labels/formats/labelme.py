"""LabelMe: one JSON file per image, with rectangles, polygons, circles and masks."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Any

from ...io.values import clean_name, numbers
from ..locating import image_name, image_of
from ..records import Label, LabelledImage, Problem, ellipse_corners, polygon_label, united

_NOT_READ = ("point", "points", "line", "linestrip")


def is_labelme(document: Any) -> bool:
    return isinstance(document, dict) and "shapes" in document


def read_labelme(
    document: dict[str, Any],
    source: Path,
    images: dict[str, Path],
    folder: Path,
    problems: list[Problem],
) -> LabelledImage:
    """The polygons or masks of one label and `group_id` are the parts of one object."""
    objects = defaultdict(list)
    for index, shape in enumerate(document["shapes"]):
        if (kind := shape.get("shape_type")) in _NOT_READ:
            problems.append(Problem("unused shape", str(source), f"a {kind} is no outline"))
            continue
        group = None if kind in ("rectangle", "circle", "rotation") else shape.get("group_id")
        objects[clean_name(shape["label"]), (index,) if group is None else group].append(shape)
    stated = str(document.get("imagePath") or "").replace("\\", "/")
    path = image_of(source, stated, images, folder)
    if not path.is_file() and (source.parent / stated).is_file():
        path = source.parent / stated
    sides = [document.get(key) or 0 for key in ("imageWidth", "imageHeight")]
    width, height = map(int, numbers(sides, 2, "imageWidth and imageHeight"))
    size = (width, height) if width and height else None
    labels = [_label(name, shapes, width) for (name, _), shapes in objects.items()]
    return LabelledImage(image_name(source.name), path, source, size, labels)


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
