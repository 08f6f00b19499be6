"""COCO JSON. A `bbox` of five numbers is CEPDOF's rotated box.

Annotations may add `difficult`, and a `spherical_box` or `ground_box` beside or instead of `bbox`.
"""

import json
from collections.abc import Container, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from ...io.values import Identifier, clean_name, flag, number, numbers
from ..angles import UNIT_STATEMENT, Angles, look_like_radians, with_extra_geometry
from ..locating import image_name, stated_path
from ..model_labelled import read_coco_info
from ..records import Label, LabelledImage, LabelSet
from ..shapes import bounds, rotated_corners, turned, united, with_rotated_box
from .loaf import with_loaf_box

_XYXY, _XYWH, _XYWHA = "0", "1", "4"  # detectron2's `bbox_mode`; its angles are anticlockwise
_PLAIN_KEYS = {"id", "image_id", "category_id", "bbox", "area", "iscrowd", "segmentation"}
_FIVE_NUMBERS = (
    "a bbox has five numbers. A rotated box of a fisheye image needs a camera.yaml beside the "
    "labels, and a box on the sphere goes under `spherical_box`."
)


def is_coco(document: Any) -> bool:
    """Whether a parsed `document` has `images` and `categories`."""
    return isinstance(document, dict) and {"images", "categories"} <= document.keys()


def read_coco(document: dict[str, Any], source: Path, angles: Angles, found: LabelSet) -> None:
    """Add the images and categories of `document`, parsed from `source`, to `found`, with ids."""
    names = _class_names(document["categories"])
    images = {}
    for key, entry in _by_id(document["images"], "image").items():
        sides = [entry.get("width") or 0, entry.get("height") or 0]
        width, height = map(int, numbers(sides, 2, f"the size of image {key}"))
        size = (width, height) if width and height else None
        path = stated_path(entry["file_name"])
        images[key] = LabelledImage(
            image_name(path.name), path, source, size, id=as_id(entry["id"])
        )
    used, fifths = set(), []
    for annotation in document.get("annotations") or []:
        where = f"annotation {annotation.get('id', '')}".strip()
        image, category = id_key(annotation["image_id"]), id_key(annotation["category_id"])
        if image not in images:
            raise ValueError(f"{where} has image_id {image}, which is not among the images")
        if category not in names:
            raise ValueError(f"{where} has category_id {category}, which is not a category")
        width, _ = images[image].size or (0, 0)
        label = _label(annotation, names[category], width, angles, where)
        if label.rotated_box and "bbox_mode" not in annotation:
            fifths.append(label.rotated_box[4])
        if not annotation.keys() <= _PLAIN_KEYS:
            label = _with_additions(label, annotation, source, angles, found)
        images[image].labels.append(label)
        used.add(category)
    if fifths:
        found.needs_camera[_FIVE_NUMBERS] = source
    if look_like_radians(fifths) and not angles.states_unit:
        question = "the angle of each bbox is small enough to be in radians"
        found.doubt(source, question, "degrees", UNIT_STATEMENT)
    found.images = list(images.values())
    found.categories |= category_ids(document["categories"], used)
    read_coco_info(document.get("info"), found)


def category_ids(categories: list[dict[str, Any]], used: Container[str]) -> dict[str, Identifier]:
    """The id of each name among a file's `categories`, in the order of the ids.

    Args:
        used: the `id_key`s that annotations have. Of two categories with one name, that one counts.
    """
    entries, names = _by_id(categories, "category"), _class_names(categories)
    ids = {names[key]: as_id(entries[key]["id"]) for key in sorted(names, key=used.__contains__)}
    return {name: ids[name] for name in names.values()}


def _class_names(categories: list[dict[str, Any]]) -> dict[str, str]:
    entries = _by_id(categories, "category")
    return {key: clean_name(entries[key]["name"]) for key in sorted(entries, key=_id_order)}


def id_key(identifier: Any) -> str:
    """The text by which an `identifier` is compared: 7, 7.0 and "7" are one id."""
    return str(as_id(identifier))


def as_id(identifier: Any) -> Any:
    """An `identifier` as a file has it, but 7.0 as 7."""
    whole = isinstance(identifier, float) and identifier.is_integer()
    return int(identifier) if whole else identifier


def _id_order(key: str) -> tuple[int, str]:
    return len(key), key


