"""Finds people in ever more frames, until they give a good mount or the frames run out."""

import functools
import logging
import math
from dataclasses import dataclass, replace

import torch

from ..detections import Detections
from ..detectors import Detector
from ..engine.progress import progress_bar
from ..engine.searching import searched
from ..geometry import Camera
from ..geometry.ordinary import is_ordinary
from ..teaching.pictures import Saved
from ..views.viewer import Shot
from .fitting import Fit, fit_camera
from .footage import Footage
from .lenses import field_of_view
from .sightings import Sightings

_FRAMES_A_ROUND = 4
_MOST_SIGHTINGS = 1500
_PRECISE_TILT, _PRECISE_HEIGHT = 0.5, 0.025  # degrees and a share, at which the search ends early
_WORTH_A_NEW_SEARCH = 6.0  # degrees by which people lean in the views
_MOST_NEW_SEARCHES = 2
_WIDEST_AS_IT_IS = 90.0  # degrees. A narrower photo looks the same to a detector on any mount

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Known:
    """What is known of the people and the camera beforehand.

    Attributes:
        are_people: for each of the detector's classes.
        person_height: the usual one, in metres.
        height: the camera's in metres, if it was measured.
    """

    are_people: list[bool]
    person_height: float
    height: float | None = None


def search_people(
    detector: Detector, footage: Footage, known: Known
) -> tuple[Sightings, Fit | None]:
    """The people in as many of the pictures as it takes, and the camera that they give.

    Once they show that the views lean, the pictures are searched again on the better mount.
    """
    camera, pictures, new_searches = footage.camera, footage.pictures, 0
    people: list[Detections] = []
    with progress_bar(None, "Finding people", total=len(pictures), unit=" frames") as bar:
        while True:
            batch = pictures[len(people) :][:_FRAMES_A_ROUND]
            found = _detect(detector, batch, None if footage.is_posed else camera)
            people += (each[torch.tensor(known.are_people)[each.classes]] for each in found)
            bar.update(len(batch))
            sightings = Sightings.of(people, camera)
            fit = _best_fit(sightings, footage, known)
            is_done = len(people) == len(pictures) or len(sightings) > _MOST_SIGHTINGS
            if fit and new_searches < _MOST_NEW_SEARCHES and _is_worth_a_search(fit, camera):
                camera, people, new_searches = fit.camera, [], new_searches + 1
                logger.info("Searching again, with the tilt that the people show.")
                bar.reset()
            elif is_done or (fit and _is_precise(fit)):
                return sightings, fit


def _best_fit(sightings: Sightings, footage: Footage, known: Known) -> Fit | None:
    """An open lens is fitted too. If the people do not determine it, it remains a guess."""
    arguments = sightings, footage.camera, known.person_height, known.height
    fit_with = functools.partial(fit_camera, *arguments, fits_tilt=not footage.is_posed)
    fit = fit_with(fits_lens=footage.is_lens_open)
    if fit is None or not footage.camera.guessed or not footage.is_lens_open:
        return fit
    if fit.is_lens_sure and not fit.doubt:
        return replace(fit, camera=replace(fit.camera, guessed=False))
    return fit_with(fits_lens=False)


def _is_precise(fit: Fit) -> bool:
    is_close = fit.tilt_error < _PRECISE_TILT and fit.height_error < _PRECISE_HEIGHT
    return is_close and not fit.doubt and not fit.camera.guessed


def _detect(detector: Detector, pictures: list[Saved], camera: Camera | None) -> list[Detections]:
    """Without a `camera`, each picture has its own."""

    def prepare(picture: Saved) -> Shot:
        return detector.prepare(picture.path, camera or picture.camera)

    return list(searched(detector, pictures, prepare, detector.detect, len(pictures) > 1))


def _is_worth_a_search(fit: Fit, camera: Camera) -> bool:
    if fit.doubt or (is_ordinary(camera) and field_of_view(camera) < _WIDEST_AS_IT_IS):
        return False
    cosine = torch.dot(fit.camera.mount.to_level[1], camera.mount.to_level[1]).clamp(-1, 1)
    return math.degrees(cosine.acos()) > max(_WORTH_A_NEW_SEARCH, fit.tilt_error)
