"""Finds which way is up in a lens's images, from how well a detector likes them each way."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import torch

from ..geometry import Camera, Mount, rays_to_lonlat
from ..geometry.standing_classes import is_person
from ..limits import SURE
from ..recognition.dual import fit_lenses, rig_of
from ..recognition.kinds import Finding, Kind
from ..recognition.layering import layering
from ..recognition.lenses import FISHEYE_FOV, fisheye, mirror, pinhole
from ..views.reprojection import Reprojection
from ..views.rigs import SharedRig
from ..views.viewer import DirectViewer
from .detector import Detector
from .flat import FlatDetector

# The logarithm of each mount's odds, before any picture is seen.
_FISHEYE_PITCHES = {-90.0: 0.45, 0.0: 0.1, -45.0: 0.0, 90.0: -0.3}
_MIRROR_PITCHES = {-90.0: 0.5, 90.0: 0.0}
_RIG_ROLLS = (0.0, 90.0, -90.0)
_UPRIGHT_RIG = 1.5  # of roll 0, in a 2:1 frame. Cameras whose lenses lie sideways pad theirs.

_OFF_AXIS = 48  # degrees, at which four views look around a lens's axis
_VIEW_FOCAL_LENGTH = 17  # millimetres on 35 mm film, which makes a square 84 degrees wide
_LAYERING_WEIGHT, _BRIGHTNESS_WEIGHT, _EVIDENCE_WEIGHT = 3.0, 0.3, 2.0
_DECISIVE = 0.7  # the lead at which no further picture is searched
_LEAST_EVIDENCE = 2  # objects, before any candidate is dropped
_MOST_SEARCHED = 5  # pictures
_THUMBNAIL = (64, 64)  # the size at which pictures are compared
_USUAL_TALLNESS, _MOST_TALLNESS = 2, 3  # height over width, of a person who counts as 1 and at most
_OTHER_OBJECT = 0.5  # what anything but a person counts as


def upright_lens(
    detector: Detector | None,
    finding: Finding,
    size: tuple[int, int],
    pictures: Sequence[np.ndarray],
) -> Camera | SharedRig:
    """The lens or the rig of a `finding` with circles, on the mount that suits it best.

    Args:
        size: the width and height of its images, or of one eye of them.
        pictures: some of those, as uint8 BGR at any one scale.
    """
    if finding.kind is Kind.DUAL_FISHEYE:
        front, back = fit_lenses(pictures, size, finding.circles[::-1])  # as FFmpeg has them
        rigs = [rig_of(front, back, roll) for roll in _RIG_ROLLS]
        priors = [_UPRIGHT_RIG if size[0] == 2 * size[1] else 0, 0, 0]
        pairs = [[each.camera for each in rig.cameras] for rig in rigs]
        return rigs[_choose(detector, pictures, pairs, priors)]
    if finding.kind is Kind.MIRROR:
        lens, pitches = mirror(size, finding.circles[0]), _MIRROR_PITCHES
    else:
        lens = fisheye(size, finding.circles[0], finding.fov or FISHEYE_FOV)
        pitches = _FISHEYE_PITCHES
    mounted = [[replace(lens, mount=Mount(pitch=pitch))] for pitch in pitches]
    return mounted[_choose(detector, pictures, mounted, [*pitches.values()])][0]


def _choose(
    detector: Detector | None,
    pictures: Sequence[np.ndarray],
    candidates: Sequence[Sequence[Camera]],
    priors: Sequence[float],
) -> int:
    """The index of the candidate that stands `pictures` upright.

    The pixels give each a start. Then `detector` searches picture after picture under each, until
    one leads clearly. If it finds nothing, the start decides.

    Args:
        pictures: uint8 BGR images of one camera, at any scale.
        candidates: each is that camera on another mount, or the lenses of a rig on theirs.
        priors: the logarithm of each one's odds.
    """
    cues = np.array([layering(pictures, lenses) for lenses in candidates])
    start = np.add(priors, cues @ (_LAYERING_WEIGHT, _BRIGHTNESS_WEIGHT))
    if not isinstance(detector, FlatDetector):  # a model of panoramas knows only its own scenes
        return int(start.argmax())
    probes = [[_Probe(lens, detector) for lens in lenses] for lenses in candidates]
    evidence, scores = np.zeros(len(candidates)), start
    running = np.ones(len(candidates), bool)
    for picture in _busiest_first(pictures)[:_MOST_SEARCHED]:
        for index in np.flatnonzero(running):
            evidence[index] += sum(probe.evidence(picture) for probe in probes[index])
        scores = np.where(running, start + _EVIDENCE_WEIGHT * np.log1p(evidence), -math.inf)
        if evidence.max() > _LEAST_EVIDENCE:
            running = scores > scores.max() - _DECISIVE
        if running.sum() == 1:
            break
    return int(scores.argmax())


def _busiest_first(pictures: Sequence[np.ndarray]) -> list[np.ndarray]:
    """What differs from a fixed camera's usual picture is likely to be somebody."""
    small = np.array([cv2.resize(x, _THUMBNAIL, interpolation=cv2.INTER_AREA) for x in pictures])
    changes = np.abs(small - np.median(small, axis=0)).mean(axis=(1, 2, 3))
    return [pictures[index] for index in np.argsort(-changes, kind="stable")]


class _Probe:
    """Four upright views as one picture. On any mount they show the same things, turned."""

    def __init__(self, lens: Camera, detector: FlatDetector) -> None:
        self._detector, side = detector, min(detector.viewer.input_size) // 2
        view = pinhole((side, side), _VIEW_FOCAL_LENGTH)
        sideways, ahead = math.sin(math.radians(_OFF_AXIS)), math.cos(math.radians(_OFF_AXIS))
        corners = [(x * sideways / 2**0.5, y * sideways / 2**0.5) for x in (-1, 1) for y in (-1, 1)]
        rays = lens.mount.rays_to_level(torch.tensor([(x, y, ahead) for x, y in corners]))
        mounts = [Mount(yaw=yaw, pitch=pitch) for yaw, pitch in rays_to_lonlat(rays).tolist()]
        self._maps = [Reprojection(lens, replace(view, mount=mount)) for mount in mounts]
        self._are_people = torch.tensor([is_person(name) for name in detector.classes])

    def evidence(self, picture: np.ndarray) -> float:
        """About how many objects are found for sure. People count as far as they stand tall."""
        views = [each.image(picture) for each in self._maps]
        mosaic = np.vstack([np.hstack(views[:2]), np.hstack(views[2:])])
        found = self._detector.detect(DirectViewer().shoot(mosaic, pinhole(mosaic.shape[1::-1])))
        found = found[found.scores >= SURE]
        width, height = (found.boxes[:, 2:] - found.boxes[:, :2]).unbind(1)
        tallness = (height / width).clamp(max=_MOST_TALLNESS) / _USUAL_TALLNESS
        weights = torch.where(self._are_people[found.classes], tallness, _OTHER_OBJECT)
        return float((found.scores**4 * weights).sum())
