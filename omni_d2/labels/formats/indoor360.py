"""360-Indoor: one JSON file per image, with rows of [x, y, lon, lat, fov_x, fov_y, name].

The centre is given twice, in pixels and in radians. The fields of view are in degrees.
"""

import math
from pathlib import Path
from typing import Any

from ...io.values import clean_name, numbers
from ..angles import Angles
from ..locating import image_name
from ..records import Label, LabelledImage, LabelSet


def is_indoor360(document: Any) -> bool:
    """Whether a parsed `document` has `boxes`."""
    return isinstance(document, dict) and "boxes" in document


def read_indoor360(document: dict[str, Any], source: Path, angles: Angles, found: LabelSet) -> None:
    """Add the image that `source` is named like to `found`, with spherical boxes alone."""
    labels = []
    for row in document["boxes"]:
        lon, lat, fov_x, fov_y = numbers(row[2:-1], 4, "lon, lat, fov_x and fov_y")
        box = (math.degrees(lon), math.degrees(lat), fov_x, fov_y, 0.0)
        labels.append(Label(clean_name(row[-1]), spherical_box=box))
    name = image_name(source.name)
    found.images.append(LabelledImage(name, Path(source.stem), source, labels=labels))
