"""Pascal VOC: one XML file per image, with 1-based pixel indices that include both ends."""

from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from .images import image_name
from .records import Label, LabelledImage, clean_name, flag, numbers


def read_voc(source: Path, images: dict[str, Path], folder: Path) -> LabelledImage:
    """The image is the one named like the label file. `<filename>` is often stale: it is second."""
    root = ElementTree.parse(source).getroot()
    if root.tag != "annotation":
        raise ValueError(f"expected a VOC <annotation>, found <{root.tag}>")
    name = image_name(source.name)
    stated = image_name((root.findtext("filename") or "").strip() or name)
    if source.with_stem(stated or name).exists():  # that image has labels of its own
        stated = name
    path = images.get(name) or images.get(stated) or folder / f"{name}.jpg"
    sides = [(root.findtext(f"size/{side}") or "").strip() or 0 for side in ("width", "height")]
    width, height = map(int, numbers(sides, 2, "<size>"))
    labels = [_label(element) for element in root.findall("object")]
    return LabelledImage(name, path, source, (width, height) if width and height else None, labels)


def _label(element: Element) -> Label:
    corners = [element.findtext(f"bndbox/{key}") for key in ("xmin", "ymin", "xmax", "ymax")]
    x1, y1, x2, y2 = numbers(corners, 4, "<bndbox>")
    # Many tools write 0 for the first pixel, which must not wrap around to the last.
    box = (max(x1 - 1, min(x1, 0)), max(y1 - 1, 0), x2, y2)
    difficult = flag(element.findtext("difficult"), "<difficult>")
    return Label(clean_name(element.findtext("name")), box, difficult=difficult)
