"""CVAT for images: one XML file, with boxes, polygons, ellipses and masks."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from ...io.values import clean_name, flag, number, numbers
from ..locating import image_name, locate_all
from ..records import (
    Label,
    LabelledImage,
    LabelSet,
    Problem,
    ellipse_corners,
    polygon_label,
    turned,
    united,
)

_SHAPES = ("box", "polygon", "ellipse", "mask")
_NOT_READ = ("polyline", "points", "cuboid", "skeleton")


def is_cvat(document: object) -> bool:
    return isinstance(document, Element) and document.tag == "annotations"


def subsets(root: Element) -> list[str]:
    """A project's export sorts its images into these."""
    return list(dict.fromkeys(image.get("subset", "") for image in root.findall("image")))


def read_cvat(root: Element, source: Path, folders: Sequence[Path], subset: str | None) -> LabelSet:
    if root.find("track") is not None:
        raise ValueError("it is CVAT for video; export the task as CVAT for images")
    entries = [each for each in root.findall("image") if subset in (None, each.get("subset", ""))]
    declared = (label.findtext("name") for label in root.iterfind("meta/*/labels/label"))
    found = LabelSet([], dict.fromkeys(map(clean_name, declared)))
    for part in dict.fromkeys(entry.get("subset", "") for entry in entries):
        own = [entry for entry in entries if entry.get("subset", "") == part]
        homes = [*(folder / part for folder in folders), *folders]
        for entry, path in zip(
            own, locate_all([e.attrib["name"] for e in own], homes), strict=True
        ):
            width, height = map(int, _attributes(entry, "width", "height"))
            labels = [_label(*each, width) for each in _objects(entry, source, found.problems)]
            found.images.append(
                LabelledImage(image_name(path.name), path, source, (width, height), labels)
            )
    return found


def _objects(
    image: Element, source: Path, problems: list[Problem]
) -> list[tuple[str, list[Element]]]:
    """The polygons or masks of one label and group are the parts of one object."""
    objects = defaultdict(list)
    for shape in image:
        where, name = f"a {shape.tag} in {image.get('name')}", shape.get("label", "").strip()
        if shape.tag in _NOT_READ or (shape.tag in _SHAPES and not name):
            why = "is no outline" if shape.tag in _NOT_READ else "has no label"
            problems.append(Problem("unused shape", str(source), f"{where} {why}"))
        elif shape.tag in _SHAPES and not flag(shape.get("outside"), "outside"):
            group = shape.tag in ("polygon", "mask") and int(shape.get("group_id") or 0)
            objects[clean_name(name), group or shape].append(shape)
    return [(name, shapes) for (name, _), shapes in objects.items()]


def _attributes(element: Element, *names: str) -> tuple[float, ...]:
    what = f"{' '.join(names)} of <{element.tag}>"
    return numbers([element.get(name) for name in names], len(names), what)


def _label(name: str, shapes: list[Element], width: int) -> Label:
    label = polygon_label(name, united([_corners(shape) for shape in shapes], width))
    if any(shape.tag in ("box", "mask") for shape in shapes):
        label.polygon = None

    def marked(attribute: str) -> bool:
        return flag(shapes[0].findtext(f"attribute[@name='{attribute}']"), attribute)

    label.difficult, label.crowd = marked("difficult"), marked("is_crowd") or marked("iscrowd")
    return turned(label, shapes[0].get("rotation")) if shapes[0].tag == "box" else label


def _corners(shape: Element) -> tuple[float, ...]:
    if shape.tag == "polygon":
        pairs = (pair.split(",") for pair in shape.attrib["points"].strip("; ").split(";"))
        return tuple(value for pair in pairs for value in numbers(pair, 2, "a polygon's point"))
    if shape.tag == "ellipse":
        x, y, a, b = _attributes(shape, "cx", "cy", "rx", "ry")
        return ellipse_corners((x, y, 2 * a, 2 * b, number(shape.get("rotation") or 0, "rotation")))
    if shape.tag == "mask":
        x, y, w, h = _attributes(shape, "left", "top", "width", "height")
        return x, y, x + w, y + h
    return _attributes(shape, "xtl", "ytl", "xbr", "ybr")
