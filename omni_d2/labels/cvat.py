"""CVAT for images: one XML file, with boxes, polygons, ellipses and masks."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from .images import IMAGE_SUFFIXES, folder_with, image_name, located
from .records import (
    Label,
    LabelledImage,
    LabelSet,
    Problem,
    clean_name,
    ellipse_corners,
    flag,
    numbers,
    polygon_label,
    rotated_corners,
    united,
)

_SHAPES = ("box", "polygon", "ellipse", "mask")


def is_cvat(document: object) -> bool:
    return isinstance(document, Element) and document.tag == "annotations"


def subsets(root: Element) -> list[str]:
    """A project's export sorts its images into these."""
    return list(dict.fromkeys(image.get("subset", "") for image in root.findall("image")))


def read_cvat(root: Element, source: Path, folders: Sequence[Path], subset: str | None) -> LabelSet:
    if root.find("track") is not None:
        raise ValueError("it is CVAT for video; export the task as CVAT for images")
    entries = [each for each in root.findall("image") if subset in (None, each.get("subset", ""))]
    names = [entry.attrib["name"].replace("\\", "/") for entry in entries]
    # A video's frames are named without the extension that they are exported with.
    files = [name if name.lower().endswith(IMAGE_SUFFIXES) else f"{name}.PNG" for name in names]
    homes = {
        part: folder_with(
            [file for file, each in zip(files, entries, strict=True) if each.get("subset") == part],
            [*(folder / (part or "") for folder in folders), *folders],
        )
        for part in {entry.get("subset") for entry in entries}
    }
    declared = (label.findtext("name") for label in root.iterfind("meta/*/labels/label"))
    found = LabelSet([], dict.fromkeys(map(clean_name, declared)))
    listings: dict[Path, dict[str, Path]] = {}
    for entry, file in zip(entries, files, strict=True):
        width, height = map(int, _attributes(entry, "width", "height"))
        objects = defaultdict(list)
        for shape in (shape for shape in entry if shape.tag in _SHAPES):
            if not (name := shape.get("label", "").strip()):
                message = f"a {shape.tag} in {file} has no label"
                found.problems.append(Problem("bad box", str(source), message))
            elif not flag(shape.get("outside"), "outside"):
                objects[clean_name(name), int(shape.get("group_id") or 0) or shape].append(shape)
        labels = [_label(name, shapes, width) for (name, _), shapes in objects.items()]
        path = located(homes[entry.get("subset")] / file, listings)
        found.images.append(LabelledImage(image_name(file), path, source, (width, height), labels))
    return found


def _attributes(element: Element, *names: str) -> tuple[float, ...]:
    what = f"{' '.join(names)} of <{element.tag}>"
    return numbers([element.get(name) for name in names], len(names), what)


def _label(name: str, shapes: list[Element], width: int) -> Label:
    label = polygon_label(name, united([_corners(shape) for shape in shapes], width))
    if any(shape.tag in ("box", "mask") and not _rotation(shape) for shape in shapes):
        label.polygon = None

    def marked(attribute: str) -> bool:
        return flag(shapes[0].findtext(f"attribute[@name='{attribute}']"), attribute)

    label.difficult, label.crowd = marked("difficult"), marked("is_crowd") or marked("iscrowd")
    return label


def _rotation(shape: Element) -> float:
    return _attributes(shape, "rotation")[0] if shape.get("rotation") else 0.0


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
    x1, y1, x2, y2 = corners = _attributes(shape, "xtl", "ytl", "xbr", "ybr")
    if not (degrees := _rotation(shape)):
        return corners
    return rotated_corners(((x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1, degrees))
