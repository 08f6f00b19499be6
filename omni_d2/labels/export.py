"""Lays a data set out as COCO, VOC or YOLO, with a description that keeps what those cannot."""

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from ..conventions import edge_tolerance
from ..errors import InputError
from ..io.values import Identifier
from .dataset import Dataset
from .description import FORMAT_VERSION, camera_file_in
from .formats.coco import numbered, write_coco
from .formats.ultralytics import write_data_yaml
from .formats.voc import write_voc
from .formats.yolo import write_yolo
from .locating import image_name
from .model_labelled import UNSURE, coco_info, with_unsure_classes
from .records import Label, LabelledImage

Place = tuple[LabelledImage, Path]
_Writer = Callable[[Path, str, list[LabelledImage], dict[str, Identifier]], dict[str, str]]
_IMAGE_FOLDERS = {"coco": "{}", "voc": "JPEGImages", "yolo": "images/{}"}


def export(
    dataset: Dataset,
    folder: Path,
    kind: str,
    carry: Callable[[Sequence[Place]], list[LabelledImage]],
    latitude: tuple[float, float] | None = None,
    unsure_classes: bool = False,
) -> int:
    """Write the usable images of `dataset`, with their labels, splits and a description.

    Args:
        folder: the new data set's.
        kind: "coco", "voc" or "yolo".
        carry: writes each image to its place, and returns it with the labels that it has there.
            It leaves out those that it cannot read.
        latitude: the band that the written images cover, as (south, north) in degrees, if the
            description is to state one.
        unsure_classes: whether difficult objects get classes of their own, which any tool keeps.

    Returns:
        The number of images.
    """
    stems = {k: k if k.isidentifier() else f"split{i}" for i, k in enumerate(dataset.splits)}
    usable = {k: [each for each in images if each.usable] for k, images in dataset.splits.items()}
    if not any(usable.values()):
        raise InputError(
            f"{dataset.description.root} has no usable images. `omni-d2 check` shows why."
        )
    names = _distinct_names(list(usable.values()), together=kind == "voc")
    places: dict[Path, LabelledImage] = {}
    paths: dict[str, list[Path]] = {}
    for (split, images), own in zip(usable.items(), names, strict=True):
        home = folder / _IMAGE_FOLDERS[kind].format(stems[split])
        home.mkdir(parents=True, exist_ok=True)
        paths[split] = [home / name for name in own]
        places |= zip(paths[split], images, strict=True)
    carried = {each.path: each for each in carry([(image, path) for path, image in places.items()])}

    in_use = {*dataset.classes, *dataset.object_counts}
    ids = {
        name: key for name, key in dataset.category_ids.items() if name in in_use or kind == "coco"
    }
    if unsure_classes:
        carried = {k: replace(x, labels=with_unsure_classes(x.labels)) for k, x in carried.items()}
        ids = numbered([*ids, *(name + UNSURE for name in ids)], ids)
    model = dataset.labelled_by
    info = coco_info(model, camera_file_in(folder)) if model else None
    writers: dict[str, _Writer] = {"voc": _write_voc, "yolo": _write_yolo}
    write = writers.get(kind, functools.partial(_write_coco, info=info))
    written = {k: [carried[path] for path in paths[k] if path in carried] for k in paths}
    splits = {k: write(folder, stems[k], written[k], ids) for k in paths}
    if kind == "yolo":
        val = "val" if "val" in stems else "test"  # Ultralytics demands one
        chosen = {"train": dataset.train_split, "val": val, "test": "test"}
        folders = {key: f"images/{stems[split]}" for key, split in chosen.items() if split in stems}
        write_data_yaml(folder / "data.yaml", folders, list(ids))
    described: dict[str, Any] = {"version": FORMAT_VERSION}
    described |= ({"labelled_by": model} if model else {}) | {"classes": dataset.classes}
    described["ignore"] = sorted(in_use - set(dataset.classes))
    described |= ({"camera": {"latitude": list(latitude)}} if latitude else {}) | {"splits": splits}
    (folder / "dataset.yaml").write_text(yaml.safe_dump(described, sort_keys=False))
    return len(carried)


def _distinct_names(splits: list[list[LabelledImage]], together: bool) -> list[list[str]]:
    """Their own file names, or all of them numbered if two in one folder are alike."""
    clash = False
    for images in [[each for split in splits for each in split]] if together else splits:
        counts = Counter(
            image_name(path.name).casefold() for path in {each.path for each in images}
        )
        clash |= max(counts.values(), default=1) > 1
    every = dict.fromkeys(image.path for images in splits for image in images)
    names = {path: f"{n:06d}_" * clash + _plain_name(path) for n, path in enumerate(every)}
    return [[names[image.path] for image in images] for images in splits]


def _plain_name(path: Path) -> str:
    """In a list or as a label file, `a.jpg.jpg` would be taken for `a`."""
    return (
        path.name
        if image_name(path.stem) == image_name(path.name)
        else f"{path.stem}_{path.suffix}"
    )


def _write_coco(
    folder: Path,
    stem: str,
    images: list[LabelledImage],
    ids: dict[str, Identifier],
    info: dict[str, str] | None,
) -> dict[str, str]:
    write_coco(folder / f"{stem}.json", images, ids, info)
    return {"labels": f"{stem}.json"}


def _write_voc(
    folder: Path, stem: str, images: list[LabelledImage], ids: dict[str, Identifier]
) -> dict[str, str]:
    for name in ("Annotations", "ImageSets/Main"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for image in images:
        write_voc(folder / "Annotations" / f"{image.path.stem}.xml", _within_image(image))
    listed = f"ImageSets/Main/{stem}.txt"
    (folder / listed).write_text(
        "".join(f"{each.path.stem}\n" for each in images), encoding="utf-8"
    )
    return {"names": listed}


def _write_yolo(
    folder: Path, stem: str, images: list[LabelledImage], ids: dict[str, Identifier]
) -> dict[str, str]:
    home = folder / "labels" / stem
    home.mkdir(parents=True)
    for image in images:
        single = replace(image, labels=[label for label in image.labels if not label.crowd])
        write_yolo(home / f"{image.path.stem}.txt", _within_image(single), list(ids))
    return {"labels": f"labels/{stem}", "images": f"images/{stem}"}


def _within_image(image: LabelledImage) -> LabelledImage:
    """A box on the seam becomes two halves, which other tools can read and omni_d2 joins again."""
    width, height = image.size or (0, 0)
    labels: list[Label] = []
    for label in image.labels:
        x1, y1, x2, y2 = label.box or ()
        spans = [(max(x1 - turn, 0), min(x2 - turn, width)) for turn in (0, width, -width)]
        spans = [(a, b) for a, b in spans if b - a > edge_tolerance(width)] or spans[:1]
        labels += (replace(label, box=(a, max(y1, 0), b, min(y2, height))) for a, b in spans)
    return replace(image, labels=labels)
