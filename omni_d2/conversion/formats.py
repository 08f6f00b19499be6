"""Copies a data set into a new folder, with its labels in another format."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..geometry import Camera, image_camera, save_camera
from ..io.output_folder import new_data_set
from ..labels import Dataset, LabelledImage
from ..labels.cameras import stated_camera
from ..labels.dataset import load_and_report
from ..labels.export import Place, export
from ..labels.placing import usable_labels
from ..threads import in_threads

logger = logging.getLogger(__name__)


def convert_files(given: Path, output: Path, kind: str) -> int:
    """Copy the usable images of the data set `given` into the new or empty folder `output`.

    Args:
        kind: the format of the labels there: "coco", "voc" or "yolo".

    Returns:
        The number of images written.
    """
    dataset = load_and_report(given)
    description, camera = dataset.description, stated_camera(dataset.description)

    def carry(places: Sequence[Place]) -> list[LabelledImage]:
        return in_threads(partial(_copy, camera), places, "Copying")

    with new_data_set(output, description.root) as draft:
        if camera and description.camera_file:
            save_camera(camera, draft / "camera.yaml")
        count = export(dataset, draft, kind, carry, description.latitude)
    for loss in _losses(dataset, kind):
        logger.warning(f"{kind.upper()} has no place for {loss}.")
    return count


def _copy(camera: Camera | None, place: Place) -> LabelledImage:
    image, path = place
    assert image.size is not None
    shutil.copyfile(image.path, path)
    own = image_camera(camera, image.size, image.coverage, str(image.path))
    return replace(image, path=path, labels=usable_labels(image, own))


def _losses(dataset: Dataset, kind: str) -> Iterator[str]:
    labels = [label for image in dataset.images if image.usable for label in image.labels]
    shapes = ("polygon", "rotated_box", "spherical_box", "ground_box")
    losses = {}
    if kind != "coco":
        shaped = sum(any(getattr(label, shape) for shape in shapes) for label in labels)
        losses["shapes other than rectangles, so they became the rectangles around them"] = shaped
    if kind == "yolo":
        losses["crowds, so they are left out"] = sum(label.crowd for label in labels)
        losses["difficult objects, so they are ordinary ones"] = sum(x.difficult for x in labels)
    return (f"{count} {what}" for what, count in losses.items() if count)
