"""What sets a model's labels apart: their mark, their unsure objects, and their camera."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..io.ledger import file_digest
from .records import Label, LabelSet

# Labelling tools drop `difficult`, and keep classes. So an unsure person travels under this ending.
UNSURE = "__unsure"


def agreement_note(model: str) -> str:
    """What to tell whoever scores on labels that `model` made."""
    return (
        f"the data is model-labelled by {model}, so scores against it measure agreement with that "
        "model, and not accuracy"
    )


def coco_info(model: str, camera_file: Path | None) -> dict[str, str]:
    """The `info` of a COCO file that `model` labelled, through the camera of any `camera_file`."""
    info = {"description": f"Model-labelled by {model}", "labelled_by": model}
    return info | ({"camera_sha256": file_digest(camera_file)} if camera_file else {})


def read_coco_info(info: Any, found: LabelSet) -> None:
    """Take any mark of `coco_info` from a COCO file's `info` into `found`."""
    if isinstance(info, dict):
        found.labelled_by = str(info.get("labelled_by") or "")
        found.camera_digest = str(info.get("camera_sha256") or "")


def drop_outdated_angles(found: LabelSet, camera_file: Path | None) -> None:
    """Spherical boxes hold for the camera that they were found through, and pixel boxes for any.

    So once `camera_file` is another one, as after calibrating, the labels in `found` lose them.
    """
    if not found.camera_digest:
        return
    if camera_file and camera_file.is_file() and file_digest(camera_file) == found.camera_digest:
        return
    for image in found.images:
        for label in (label for label in image.labels if label.box and label.spherical_box):
            label.spherical_box = None
            found.note(image.source, "the camera has changed, so only its pixel boxes are used")


def with_unsure_classes(labels: Iterable[Label]) -> list[Label]:
    """The `labels`, with each difficult one in the unsure twin of its class."""
    return [replace(x, name=x.name + UNSURE) if x.difficult else x for x in labels]


def merge_unsure_classes(found: LabelSet) -> None:
    """Undo `with_unsure_classes` in `found`, whatever tool its labels have been through."""
    found.categories = {x: key for x, key in found.categories.items() if not x.endswith(UNSURE)}
    for label in (label for image in found.images for label in image.labels):
        if label.name.endswith(UNSURE) and label.name != UNSURE:
            label.name, label.difficult = label.name.removesuffix(UNSURE), True
