"""Recognises each camera once, and tells of every picture which camera it is of."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..geometry import Camera
from ..io.media import is_video
from ..views.rigs import SharedRig
from .glance import Glance
from .groups import Group, find_groups
from .kinds import Kind, unclear
from .measures import MEASURED_PIXELS, Measures
from .sources import SAMPLES, Size, Source, sources_by_size, spread

_MOST_REMEMBERED = 16  # cameras of one size, among images that come one by one
_RARE_SAMPLES = 4 * SAMPLES  # of the images with a lens that the first sample missed


@dataclass
class Recognised:
    """One camera.

    Attributes:
        group: what its pictures are.
        examples: some of them, if it has circles, until its `lens` is fitted to them.
        lens: its lens or its rig, once that is fitted.
    """

    group: Group
    examples: list[Source]
    lens: Camera | SharedRig | None = None


@dataclass
class _Place:
    """Files that may share cameras. All else is filled in when it is first needed, by size."""

    files: list[Path]
    sources: dict[Size, list[Source]] | None = None
    sampled: dict[Size, list[Recognised]] = field(default_factory=dict)
    rare: dict[Size, list[Recognised]] = field(default_factory=dict)

    @property
    def is_one_video(self) -> bool:
        return len(self.files) == 1 and is_video(self.files[0])


class Recogniser:
    """Any thread may use it.

    The answer for a settled file depends only on the files of its place, and not on which of them
    were asked about before. Any other picture is judged by itself, or joins an earlier one.

    Args:
        expects_panoramas: whether only clear evidence is to make a picture anything else.
    """

    def __init__(self, expects_panoramas: bool) -> None:
        self._expects_panoramas = expects_panoramas
        self._places: dict[str, _Place] = {}
        self._earlier: dict[Size, list[Recognised]] = {}
        self._lock = threading.Lock()

    def settle(self, files: Iterable[Path], together: bool) -> None:
        """Make a place of each folder's images and each video, or of all `files` `together`."""
        places: dict[Path | None, list[Path]] = defaultdict(list)
        for file in files:
            own_place = file if is_video(file) else file.parent
            places[None if together else own_place].append(file)
        for members in places.values():
            self._places |= dict.fromkeys(map(str, members), _Place(sorted(members)))

    def __call__(self, source: Source, name: str) -> Recognised:
        """The camera of `source`, which is the file `name` or a frame of it."""
        place = self._places.get(name)
        if place is None:
            return self._by_earlier_ones(self._glance(source), source)
        known = self._sampled(place, source.size)
        if known and place.is_one_video:
            return known[0]
        glance = self._glance(source)
        camera = _taking(glance, known)
        if camera is None and isinstance(source.image, np.ndarray):
            return self._by_earlier_ones(glance, source)
        if camera is None and glance.finding.circles:
            camera = _taking(glance, self._rare(place, source.size))
        camera = camera or _alone(glance, source)
        if camera.group.finding.kind is Kind.PHOTO and _are_strips(known):
            doubt = unclear("it lies among 360-degree strips, but its sides do not meet")
            return Recognised(Group(doubt, (), is_usual=False), [])
        return camera

    def _by_earlier_ones(self, glance: Glance, source: Source) -> Recognised:
        """Only what some pictures of a camera fail to show is remembered: a lens, or a seam."""
        is_remembered = glance.finding.circles or glance.finding.kind is Kind.STRIP
        with self._lock:
            earlier = self._earlier.get(source.size, [])
            camera = _taking(glance, earlier)
            if camera is None:
                camera = _alone(glance, source)
                if is_remembered:
                    self._earlier[source.size] = [*earlier[1 - _MOST_REMEMBERED :], camera]
            return camera

    def _sampled(self, place: _Place, size: Size) -> list[Recognised]:
        with self._lock:
            if place.sources is None:
                place.sources = sources_by_size(place.files)
            if size not in place.sampled:
                sources = place.sources.get(size, [])
                sample = list(self._glances(spread(sources, SAMPLES)))
                place.sampled[size] = _cameras_in(sample)
                if place.is_one_video and sample and not place.sampled[size]:
                    glance, source = min(sample, key=lambda each: each[0].is_blank)
                    place.sampled[size] = [_alone(glance, source)]
                # Frames of videos are let go, since they hold their pixels.
                place.sources[size] = [x for x in sources if not isinstance(x.image, np.ndarray)]
            return place.sampled[size]

    def _rare(self, place: _Place, size: Size) -> list[Recognised]:
        """The lenses that the sample missed. Only then are all images of that size looked at."""
        with self._lock:
            if size not in place.rare:
                missed = [
                    source
                    for glance, source in self._glances((place.sources or {}).get(size, []))
                    if glance.finding.circles and not _taking(glance, place.sampled[size])
                ]
                place.rare[size] = _cameras_in(list(self._glances(spread(missed, _RARE_SAMPLES))))
            return place.rare[size]

    def _glances(self, sources: Iterable[Source]) -> Iterator[tuple[Glance, Source]]:
        for source in sources:
            with suppress(InputError):  # it is reported in its own turn
                yield self._glance(source), source

    def _glance(self, source: Source) -> Glance:
        pixels, is_photographed = source.pixels(MEASURED_PIXELS), bool(source.focal_length)
        return Glance(Measures(pixels, source.size, self._expects_panoramas, is_photographed))


def _taking(glance: Glance, cameras: Sequence[Recognised]) -> Recognised | None:
    return next((each for each in cameras if each.group.takes(glance)), None)


def _are_strips(cameras: Sequence[Recognised]) -> bool:
    return any(each.group.is_usual and each.group.finding.kind is Kind.STRIP for each in cameras)


def _alone(glance: Glance, source: Source) -> Recognised:
    examples = [source] if glance.finding.circles else []
    return Recognised(Group(glance.finding, (0,), is_usual=True), examples)


def _cameras_in(sample: Sequence[tuple[Glance, Source]]) -> list[Recognised]:
    groups = find_groups([glance for glance, _ in sample])
    return [
        Recognised(group, [sample[index][1] for index in group.members if group.finding.circles])
        for group in groups
    ]
