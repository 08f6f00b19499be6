"""COCO JSON. A `bbox` of five numbers is CEPDOF's rotated box.

Annotations may add `difficult`, and a `spherical_box` or `ground_box` beside or instead of `bbox`.
"""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .images import image_name
from .records import Label, LabelledImage, clean_name, flag, numbers


def is_coco(document: Any) -> bool:
    return isinstance(document, dict) and {"images", "categories"} <= document.keys()


def read_coco(
    document: dict[str, Any], source: Path, folders: Sequence[Path]
) -> tuple[list[LabelledImage], list[str]]:
    """The images, found in whichever of `folders` holds them, and the class names in id order."""
    categories = _by_id(document["categories"], "category")
    names = {key: clean_name(categories[key]["name"]) for key in sorted(categories, key=_id_order)}
    entries = _by_id(document["images"], "image")
    files = {key: str(entry["file_name"]).replace("\\", "/") for key, entry in entries.items()}
    sample = list(files.values())[:: max(1, len(files) // 200)]
    folder = max(folders, key=lambda folder: sum((folder / file).exists() for file in sample))
    images = {}
    for key, entry in entries.items():
        sides = [entry.get("width") or 0, entry.get("height") or 0]
        width, height = map(int, numbers(sides, 2, f"the size of image {key}"))
        size = (width, height) if width and height else None
        name, path = image_name(files[key]), folder / files[key]
        images[key] = LabelledImage(name, path, source, size, id=entry["id"])
    for annotation in document.get("annotations") or []:
        where = f"annotation {annotation.get('id', '')}".strip()
        image, category = id_key(annotation["image_id"]), id_key(annotation["category_id"])
        if image not in images:
            raise ValueError(f"{where} has image_id {image}, which is not among the images")
        if category not in names:
            raise ValueError(f"{where} has category_id {category}, which is not a category")
        images[image].labels.append(_label(annotation, names[category], where))
    return list(images.values()), list(names.values())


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


def _label(annotation: dict[str, Any], name: str, where: str) -> Label:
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
    label.polygon = _polygon(annotation.get("segmentation"))
    if isinstance(box := annotation.get("bbox"), list) and len(box) == 5:
        label.rotated_box = numbers(box, 5, f"bbox of {where}")
        label.box = _around_rotated(*label.rotated_box)
    elif not box and label.polygon:
        xs, ys = label.polygon[::2], label.polygon[1::2]
        label.box = (min(xs), min(ys), max(xs), max(ys))
    elif "bbox" in annotation or not (spherical or ground):
        x, y, width, height = numbers(box, 4, f"bbox of {where}")
        label.box = (x, y, x + width, y + height)
    return label


def _polygon(segmentation: Any) -> tuple[float, ...] | None:
    """The corners of all its parts. For a run-length mask or anything else, `bbox` has to do."""
    if not isinstance(segmentation, list):
        return None
    try:
        parts = [numbers(part, len(part) // 2 * 2, "a polygon") for part in segmentation]
    except (TypeError, ValueError):
        return None
    return tuple(value for part in parts if len(part) >= 6 for value in part) or None


def _around_rotated(x: float, y: float, w: float, h: float, degrees: float) -> tuple[float, ...]:
    sin, cos = abs(math.sin(math.radians(degrees))), abs(math.cos(math.radians(degrees)))
    reach_x, reach_y = (w * cos + h * sin) / 2, (w * sin + h * cos) / 2
    return x - reach_x, y - reach_y, x + reach_x, y + reach_y


def write_coco(path: Path, images: Sequence[LabelledImage], classes: Sequence[str]) -> None:
    """Image paths are written relative to the file."""
    entries, annotations = [], []
    for image_id, image in enumerate(images, start=1):
        entry: dict[str, Any] = {"id": image_id}
        entry["file_name"] = image.path.relative_to(path.parent).as_posix()
        if image.size:
            entry["width"], entry["height"] = image.size
        entries.append(entry)
        for label in image.labels:
            ids = {"image_id": image_id, "category_id": classes.index(label.name) + 1}
            annotations.append(ids | _annotation(label))
    document = {
        "images": entries,
        "annotations": [{"id": i, **entry} for i, entry in enumerate(annotations, start=1)],
        "categories": [{"id": i, "name": name} for i, name in enumerate(classes, start=1)],
    }
    path.write_text(json.dumps(document))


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
    if label.polygon:
        annotation["segmentation"] = [list(label.polygon)]
    return annotation
