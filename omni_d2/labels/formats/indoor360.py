"""360-Indoor: one JSON file per image, with rows of [x, y, lon, lat, fov_x, fov_y, name].

The centre is given twice, in pixels and in radians. The fields of view are in degrees.
"""

import math
from pathlib import Path
from typing import Any

from ...io.values import clean_name, numbers
from ..records import Label, LabelledImage


def is_indoor360(document: Any) -> bool:
    return isinstance(document, dict) and "boxes" in document


def read_indoor360(
    document: dict[str, Any], source: Path, images: dict[str, Path], folder: Path
) -> LabelledImage:
    name = clean_name(source.stem)
    labels = []
    for row in document["boxes"]:
        lon, lat, fov_x, fov_y = numbers(row[2:-1], 4, "lon, lat, fov_x and fov_y")
        box = (math.degrees(lon), math.degrees(lat), fov_x, fov_y, 0.0)
        labels.append(Label(clean_name(row[-1]), spherical_box=box))
    return LabelledImage(name, images.get(name, folder / f"{name}.jpg"), source, labels=labels)
