"""CVAT for images: one XML file, with boxes, polygons, ellipses and masks."""

from collections import defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element

from ...io.values import clean_name, flag, number, numbers
from ..angles import Angles, with_extra_geometry
from ..locating import image_name, stated_path
from ..records import Label, LabelledImage, LabelSet
from ..shapes import ellipse_corners, polygon_label, turned, united
from ..splits import split_of

_SHAPES = ("box", "polygon", "ellipse", "mask")
_NOT_READ = ("polyline", "points", "cuboid", "skeleton")


def is_cvat(document: object) -> bool:
    """Whether a parsed `document` is an `<annotations>`."""
    return getattr(document, "tag", None) == "annotations"


def read_cvat(root: Element, source: Path, angles: Angles, found: LabelSet) -> None:
    """Add the images under `root` to `found`. Subsets that are named like splits become those."""
    if root.find("track") is not None:
        raise ValueError("it is CVAT for video; export the task as CVAT for images")
    declared = (label.findtext("name") for label in root.iterfind("meta/*/labels/label"))
    found.categories = dict.fromkeys(map(clean_name, declared))
    entries = root.findall("image")
    subsets = {entry.get("subset", "") for entry in entries}
    are_splits = len(subsets) > 1 and any(map(split_of, subsets))
    for entry in entries:
        subset = entry.get("subset", "")  # an export has a folder of images for each
        path = stated_path(subset) / stated_path(entry.attrib["name"])
        width, height = map(int, _attributes(entry, "width", "height"))
        image = LabelledImage(image_name(path.name), path, source, (width, height))
        for name, shapes in _objects(entry, source, found):
            extras = [(each.get("name", ""), each.text) for each in shapes[0]]
            label = _label(name, shapes, width)
            image.labels.append(with_extra_geometry(label, extras, angles, source, found))
        if are_splits and subset not in ("", "default"):
            image.subset = split_of(subset) or subset
        found.images.append(image)


def _objects(image: Element, source: Path, found: LabelSet) -> list[tuple[str, list[Element]]]:
    """The polygons or masks of one label and group are the parts of one object."""
    objects = defaultdict(list)
    for shape in image:
        where, name = f"a {shape.tag} in {image.get('name')}", shape.get("label", "").strip()
        if shape.tag in _NOT_READ or (shape.tag in _SHAPES and not name):
            why = "is no outline" if shape.tag in _NOT_READ else "has no label"
            found.report("unused shape", source, f"{where} {why}")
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
    return turned(label, _rotation(shapes[0])) if shapes[0].tag == "box" else label


def _rotation(shape: Element) -> float:
    return number(shape.get("rotation") or 0, "a rotation")


def _corners(shape: Element) -> tuple[float, ...]:
    if shape.tag == "polygon":
        pairs = (pair.split(",") for pair in shape.attrib["points"].strip("; ").split(";"))
        return tuple(value for pair in pairs for value in numbers(pair, 2, "a polygon's point"))
    if shape.tag == "ellipse":
        x, y, a, b = _attributes(shape, "cx", "cy", "rx", "ry")
        return ellipse_corners((x, y, 2 * a, 2 * b, _rotation(shape)))
    if shape.tag == "mask":
        x, y, w, h = _attributes(shape, "left", "top", "width", "height")
        return x, y, x + w, y + h
    return _attributes(shape, "xtl", "ytl", "xbr", "ybr")