def _by_id(entries: list[dict[str, Any]], what: str) -> dict[str, dict[str, Any]]:
    by_id: dict[str, dict[str, Any]] = {}
    for entry in entries:
        if not isinstance(entry["id"], int | float | str):
            raise ValueError(f"the id of each {what} should be a number or text")
        if by_id.setdefault(id_key(entry["id"]), entry) != entry:
            raise ValueError(f"two different {what} entries have the id {entry['id']}")
    return by_id


def _label(annotation: dict[str, Any], name: str, width: int, angles: Angles, where: str) -> Label:
    label = Label(name)
    difficult = annotation.get("difficult") or annotation.get("ignore")
    if difficult or annotation.get("iscrowd"):
        label.difficult = flag(difficult, f"difficult or ignore of {where}")
        label.crowd = flag(annotation.get("iscrowd"), f"iscrowd of {where}")
    label.area = float(annotation.get("area") or 0) or None
    if isinstance(score := annotation.get("score"), int | float) and 0 <= score <= 1:
        label.score = score
    spherical, ground, box = map(annotation.get, ("spherical_box", "ground_box", "bbox"))
    if spherical:
        padded = [*spherical, 0] if len(spherical) == 4 else spherical
        label.spherical_box = numbers(padded, 5, f"spherical_box of {where}")
    if ground:
        label.ground_box = numbers(ground, 4, f"ground_box of {where}")
    label.polygon = _polygon(annotation.get("segmentation"), width)
    mode = id_key(annotation["bbox_mode"]) if "bbox_mode" in annotation else _XYWH
    if mode not in (_XYXY, _XYWH, _XYWHA):
        raise ValueError(f"bbox_mode of {where} should be 0 (XYXY), 1 (XYWH) or 4 (XYWHA)")
    if isinstance(box, list) and len(box) == 5:
        *upright, angle = numbers(box, 5, f"bbox of {where}")
        degrees = angles.to_degrees(angle, anticlockwise=mode == _XYWHA)
        return with_rotated_box(label, (*upright, degrees))
    if label.polygon and (not box or _spans_image(box, label.polygon, width)):
        label.box = bounds(label.polygon)
    elif "bbox" in annotation or not (spherical or ground or annotation.get("rotated_box")):
        x, y, w, h = numbers(box, 4, f"bbox of {where}")
        label.box = (x, y, w, h) if mode == _XYXY else (x, y, x + w, y + h)
    return label


def _with_additions(
    label: Label, annotation: dict[str, Any], source: Path, angles: Angles, found: LabelSet
) -> Label:
    if annotation.get("rotated_box"):
        return with_loaf_box(label, annotation, source, angles, found)
    attributes = annotation.get("attributes")
    attributes = dict(attributes) if isinstance(attributes, dict) else {}
    rotation = attributes.pop("rotation", 0)  # CVAT writes the upright box, and this
    if rotation and not annotation.get("segmentation"):
        label = turned(label, number(rotation, "a rotation"))
    extras = [*annotation.items(), *attributes.items()]
    return with_extra_geometry(label, extras, angles, source, found)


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
    path: Path,
    images: Sequence[LabelledImage],
    categories: Mapping[str, Identifier],
    info: Mapping[str, str] | None = None,
) -> None:
    """Write a COCO file. Images keep their ids if all have their own, and else count from 1.

    Args:
        path: the file. The images must lie in its folder, or below it.
        images: with labels in pixels. A rotated box is written as its corners.
        categories: each class's id.
        info: what the file is to say of itself.
    """
    own = {image.id for image in images} - {None}
    entries, annotations = [], []
    for position, image in enumerate(images, start=1):
        entry: dict[str, Any] = {"id": image.id if len(own) == len(images) else position}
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
    path.write_text(json.dumps({"info": info, **document} if info else document))


def numbered(names: Sequence[str], known: Mapping[str, Identifier | None]) -> dict[str, Identifier]:
    """An id for each of the class `names`: its `known` one, or the first free number from 1."""
    ids: dict[str, Identifier] = {}
    taken = {id_key(key) for key in known.values()}
    free = (key for key in count(1) if str(key) not in taken)
    for name in names:
        key = known.get(name)
        ids[name] = next(free) if key is None or key in ids.values() else key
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
    if label.score is not None:
        annotation["score"] = label.score
    corners = rotated_corners(label.rotated_box) if label.rotated_box else label.polygon
    if corners:
        annotation["segmentation"] = [list(corners)]
    return annotation
