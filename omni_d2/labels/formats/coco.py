"""COCO JSON. A `bbox` of five numbers is CEPDOF's rotated box.

Annotations may add `difficult`, and a `spherical_box` or `ground_box` beside or instead of `bbox`.
"""

import json
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from ...io.values import Identifier, clean_name, flag, numbers
from ..locating import image_name, locate_all
from ..records import Label, LabelledImage, LabelSet, polygon_label, rotated_corners, turned, united


def is_coco(document: Any) -> bool:
    return isinstance(document, dict) and {"images", "categories"} <= document.keys()


def read_coco(document: dict[str, Any], source: Path, folders: Sequence[Path]) -> LabelSet:
    """The images are found in whichever of `folders` holds them."""
    categories = _by_id(document["categories"], "category")
    names = {key: clean_name(categories[key]["name"]) for key in sorted(categories, key=_id_order)}
    entries = _by_id(document["images"], "image")
    paths, images = locate_all([str(each["file_name"]) for each in entries.values()], folders), {}
    for (key, entry), path in zip(entries.items(), paths, strict=True):
        sides = [entry.get("width") or 0, entry.get("height") or 0]
        width, height = map(int, numbers(sides, 2, f"the size of image {key}"))
        size = (width, height) if width and height else None
        images[key] = LabelledImage(image_name(path.name), path, source, size, id=entry["id"])
    for annotation in document.get("annotations") or []:
        where = f"annotation {annotation.get('id', '')}".strip()
        image, category = id_key(annotation["image_id"]), id_key(annotation["category_id"])
        if image not in images:
            raise ValueError(f"{where} has image_id {image}, which is not among the images")
        if category not in names:
            raise ValueError(f"{where} has category_id {category}, which is not a category")
        width, _ = images[image].size or (0, 0)
        images[image].labels.append(_label(annotation, names[category], width, where))
    # Of two categories with one name, the id is that of the one in use.
    used = {id_key(each["category_id"]) for each in document.get("annotations") or []}
    ids = {names[key]: categories[key]["id"] for key in sorted(names, key=used.__contains__)}
    return LabelSet(list(images.values()), {name: ids[name] for name in names.values()})


def id_key(identifier: Any) -> str:
    """7, 7.0 and "7" are one id."""
    whole = isinstance(identifier, float) and identifier.is_integer()
    return str(int(identifier) if whole else identifier)


def _id_order(key: str) -> tuple[int, str]:
    return len(key), key


def _by_id(entries: list[dict[str, Any]], what: str) -> dict[str, dict[str, Any]]:
    by_id: dict[str, dict[str, Any]] = {}
    for entry in entries:
        if by_id.setdefault(id_key(entry["id"]), entry) != entry:
            raise ValueError(f"two different {what} entries have the id {entry['id']}")
    return by_id


def _label(annotation: dict[str, Any], name: str, width: int, where: str) -> Label:
    label = Label(
        name,
        difficult=flag(annotation.get("difficult"), f"difficult of {where}"),
        crowd=flag(annotation.get("iscrowd"), f"iscrowd of {where}"),
        area=float(annotation.get("area") or 0) or None,
    )
    if spherical := annotation.get("spherical_box"):
        padded = [*spherical, 0] if len(spherical) == 4 else spherical
        label.spherical_box = numbers(padded, 5, f"spherical_box of {where}")
    if ground := annotation.get("ground_box"):
        label.ground_box = numbers(ground, 4, f"ground_box of {where}")
    label.polygon = _polygon(annotation.get("segmentation"), width)
    if isinstance(box := annotation.get("bbox"), list) and len(box) == 5:
        label.rotated_box = numbers(box, 5, f"bbox of {where}")
        label.box = polygon_label(name, rotated_corners(label.rotated_box)).box
    elif label.polygon and (not box or _spans_image(box, label.polygon, width)):
        label.box = polygon_label(name, label.polygon).box
    elif "bbox" in annotation or not (spherical or ground):
        x, y, w, h = numbers(box, 4, f"bbox of {where}")
        label.box = (x, y, x + w, y + h)
    attributes = annotation.get("attributes")
    rotates = isinstance(attributes, dict) and not annotation.get("segmentation")
    return turned(label, attributes.get("rotation")) if attributes and rotates else label


def _spans_image(box: Any, polygon: tuple[float, ...], width: int) -> bool:
    """Tools box an object's parts at both side edges from edge to edge."""
    return 0 < 1.01 * width < max(polygon[::2]) and numbers(box, 4, "a bbox")[2] > 0.98 * width


def _polygon(segmentation: Any, width: int) -> tuple[float, ...] | None:
    """The corners of all its parts. For a run-length mask or anything else, `bbox` has to do."""
    if not isinstance(segmentation, list):
        return None
    try:
        parts = [numbers(part, len(part) // 2 * 2, "a polygon") for part in segmentation]
    except (TypeError, ValueError):
        return None
    return united([part for part in parts if len(part) >= 6], width) or None


def write_coco(
    path: Path, images: Sequence[LabelledImage], categories: Mapping[str, Identifier]
) -> None:
    """Image paths are written relative to the file. Images keep their ids if all have their own."""
    own = {image.id for image in images} - {None}
    entries, annotations = [], []
    for number, image in enumerate(images, start=1):
        entry: dict[str, Any] = {"id": image.id if len(own) == len(images) else number}
        entry["file_name"] = image.path.relative_to(path.parent).as_posix()
        if image.size:
            entry["width"], entry["height"] = image.size
        entries.append(entry)
        for label in image.labels:
            ids = {"image_id": entry["id"], "category_id": categories[label.name]}
            annotations.append(ids | _annotation(label))
    document = {
        "images": entries,
        "annotations": [{"id": i, **entry} for i, entry in enumerate(annotations, start=1)],
        "categories": [{"id": key, "name": name} for name, key in categories.items()],
    }
    path.write_text(json.dumps(document))


def numbered(names: Sequence[str], known: Mapping[str, Identifier | None]) -> dict[str, Identifier]:
    """Category ids: the known ones, and for the other names the first free numbers from 1."""
    ids: dict[str, Identifier] = {}
    taken = {id_key(key) for key in known.values()}
    free = (number for number in count(1) if str(number) not in taken)
    for name in names:
        ids[name] = next(free) if (key := known.get(name)) is None or key in ids.values() else key
    return ids


def _annotation(label: Label) -> dict[str, Any]:
    annotation: dict[str, Any] = {"iscrowd": int(label.crowd), "difficult": int(label.difficult)}
    if label.box:
        x1, y1, x2, y2 = label.box
        annotation["bbox"] = [x1, y1, x2 - x1, y2 - y1]
        annotation["area"] = label.area or (x2 - x1) * (y2 - y1)
    if label.spherical_box:
        annotation["spherical_box"] = list(label.spherical_box)
    if label.ground_box:
        annotation["ground_box"] = list(label.ground_box)
    if corners := rotated_corners(label.rotated_box) if label.rotated_box else label.polygon:
        annotation["segmentation"] = [list(corners)]
    return annotation
