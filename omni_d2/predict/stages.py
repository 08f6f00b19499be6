"""What happens to each image or frame: it is read, searched and drawn."""

import functools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ..conventions import Coverage
from ..detections import Detections
from ..detectors.cameras import CameraFinder
from ..detectors.detector import Detector
from ..engine.searching import helper_threads, searched
from ..errors import InputError
from ..evaluation.coco_results import result_entries
from ..geometry import Camera
from ..io.images import encode_image, read_image
from ..io.ledger import file_digest
from ..io.media import check_readable
from ..io.output_folder import OutputFolder
from ..labels.formats.coco import numbered
from ..limits import SURE
from ..threads import prefetched
from ..views.viewer import Shot
from ..vis.drawing import detection_marks
from ..vis.marks import draw_marks
from .inputs import Input
from .journal import Entry

PICTURE = "picture"  # the role of drawn images and videos in their folder


@dataclass
class Item:
    """One image or frame on its way through the stages.

    Attributes:
        entry: for the journal. It has `results` once they are known.
        picture: the name of its drawn copy in the folder of results, if it is to be drawn.
        frame: its BGR pixels, if it is of a video, or is not its file's whole picture.
        tagged, seconds: what its video says of its camera, and when that shows it.
        is_new: whether its results were not in the journal.
        error: what stopped it, if anything.
    """

    source: Input
    entry: Entry
    picture: str | None
    frame: np.ndarray | None = None
    tagged: Coverage | None = None
    seconds: Fraction = Fraction(0)
    shot: Shot | None = None
    is_new: bool = False
    error: InputError | None = None


@dataclass(frozen=True)
class Stages:
    """Runs `detector`, keeps the detections from `min_score` up, and draws them into `folder`.

    `finder` gives each image its camera.
    """

    detector: Detector
    min_score: float | None
    folder: OutputFolder
    finder: CameraFinder

    def __call__(self, items: Iterable[Item], several: bool) -> Iterator[Item]:
        """The finished `items`, in order. The stages overlap, with few items between them.

        Args:
            several: whether there is more than one, so that each may get a share of the cores.
        """
        stages = self._prepare, self._detect, self._draw
        prepare, detect, draw = (functools.partial(_guarded, stage) for stage in stages)
        items = searched(self.detector, items, prepare, detect, several)
        yield from prefetched(draw, items, helper_threads(self.detector))

    def _prepare(self, item: Item) -> None:
        source, is_done = item.source, "results" in item.entry
        check_readable(source.path, with_rig=True)  # its rig may yet be recognised
        is_drawn_as_stored = isinstance(source.camera, Camera)
        if is_done and (is_drawn_as_stored or not item.picture):
            return
        given = source.path if item.frame is None else item.frame
        image, camera = self.finder.locate(given, source.camera, item.tagged, str(source.path))
        if isinstance(image, np.ndarray) and item.picture:
            item.frame = image
        if not is_done:
            item.shot = self.detector.prepare(image, camera)
        if not is_done and not item.entry.get("frame"):
            item.entry["digest"] = file_digest(source.path)

    def _detect(self, item: Item) -> None:
        shot, item.shot = item.shot, None
        if shot is not None:
            found = self.detector.detect(shot)
            item.entry |= self._described(found[found.scores >= (self.min_score or 0)], item)
            item.is_new = True

    def _described(self, found: Detections, item: Item) -> Entry:
        classes, ids = self.detector.classes, self.detector.category_ids
        if item.source.category_ids.keys() & set(classes):
            ids = list(numbered(classes, item.source.category_ids).values())
        results = result_entries(found, item.entry["image_id"], ids)
        for result, index in zip(results, found.classes.tolist(), strict=True):
            result["category_name"] = classes[index]
        shown = SURE if self.min_score is None else self.min_score
        entry: Entry = {"results": results, "marks": detection_marks(found, classes, shown)}
        if found.camera.mount.height and not found.camera.guessed:
            entry["in_metres"] = True
        return entry

    def _draw(self, item: Item) -> None:
        """A frame is drawn on in place."""
        if item.picture is None:
            return
        image = read_image(item.source.path) if item.frame is None else item.frame
        draw_marks(image, item.entry["marks"])
        if not item.source.is_video:
            self.folder.write(item.picture, encode_image(image, ".jpg"), PICTURE)


def _guarded(stage: Callable[[Item], None], item: Item) -> Item:
    """A fault of one file passes down the stages with it."""
    try:
        if not item.error:
            stage(item)
    except InputError as error:
        item.error = error
    return item
