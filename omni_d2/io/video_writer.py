"""Writes H.264 in MP4, as browsers play it, with each frame at its own time."""

import math
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
import cv2
import numpy as np

from .video import Video

_LONGEST_SIDE = 16_384  # x264's limit
_LEAST_TICKS, _USUAL_TICKS, _MOST_TICKS = 10_000, 90_000, 200_000  # a second
_LONGEST_STEP = 2**30  # ticks from one frame to the next, of which MP4 holds no more
# With B-frames, a video of uneven timing would state a wrong duration.
_ENCODER_OPTIONS = {"preset": "ultrafast", "crf": "21", "bf": "0", "g": "120"}
# OpenCV converts by BT.601, and a player that is not told takes large videos for BT.709.
_COLOURS = {"colorspace": "smpte170m", "color_range": "tv"}


class VideoWriter:
    """An MP4 file without sound. Use it in a `with` block. Without a frame, no file is made.

    Frames get the size of the first, made even.

    Args:
        path: the file.
        source: the video whose timing it keeps.
        longest_side: in pixels. Larger frames are scaled down.
    """

    def __init__(self, path: Path, source: Video, longest_side: int = _LONGEST_SIDE) -> None:
        self._path, self._rate, self._longest_side = path, source.rate, longest_side
        ticks = source.tick.denominator * math.ceil(_LEAST_TICKS / source.tick.denominator)
        self._tick = Fraction(1, ticks if ticks <= _MOST_TICKS else _USUAL_TICKS)
        self._stream: av.VideoStream | None = None
        self._last_stamp = -1

    def __enter__(self) -> Self:
        file = str(self._path.absolute())
        self._container = av.open(file, "w", "mp4", container_options={"movflags": "+faststart"})
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        with self._container:
            if self._stream is not None and error_type is None:
                self._encode(self._stream, None)

    def write(self, seconds: Fraction, image: np.ndarray) -> None:
        """Append a [height, width, 3] uint8 BGR `image`, to be shown at that time."""
        stream = self._stream = self._stream or self._new_stream(image)
        if image.shape[:2] != (stream.height, stream.width):
            image = cv2.resize(image, (stream.width, stream.height), interpolation=cv2.INTER_AREA)
        planes = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420).view(np.uint8)
        frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
        self._last_stamp += self._ticks(seconds - self._last_stamp * self._tick)
        frame.pts, frame.time_base = self._last_stamp, self._tick
        self._encode(stream, frame)

    def _ticks(self, step: Fraction) -> int:
        return min(max(round(step / self._tick), 1), _LONGEST_STEP)

    def _new_stream(self, image: np.ndarray) -> av.VideoStream:
        scale = min(1, self._longest_side / max(image.shape[:2]))
        stream = self._container.add_stream("libx264", self._rate, _ENCODER_OPTIONS | _COLOURS)
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = (2 * math.ceil(n * scale / 2) for n in image.shape[1::-1])
        stream.pix_fmt, stream.thread_type = "yuv420p", "FRAME"
        stream.time_base = stream.codec_context.time_base = self._tick
        return stream

    def _encode(self, stream: av.VideoStream, frame: av.VideoFrame | None) -> None:
        for packet in stream.encode(frame):
            packet.duration = self._ticks(1 / self._rate)  # only the last one's is kept
            self._container.mux(packet)
