"""Copies a data set into a new folder, with its labels in another format."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..geometry import Camera, image_camera, save_camera
from ..io.media import media_under, report_passed_over
from ..io.output_folder import new_data_set
from ..labels import Dataset, Description, LabelledImage
from ..labels.cameras import stated_camera
from ..labels.dataset import load_and_report
from ..labels.export import Place, export
from ..labels.placing import usable_labels
from ..threads import in_threads
from .outcome import Outcome

logger = logging.getLogger(__name__)


def convert_files(given: Path, output: Path, kind: str) -> Outcome:
    """Copy the usable images of the data set `given` into the new or empty folder `output`.

    Args:
        kind: the format of the labels there: "coco", "voc" or "yolo".
    """
    outcome = Outcome()
    dataset = load_for_copying(given, outcome)
    description, camera = dataset.description, stated_camera(dataset.description)

    def copy(place: Place) -> LabelledImage | None:
        with outcome.trying():
            return _copy(camera, place)
        return None

    def carry(places: Sequence[Place]) -> list[LabelledImage]:
        return list(filter(None, in_threads(copy, places, "Copying")))

    with new_data_set(output, description.root) as draft:
        if camera and description.camera_file:
            save_camera(camera, draft / "camera.yaml")
        outcome.images = export(dataset, draft, kind, carry, description.latitude)
        outcome.check_written()
    for loss in _losses(dataset, kind):
        logger.warning(f"{kind.upper()} has no place for {loss}.")
    return outcome


def load_for_copying(source: Path | Description, outcome: Outcome) -> Dataset:
    """The data set at `source`. Its damaged images become unusable, and failures of `outcome`."""
    dataset = load_and_report(source)
    outcome.leave_out_unreadable(dataset)
    splits = dataset.splits.values()
    listed = {image.path for images in splits for image in images}
    unlisted = [file for file in media_under(dataset.description.root) if file not in listed]
    if unlisted:  # links and `..` are slow to follow, so that is done only now
        real = {path.resolve() for path in listed}
        unlisted = [file for file in unlisted if file.resolve() not in real]
    if unlisted:
        report_passed_over(unlisted, "the data set's splits do not list them")
    return dataset


def _copy(camera: Camera | None, place: Place) -> LabelledImage:
    image, path = place
    assert image.size is not None
    own = image_camera(camera, image.size, image.coverage, str(image.path))
    labels = usable_labels(image, own)
    shutil.copyfile(image.path, path)
    return replace(image, path=path, labels=labels)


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
