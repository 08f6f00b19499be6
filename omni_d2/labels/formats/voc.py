"""Pascal VOC: one XML file per image, with 1-based pixel indices that include both ends."""

from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from ...io.values import clean_name, flag, number, numbers
from ..angles import Angles, with_extra_geometry
from ..locating import image_name, stated_path
from ..records import Label, LabelledImage, LabelSet
from ..shapes import turned, with_rotated_box
from .rolabelimg import read_rotated_box

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def is_voc(document: object) -> bool:
    """Whether a parsed `document` is an `<annotation>`."""
    return getattr(document, "tag", None) == "annotation"


def read_voc(root: Element, source: Path, angles: Angles, found: LabelSet) -> None:
    """Add the image to `found`, with any rotated boxes, polygons or rotations that tools add."""
    path = stated_path(root.findtext("filename") or "")
    sides = [(root.findtext(f"size/{side}") or "").strip() or 0 for side in ("width", "height")]
    width, height = map(int, numbers(sides, 2, "<size>"))
    labels = [_label(element, source, angles, found) for element in root.findall("object")]
    size = (width, height) if width and height else None
    found.images.append(LabelledImage(image_name(source.name), path, source, size, labels))


def _label(element: Element, source: Path, angles: Angles, found: LabelSet) -> Label:
    children = {child.tag: child for child in reversed(element)}
    texts = {tag: (child.text or "").strip() or len(child) for tag, child in children.items()}
    difficult = flag(texts.get("difficult"), "<difficult>")
    label = Label(clean_name(texts.get("name") or None), difficult=difficult)
    if "robndbox" in children:
        box = read_rotated_box(children["robndbox"], source, angles, found)
        return with_rotated_box(label, box)
    in_box = {child.tag: child.text for child in children.get("bndbox", ())}
    x1, y1, x2, y2 = numbers([in_box.pop(key, None) for key in _CORNERS], 4, "<bndbox>")
    # Many tools write 0 for the first pixel, which must not wrap around to the last.
    label.box = (max(x1 - 1, min(x1, 0)), max(y1 - 1, 0), x2, y2)
    if "polygon" in children:
        label.polygon = _polygon(children["polygon"])
    attributes = {
        x.findtext("name", ""): x.findtext("value") for x in children.get("attributes", ())
    }
    label = turned(label, number(attributes.pop("rotation", 0) or 0, "a rotation"))
    extras = [*texts.items(), *in_box.items(), *attributes.items()]
    return with_extra_geometry(label, extras, angles, source, found)


def _polygon(element: Element) -> tuple[float, ...] | None:
    """From <x1>, <y1>, <x2>, ..., or from an <x> and a <y> in each <pt>."""
    xs, ys = (
        [each.text for each in element.iter() if each.tag.rstrip("0123456789") == axis]
        for axis in "xy"
    )
    values = [value for point in zip(xs, ys, strict=False) for value in point]
    return numbers(values, len(xs) + len(ys), "<polygon>") if len(xs) >= 3 else None


def write_voc(file: Path, image: LabelledImage) -> None:
    """Write the pixel boxes of `image`. A crowd becomes `difficult`, which is ignored likewise."""

    def add(parent: Element, **children: object) -> Element:
        for tag, value in children.items():
            SubElement(parent, tag).text = str(value)
        return parent

    root = add(Element("annotation"), filename=image.path.name)
    width, height = image.size or (0, 0)
    add(SubElement(root, "size"), width=width, height=height, depth=3)
    for label in image.labels:
        assert label.box is not None
        difficult = int(label.difficult or label.crowd)
        entry = add(SubElement(root, "object"), name=label.name, pose="Unspecified", truncated=0)
        x1, y1, x2, y2 = label.box
        corners = (f"{round(value, 3):.12g}" for value in (x1 + 1, y1 + 1, x2, y2))
        add(entry, difficult=difficult)
        add(SubElement(entry, "bndbox"), **dict(zip(_CORNERS, corners, strict=True)))
    indent(root)
    ElementTree(root).write(file, "utf-8")
