"""Sorts pictures by camera, since a data set has one."""

import functools
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import torch
from torch import Tensor

from ..data.records import evenly_spaced
from ..errors import InputError
from ..geometry import Camera, image_camera
from ..io.images import image_header
from .pictures import Saved

_PROBES = 8  # each way across the image
_SAME_DEGREES = 0.05
_ALIKE_DEGREES = 10.0  # as between two lenses of one make, whose circles lie a little apart
_STRAY_SHARE = 0.05
_MOST_COMPARED = 64


@dataclass(frozen=True)
class Group:
    """The `pictures` of one data set, in order, and the `camera` that it states for them."""

    camera: Camera
    pictures: list[Saved]

    def camera_of(self, picture: Saved) -> Camera:
        """The camera that a reader of the data set gives `picture`, by its size and its tags."""
        header = image_header(picture.path)
        return image_camera(self.camera, header.size, header.coverage)


def group_by_camera(pictures: Sequence[Saved]) -> list[Group]:
    """The `pictures` of each camera, the largest group first.

    Cameras that are merely alike share the most typical one, which is then marked as guessed.
    Those with a height are never merged, since metres depend on them.
    """
    cameras = _without_strays(pictures, list(map(_without_tagged_pose, pictures)))
    firsts: list[Camera] = []
    first_of: dict[Camera, Camera] = {}
    for camera, _ in Counter(cameras).most_common():
        first_of[camera] = next((x for x in firsts if _may_share(x, camera)), camera)
        if first_of[camera] is camera:
            firsts.append(camera)

    members = defaultdict(list)
    for picture, camera in zip(pictures, cameras, strict=True):
        members[first_of[camera]].append((picture, camera))
    groups = [
        Group(_typical([camera for _, camera in own]), [picture for picture, _ in own])
        for own in members.values()
    ]
    return sorted(groups, key=lambda group: -len(group.pictures))


def degrees_apart(first: Camera, second: Camera) -> float:
    """The largest angle between the level rays of two cameras, at the same places in the image."""
    (rays, valid), (others, also_valid) = _probed(first), _probed(second)
    chords = (rays - others).norm(dim=1)[valid & also_valid]
    return float(2 * (chords.max() / 2).clamp(max=1).asin().rad2deg()) if len(chords) else 180.0


def is_same(first: Camera, second: Camera) -> bool:
    """Whether two cameras differ in no more than their size."""
    return degrees_apart(first, second) <= _SAME_DEGREES


@functools.lru_cache(maxsize=1024)
def _probed(camera: Camera) -> tuple[Tensor, Tensor]:
    shares = (torch.arange(_PROBES, dtype=torch.float64) + 0.5) / _PROBES
    pixels = torch.cartesian_prod(shares * camera.width, shares * camera.height)
    return camera.unproject_level(pixels)


def _without_tagged_pose(picture: Saved) -> Camera:
    """Each photograph keeps its own pose in its tags, so that is no part of the set's camera."""
    camera, (pitch, roll) = picture.camera, image_header(picture.path).coverage.pose
    if camera.grid and (camera.mount.pitch, abs(camera.mount.roll)) == (pitch, abs(roll)):
        return replace(camera, mount=replace(camera.mount, pitch=0.0, roll=0.0))
    return camera


def _without_strays(pictures: Sequence[Saved], cameras: list[Camera]) -> list[Camera]:
    """A guess for a few among many pictures of one size is a mistake, and gives way to theirs."""
    guesses: dict[tuple[int, int], Counter[Camera]] = defaultdict(Counter)
    is_guess = [x.camera.guessed and not x.frame.source.camera for x in pictures]
    for camera in compress(cameras, is_guess):
        guesses[camera.width, camera.height][camera] += 1
    usual: dict[Camera, Camera] = {}
    for counts in guesses.values():
        (commonest, _), *_ = counts.most_common()
        others = [camera for camera in counts if not _may_share(commonest, camera)]
        if sum(counts[camera] for camera in others) <= _STRAY_SHARE * counts.total():
            usual |= dict.fromkeys(others, commonest)
    return [usual.get(x, x) if guess else x for x, guess in zip(cameras, is_guess, strict=True)]


def _may_share(first: Camera, second: Camera) -> bool:
    if type(first) is not type(second) or first.mount.height != second.mount.height:
        return False
    try:
        first.for_image(second.width, second.height)
    except InputError:
        return False
    if first.guessed and second.guessed and not first.mount.height:  # most decide which way is up
        second = replace(second, mount=first.mount)
    is_exact = first.mount.height or (first.grid and not (first.guessed or second.guessed))
    return degrees_apart(first, second) <= (_SAME_DEGREES if is_exact else _ALIKE_DEGREES)


def _typical(cameras: list[Camera]) -> Camera:
    sample = Counter(evenly_spaced(cameras, _MOST_COMPARED))
    typical = min(sample, key=lambda x: sum(n * degrees_apart(x, y) for y, n in sample.items()))
    is_known = all(is_same(typical, each) and not each.guessed for each in set(cameras))
    return typical if is_known else replace(typical, guessed=True)
