"""Copies a data set into a new folder, with its labels in another format."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..geometry import Camera, image_camera, save_camera
from ..io.ledger import Ledger
from ..io.media import media_under, report_passed_over
from ..io.output_folder import new_data_set
from ..io.unledgered import JOURNAL, is_journal
from ..labels import Dataset, Description, LabelledImage, read_description
from ..labels.cameras import stated_camera
from ..labels.dataset import load_and_report
from ..labels.export import Place, export
from ..labels.model_labelled import UNSURE
from ..labels.placing import usable_labels
from ..labels.survey import Survey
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
        options = description.latitude, bool(dataset.labelled_by)
        outcome.images = export(dataset, draft, kind, carry, *options)
        outcome.check_written()
    report_changes(dataset, kind)
    return outcome


def report_changes(dataset: Dataset, kind: str) -> None:
    """Say how the labels of `dataset` differ in a copy of that `kind`, for a labelling tool."""
    for loss in _losses(dataset, kind):
        logger.warning(f"{kind.upper()} has no place for {loss}.")
    unsure = [label.name for image in dataset.images for label in image.labels if label.difficult]
    if dataset.labelled_by and unsure:
        logger.info(
            f"{len(unsure)} unsure objects have classes such as {unsure[0]}{UNSURE}. Give each "
            "its plain class, or delete it. Those that you leave are read as `difficult`."
        )


def journal_in(folder: Path) -> Path | None:
    """The journal that `omni-d2 predict` keeps in `folder`, if it has written there."""
    listed = Ledger.read(folder).files.get(JOURNAL)
    file = folder / (listed.file if listed else JOURNAL)
    return file if is_journal(file) else None


def holds_only_predictions(folder: Path) -> bool:
    """Whether `folder` holds the results of `omni-d2 predict`, and no data set beside them."""
    if not journal_in(folder):
        return False
    return not (read_description(folder).splits or Survey(folder).has_labels())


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
    if kind == "yolo" and not dataset.labelled_by:
        losses["difficult objects, so they are ordinary ones"] = sum(x.difficult for x in labels)
    return (f"{count} {what}" for what, count in losses.items() if count)
