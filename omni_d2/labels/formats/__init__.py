"""One module for each label format, and the table that picks a JSON or XML file's reader.

A reader takes the parsed document, its file, what the description says of angles, and the
`LabelSet` to fill. It leaves each image's path as the file states it.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..angles import Angles
from ..records import LabelSet
from . import coco, cvat, indoor360, jrdb, label_studio, labelme, voc

Reader = Callable[[Any, Path, Angles, LabelSet], None]
FORMAT_NAMES = "COCO, VOC, YOLO, LabelMe, CVAT, Label Studio, JRDB, WoodScape or 360-Indoor"

_OF_MANY_IMAGES: dict[Callable[[Any], bool], Reader] = {
    coco.is_coco: coco.read_coco,
    cvat.is_cvat: cvat.read_cvat,
    jrdb.is_jrdb: jrdb.read_jrdb,
    label_studio.is_label_studio: label_studio.read_label_studio,
}
_OF_ONE_IMAGE: dict[Callable[[Any], bool], Reader] = {
    voc.is_voc: voc.read_voc,
    labelme.is_labelme: labelme.read_labelme,
    indoor360.is_indoor360: indoor360.read_indoor360,
}


def of_many_images(document: Any) -> Reader | None:
    """The reader of a parsed `document`, if it holds the labels of any number of images."""
    return next((read for fits, read in _OF_MANY_IMAGES.items() if fits(document)), None)


def of_one_image(document: Any) -> Reader | None:
    """The reader of a parsed `document`, if it holds the labels of one image."""
    return next((read for fits, read in _OF_ONE_IMAGE.items() if fits(document)), None)
