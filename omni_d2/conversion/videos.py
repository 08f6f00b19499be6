"""Makes new videos from the frames of others, which are read in step."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from fractions import Fraction
from itertools import zip_longest
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..conventions import Coverage
from ..errors import InputError
from ..io.video import Frame, Video
from ..io.video_writer import VideoWriter
from ..threads import cores, prefetched

_MOST_THREADS = 4  # that render one video's frames

Render = Callable[[list[np.ndarray], list[Coverage]], list[np.ndarray]]


def write_videos(files: Sequence[Path], paths: Sequence[Path], render: Render) -> None:
    """Write videos that keep the timing of the first of `files`.

    Args:
        files: a video for each camera. Lenses that share an image have the same.
        paths: where the results go. Their folders are made.
        render: gives a BGR picture for each of `paths`, from a frame and the tags of each file.

    Raises:
        InputError: if one is damaged. The frames that decode are written all the same.
    """
    one_eye = len(set(files)) == len(files)
    videos = {file: Video(file, one_eye) for file in dict.fromkeys(files)}
    first, tags = videos[files[0]], [videos[file].coverage for file in files]

    def timed(frames: dict[Path, Frame]) -> tuple[Fraction, list[np.ndarray]]:
        return frames[first.path].seconds, render([frames[file].image for file in files], tags)

    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
    counts = dict.fromkeys(videos, 0)
    rendered = prefetched(timed, _in_step(videos, counts), min(_MOST_THREADS, cores()))
    with ExitStack() as stack:
        writers = [stack.enter_context(VideoWriter(path, first)) for path in paths]
        for seconds, pictures in tqdm(rendered, first.path.name, first.length, disable=None):
            for writer, picture in zip(writers, pictures, strict=True):
                writer.write(seconds, picture)
    for video in videos.values():
        video.check_read_whole()
    if len(set(counts.values())) > 1:
        lengths = ", ".join(f"{file} has {count}" for file, count in counts.items())
        raise InputError(f"Only {min(counts.values())} frames are stitched: {lengths}")


def _in_step(videos: Mapping[Path, Video], counts: dict[Path, int]) -> Iterator[dict[Path, Frame]]:
    """A frame of each video at a time, while all have one. `counts` gets how many each has."""
    for frames in zip_longest(*(video.frames() for video in videos.values())):
        present = {file: frame for file, frame in zip(videos, frames, strict=True) if frame}
        for file in present:
            counts[file] += 1
        if len(present) == len(videos):
            yield present
