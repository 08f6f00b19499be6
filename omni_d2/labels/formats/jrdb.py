"""JRDB's 2D labels: one JSON file per recording, with each frame's boxes as x, y, w, h.

`hall.json` is for the panoramas in `image_stitched/hall/`, and `hall_image2.json` for one of the
robot's cameras, in `image_2/hall/`.
"""

import re
from pathlib import Path
from typing import Any

from ...io.values import clean_name, flag, numbers
from ..angles import Angles
from ..locating import image_name, stated_path
from ..records import Label, LabelledImage, LabelSet


def is_jrdb(document: Any) -> bool:
    """Whether a parsed `document` has frames under `labels`, and not the 3D boxes."""
    frames = document.get("labels") if isinstance(document, dict) else None
    if not isinstance(frames, dict):
        return False
    first = next((each[0] for each in frames.values() if each and isinstance(each, list)), None)
    return isinstance(first, dict) and isinstance(first.get("box"), list)


def read_jrdb(document: dict[str, Any], source: Path, angles: Angles, found: LabelSet) -> None:
    """Add each frame to `found`. People whom JRDB's own scoring leaves out become `difficult`."""
    of_camera = re.fullmatch(r"(.+)_image(\d)", source.stem)
    recording, camera = of_camera.groups() if of_camera else (source.stem, "stitched")
    for frame, objects in document["labels"].items():
        path = Path(f"image_{camera}", recording, stated_path(frame))
        labels = [_label(each, frame) for each in objects]
        found.images.append(LabelledImage(image_name(frame), path, source, labels=labels))


def _label(entry: dict[str, Any], frame: str) -> Label:
    x, y, width, height = numbers(entry["box"], 4, f"a box in {frame}")
    attributes = entry.get("attributes") or {}
    hidden = str(attributes.get("occlusion")).lower() == "fully_occluded"
    difficult = hidden or flag(attributes.get("no_eval"), f"no_eval in {frame}")
    name = clean_name(clean_name(entry["label_id"]).partition(":")[0])  # as in pedestrian:12
    return Label(name, (x, y, x + width, y + height), difficult=difficult)
