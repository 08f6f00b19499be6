"""Label Studio's JSON and JSON-MIN: a list of tasks, with regions in percent of the image's size.

A rectangle turns clockwise about its upper left corner, and an ellipse about its centre.
"""

import cmath
import math
import re
from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from ...io.listing import IMAGE_SUFFIXES
from ...io.values import clean_name, number, numbers
from ..angles import Angles
from ..locating import ImageIndex, image_name, name_key, stated_path
from ..records import Label, LabelledImage, LabelSet
from ..shapes import ellipse_corners, polygon_label, with_rotated_box

Region = dict[str, Any]
_SIZE_KEYS = ("original_width", "original_height")
_UPLOAD_PREFIX = re.compile("^[0-9a-f]{8}-")


def is_label_studio(document: Any) -> bool:
    """Whether a parsed `document` is a list of such tasks."""
    tasks = document if isinstance(document, list) else []
    return any(isinstance(task, dict) and _is_task(task) for task in tasks)


def _is_task(entry: dict[str, Any]) -> bool:
    is_full = "data" in entry and ("annotations" in entry or "completions" in entry)
    return is_full or "annotation_id" in entry


def before_upload(paths: list[Path], index: ImageIndex) -> list[Path]:
    """`paths`, under the names that those of uploaded files have among the images of `index`.

    An upload gets a prefix and underscores for its spaces, and loses brackets and other signs.
    """
    if not any(_UPLOAD_PREFIX.match(path.name) for path in paths):
        return paths
    keys = {key for files in index.folders.values() for key in files}
    originals = defaultdict(list)
    for key in keys:
        originals[re.sub(r"[^-\w.]", "", key.replace(" ", "_"))].append(key)
    found = []
    for path in paths:
        bare = Path(_UPLOAD_PREFIX.sub("", path.name))
        candidates = originals[name_key(bare.name)]
        found.append(path.parent / (candidates[0] + bare.suffix if len(candidates) == 1 else bare))
    return found


def read_label_studio(tasks: list[Any], source: Path, angles: Angles, found: LabelSet) -> None:
    """Add each task's image to `found`, with its ground truth or else its last annotation."""
    by_image: dict[Path, list[Any]] = defaultdict(list)
    for task in tasks:
        is_done = task.get("annotation_id") not in (None, "") or _regions(task)
        in_short = [task] if is_done else []  # JSON-MIN
        annotations = task.get("annotations", task.get("completions", in_short))
        path = _image_path(task.get("data", task))
        by_image[path] += [each for each in annotations if not each.get("was_cancelled")]
    for path, annotations in by_image.items():
        if not annotations:
            found.report("unlabelled image", source, f"the task of {path.name} is not done")
            continue
        if len(annotations) > 1:
            found.note(source, "of an image's annotations, the ground truth or the last is used")
        chosen = max(reversed(annotations), key=lambda each: bool(each.get("ground_truth")))
        image = LabelledImage(image_name(path.name), path, source)
        for region in _regions(chosen):
            _add_label(image, region, found)
        found.images.append(image)


def _image_path(data: dict[str, Any]) -> Path:
    texts = [value for value in data.values() if isinstance(value, str)]
    for address in map(urlsplit, [data["image"]] if "image" in data else texts):
        path = parse_qs(address.query).get("d", [unquote(address.path)])[0]  # for local files
        if "image" in data or path.lower().endswith(IMAGE_SUFFIXES):
            return stated_path(path.lstrip("/"))
    raise ValueError("a task names no image")


def _regions(annotation: dict[str, Any]) -> list[Region]:
    """A region's shape and its class may be two results with one id."""
    if "result" not in annotation:  # JSON-MIN
        lists = (value for value in annotation.values() if isinstance(value, list))
        return [x for each in lists for x in each if isinstance(x, dict) and _SIZE_KEYS[0] in x]
    regions: dict[Any, Region] = defaultdict(dict)
    for index, result in enumerate(annotation["result"]):
        if _SIZE_KEYS[0] in result:
            regions[result.get("id", index)] |= result | result["value"]
        elif not {"x", "points"}.isdisjoint(result.get("value", ())):
            raise ValueError(f"a region lacks `{_SIZE_KEYS[0]}`")
    return list(regions.values())


def _add_label(image: LabelledImage, region: Region, found: LabelSet) -> None:
    width, height = numbers([region[key] for key in _SIZE_KEYS], 2, "a region's original size")
    image.size = int(width), int(height)
    if region.get("image_rotation"):
        found.note(image.source, "`image_rotation` is taken to have turned the view alone")
    names = [name for key in region if key.endswith("labels") for name in region[key]]
    label = _label(clean_name(names[0]), region, width / 100, height / 100) if names else None
    if label:
        image.labels.append(label)
    if not label or len(names) > 1:
        why = "has no label" if not names else "has several labels" if label else "is no outline"
        message = f"a {region.get('type', 'region')} in {image.path.name} {why}"
        found.report("unused shape", image.source, message)


def _label(name: str, region: Region, x_scale: float, y_scale: float) -> Label | None:
    def pixels(pair: Any) -> tuple[float, float]:
        x, y = numbers(pair, 2, f"a position or size of the {name}")
        return x * x_scale, y * y_scale

    if "points" in region:
        return polygon_label(name, tuple(v for point in region["points"] for v in pixels(point)))
    if "radiusX" not in region and "height" not in region:
        return None
    x, y = pixels([region["x"], region["y"]])
    degrees = number(region.get("rotation") or 0, "a rotation")
    if "radiusX" in region:
        a, b = pixels([region["radiusX"], region["radiusY"]])
        return polygon_label(name, ellipse_corners((x, y, 2 * a, 2 * b, degrees)))
    width, height = pixels([region["width"], region["height"]])
    if not degrees:
        return Label(name, (x, y, x + width, y + height))
    centre = complex(x, y) + complex(width, height) / 2 * cmath.rect(1, math.radians(degrees))
    return with_rotated_box(Label(name), (centre.real, centre.imag, width, height, degrees))
