"""Picks varied frames from any amount of footage, before a model sees any."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from ..conversion.outcome import Outcome
from ..data.records import evenly_spaced
from ..io.images import read_image
from ..io.listing import natural_key
from ..io.media import check_readable
from ..io.video import Video
from ..predict.inputs import Input
from ..threads import cores, prefetched

_CANDIDATES = 2400  # that are compared, unless the budget asks for more
_THUMBNAIL_SIDE = 64
_USUAL_BRIGHTNESS = 110
_CHANGED_LEVELS = 12  # of 255. Noise and compression change a thumbnail by less
_LEAST_CHANGES = 12  # values of a thumbnail, below which two frames are near-duplicates


@dataclass(frozen=True)
class Frame:
    """An image, or one frame of a video.

    Attributes:
        source: its file.
        index, seconds: its number and its time in a video, from 0.
    """

    source: Input
    index: int = 0
    seconds: float = 0.0

    @property
    def recording(self) -> Path:
        """Its video, or the folder of an image."""
        return self.source.path if self.source.is_video else self.source.path.parent

    @property
    def order(self) -> tuple:
        """Sorts frames by recording and time. Among images, 9.jpg comes before 10.jpg."""
        return natural_key(str(self.recording)), natural_key(self.source.path.name), self.index


_Candidate = tuple[Frame, np.ndarray]  # with its thumbnail


def open_video(source: Input) -> Video:
    """The video `source`, with the frames that prediction would search."""
    check_readable(source.path, with_rig=source.camera is not None)
    return Video(source.path, one_eye=not source.has_rig)


def choose_frames(
    inputs: Sequence[Input],
    count: int,
    outcome: Outcome,
    is_usable: Callable[[Input, int], bool] = lambda source, index: True,
) -> list[Frame]:
    """Up to `count` frames of the `inputs` that differ most, in order, and no near-duplicates.

    They are picked from evenly spaced candidates, of which each recording gets an equal share.
    So memory does not grow with the length of the footage.

    Args:
        outcome: takes the files that cannot be read.
        is_usable: says whether the frame of that index in an input may be picked.
    """
    most = max(_CANDIDATES, 2 * count)
    by_recording = defaultdict(list)
    for frame in sorted(map(Frame, inputs), key=lambda frame: frame.order):
        by_recording[frame.recording].append(frame.source)
    recordings = evenly_spaced(list(by_recording.values()), most)
    lengths = [_length(sources, outcome) for sources in recordings]
    share = _equal_share([most if length is None else length for length in lengths], most)

    def of_image(source: Input) -> _Candidate | None:
        with outcome.trying():
            check_readable(source.path, with_rig=source.camera is not None)
            return Frame(source), _thumbnail(read_image(source.path, shrink=4))
        return None

    def candidates() -> Iterator[_Candidate]:
        images = [x for sources in recordings for x in evenly_spaced(sources, share)]
        images = [source for source in images if not source.is_video]
        yield from filter(None, prefetched(of_image, _with_bar(images), min(4, cores())))
        for (source, *_), length in zip(recordings, lengths, strict=True):
            if source.is_video and length != 0:
                yield from _of_video(source, share, outcome)

    usable = [each for each in candidates() if is_usable(each[0].source, each[0].index)]
    picked = most_varied([thumbnail for _, thumbnail in usable], count)
    return sorted((usable[index][0] for index in picked), key=lambda frame: frame.order)


def most_varied(thumbnails: Sequence[np.ndarray], count: int) -> list[int]:
    """The indices of up to `count` of the `thumbnails`, each the least like those before it.

    It stops early once all others are near-duplicates of picked ones.
    """
    picked: list[int] = []
    # Minus the least difference so far, the index, and how many picked ones it was compared with.
    queue = [(-np.inf, index, 0) for index in range(len(thumbnails))]
    while queue and len(picked) < count:
        bound, index, compared = heapq.heappop(queue)
        if compared == len(picked):
            picked.append(index)
            continue
        least = min(-bound, difference(thumbnails[index], thumbnails[picked[compared]]))
        if least >= _LEAST_CHANGES:
            heapq.heappush(queue, (-least, index, compared + 1))
    return picked


def difference(first: np.ndarray, second: np.ndarray) -> int:
    """How many values of two uint8 thumbnails differ clearly. One small object counts so too."""
    return int(np.count_nonzero(cv2.absdiff(first, second) > _CHANGED_LEVELS))


def _thumbnail(image: np.ndarray) -> np.ndarray:
    """At one brightness, so that a change of exposure alone makes no new frame."""
    small = cv2.resize(image, (_THUMBNAIL_SIDE,) * 2, interpolation=cv2.INTER_AREA)
    return cv2.convertScaleAbs(small, alpha=_USUAL_BRIGHTNESS / max(float(small.mean()), 40))


def _of_video(source: Input, share: int, outcome: Outcome) -> list[_Candidate]:
    """The stride doubles as often as the video turns out longer than it says."""
    found: list[_Candidate] = []
    with outcome.trying():
        video = open_video(source)
        stride = max(1, round(video.length / share))
        with tqdm(None, source.path.name, video.length or None, leave=False, disable=None) as bar:
            frames = video.numbered_frames(lambda index: index % stride == 0)
            for index, (seconds, image) in frames:
                found.append((Frame(source, index, float(seconds)), _thumbnail(image)))
                bar.update(index + 1 - bar.n)
                if len(found) > 2 * share:
                    stride *= 2
                    found = [each for each in found if each[0].index % stride == 0]
        video.check_read_whole()
    return found


def _length(sources: list[Input], outcome: Outcome) -> int | None:
    """The frames of a recording: None if a video does not say, and 0 if it cannot be read."""
    if not sources[0].is_video:
        return len(sources)
    with outcome.trying():
        return open_video(sources[0]).length or None
    return 0


def _equal_share(lengths: list[int], total: int) -> int:
    """How many of `total` each recording may have, if the short ones leave theirs to the rest."""
    for done, length in enumerate(sorted(lengths)):
        share = total // (len(lengths) - done)
        if length > share:
            return max(1, share)
        total -= length
    return max([1, *lengths])


def _with_bar(images: list[Input]) -> tqdm:
    return tqdm(images, "Comparing", leave=False, disable=None if images else True)
