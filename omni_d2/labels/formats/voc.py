"""Pascal VOC: one XML file per image, with 1-based pixel indices that include both ends."""

from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from ...io.documents import parse_xml
from ...io.values import clean_name, flag, numbers
from ..locating import image_name, image_of
from ..records import Label, LabelledImage, turned

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read_voc(source: Path, images: dict[str, Path], folder: Path) -> LabelledImage:
    if (root := parse_xml(source)).tag != "annotation":
        raise ValueError(f"expected a VOC <annotation>, found <{root.tag}>")
    path = image_of(source, root.findtext("filename") or "", images, folder)
    sides = [(root.findtext(f"size/{side}") or "").strip() or 0 for side in ("width", "height")]
    width, height = map(int, numbers(sides, 2, "<size>"))
    labels = [_label(element) for element in root.findall("object")]
    size = (width, height) if width and height else None
    return LabelledImage(image_name(source.name), path, source, size, labels)


def _label(element: Element) -> Label:
    corners = [element.findtext(f"bndbox/{key}") for key in _CORNERS]
    x1, y1, x2, y2 = numbers(corners, 4, "<bndbox>")
    # Many tools write 0 for the first pixel, which must not wrap around to the last.
    box = (max(x1 - 1, min(x1, 0)), max(y1 - 1, 0), x2, y2)
    difficult = flag(element.findtext("difficult"), "<difficult>")
    label = Label(clean_name(element.findtext("name")), box, difficult=difficult)
    return turned(label, element.findtext("attributes/attribute[name='rotation']/value"))


def write_voc(file: Path, image: LabelledImage) -> None:
    """A crowd becomes `difficult`, which is ignored likewise."""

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
