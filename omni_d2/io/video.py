"""Reads and writes videos, a frame at a time."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from ..errors import InputError

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv")
_WITHOUT_LENGTH = (".mpg", ".mpeg")
_LEAST_READ = 0.9  # of its frames, since an edit list may hide a few
_WIDEST_OUTPUT = 4096
_USUAL_RATE = 30.0


@contextmanager
def _quiet() -> Iterator[None]:
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        yield
    finally:
        cv2.utils.logging.setLogLevel(level)


class Video:
    def __init__(self, path: Path) -> None:
        self.path, capture = path, self._open(path)
        self._frames_read, self._seconds_read = 0, 0.0
        self.length = max(0, int(capture.get(cv2.CAP_PROP_FRAME_COUNT)))
        self.rate = rate if 0 < (rate := capture.get(cv2.CAP_PROP_FPS)) <= 1000 else _USUAL_RATE

    @staticmethod
    def _open(path: Path) -> cv2.VideoCapture:
        if not str(path.resolve()).isprintable():  # such a name would crash OpenCV
            raise InputError(f"Cannot read the video {path!r}: rename it, in UTF-8")
        with _quiet():
            capture = cv2.VideoCapture(path.resolve(), cv2.CAP_FFMPEG)
        if not capture.isOpened():
            raise InputError(
                f"Cannot read the video {path}: it is damaged, or of an unknown format"
            )
        return capture

    def frames(self) -> Iterator[tuple[float, np.ndarray]]:
        """Each frame's time in seconds, and its BGR image."""
        capture = self._open(self.path)
        while (read := capture.read())[0]:
            self._frames_read += 1
            self._seconds_read = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            yield self._seconds_read, read[1]

    def check_read_whole(self) -> None:
        """By time as well as by frames, since many files only estimate their number of frames."""
        read = max(self._frames_read, self._seconds_read * self.rate + 1)
        expected = 0 if self.path.suffix.lower() in _WITHOUT_LENGTH else self.length
        if not self._frames_read or read < _LEAST_READ * expected - 2:
            raise InputError(
                f"The video {self.path} is damaged: {self._frames_read} of its {self.length} "
                "frames can be read."
            )


@contextmanager
def video_writer(path: Path, rate: float) -> Iterator[Callable[[np.ndarray], None]]:
    """Give a function that appends a BGR frame to the MP4 at `path`, of `rate` frames a second."""
    writer, size, count = cv2.VideoWriter(), (0, 0), 0

    def write(frame: np.ndarray) -> None:
        nonlocal size, count
        if not count:
            scale = min(1, _WIDEST_OUTPUT / max(frame.shape))
            width, height = (2 * math.ceil(side * scale / 2) for side in frame.shape[1::-1])
            size, codec = (width, height), cv2.VideoWriter.fourcc(*"mp4v")
            writer.open(path.resolve(), cv2.CAP_FFMPEG, codec, rate, size)
        writer.write(cv2.resize(frame, size, interpolation=cv2.INTER_AREA))
        count += 1

    try:
        yield write
        writer.release()
        if count:
            with _quiet():  # OpenCV reports no failed write
                if not cv2.VideoCapture(path.resolve(), cv2.CAP_FFMPEG).isOpened():
                    raise OSError(f"Cannot write {path}. Is the disk full?")
    finally:
        writer.release()
