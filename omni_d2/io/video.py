"""Reads videos a frame at a time, with their true times, and tells what is damaged."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from ..errors import InputError
from .image_headers import check_size
from .images import turn_image
from .video_tags import Boxes, read_boxes, read_layout

# FFmpeg's names. Of the formats that it knows, these hold their own frames: a playlist that is
# named like a video would have it open other files and hosts.
_WITH_LENGTH = ("mov", "matroska", "avi", "asf", "flv", "mxf")
_WITHOUT_LENGTH = (
    *("mpegts", "mpeg", "ogg", "gif", "dv", "dhav", "ivf", "rm"),
    *("mpegvideo", "h264", "hevc", "m4v", "mjpeg", "jpeg_pipe", "yuv4mpegpipe"),
)
_OPTIONS = {
    "format_whitelist": ",".join(_WITH_LENGTH + _WITHOUT_LENGTH),
    "protocol_whitelist": "file",
}
# Before version 19, PyAV refuses a file whose tags are not UTF-8, unless it is told otherwise.
_ANY_TEXT: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}
_NO_FRAMES = "it is damaged, and none of its frames can be read"
_USUAL_RATE, _HIGHEST_RATE = Fraction(30), 1000
_MISSING_SECONDS = 0.5  # by which a whole video may fall short of its stated length
_LONGEST_READ_THROUGH = 300  # frames of a video that is sampled without seeking
_UNKNOWN_STEP = 25  # frames between the samples of a video of unknown length
_MOST_OVERHEAD = 512  # bytes between two packets of a whole Matroska file


class Frame(NamedTuple):
    """One picture of a video.

    Attributes:
        seconds: when it is shown, from the video's start. It rises from frame to frame.
        image: [height, width, 3] uint8 BGR, turned upright.
    """

    seconds: Fraction
    image: np.ndarray


class Video:
    """The main video stream of a file.

    Args:
        path: the file.
        one_eye: whether to give only the left or upper half of a video that is tagged as stereo.

    Attributes:
        coverage: what its tags say of the camera of its frames.
        is_one_eye: whether its frames are halves of the stored ones.
        rate: its usual number of frames a second.
        tick: the unit of its timestamps, in seconds.
        length: about how many frames it has, or 0 if it does not say.

    Raises:
        InputError: if it has no frame that can be read.
    """

    def __init__(self, path: Path, one_eye: bool = True) -> None:
        self.path, self._count = path, 0
        with self._opened() as (container, stream):
            rate = stream.guessed_rate or stream.average_rate
            self.rate = rate if rate and 0 < rate <= _HIGHEST_RATE else _USUAL_RATE
            self.tick = stream.time_base or 1 / self.rate
            seconds = _stated_seconds(container, stream)
            self.length = max(0, round(seconds * self.rate))
            self._boxes = _boxes_of(path, container, stream)
            self._decoding = _Decoding(container, stream, 1 / self.rate)
            stream.thread_count = 1  # PyAV's default, threads by slice, can hang FFmpeg 7.1's VP9
            first = next(self._decoding.frames(), None)
            if first is None:
                raise OSError(_NO_FRAMES)
            side_data = _side_data(first)
            size = first.width, first.height
            self._eyes, coverage = read_layout(side_data, self._boxes, size, one_eye)
            if sum(map(_is_footage, container.streams.video)) > 1:
                note = "it has several video streams, and only the main one is read"
                coverage = coverage._replace(notes=(*coverage.notes, note))
        self.coverage, self.is_one_eye = coverage, self._eyes != (1, 1)

    def frames(self) -> Iterator[Frame]:
        """All frames that can be decoded, in order. Then `check_read_whole` tells of the rest."""
        return (frame for _, frame in self.numbered_frames(lambda index: True))

    def numbered_frames(self, is_wanted: Callable[[int], bool]) -> Iterator[tuple[int, Frame]]:
        """Those of `frames` whose index `is_wanted`, each with it. The others cost less time."""
        self._count, reformatter = 0, VideoReformatter()
        with self._opened() as (container, stream):
            stream.thread_type = "AUTO"
            self._decoding = _Decoding(container, stream, 1 / self.rate)
            clock = _Clock(container, stream, self.tick, 1 / self.rate)
            for index, frame in enumerate(self._decoding.frames()):
                self._count, seconds = index + 1, clock.time_of(frame)
                if not is_wanted(index):
                    continue
                image = self._shown(frame, reformatter)
                yield index, Frame(seconds, image)
            if not self._count:
                raise OSError(_NO_FRAMES)

    def sample(self, count: int) -> Iterator[np.ndarray]:
        """Up to `count` images as `frames` gives them, from all over the video.

        Those of a long video are key frames, so the time does not grow with its length. Of one that
        does not say how long it is, they are from its beginning.
        """
        if self.length <= _LONGEST_READ_THROUGH:
            step = math.ceil(self.length / count) or _UNKNOWN_STEP
            chosen = self.numbered_frames(lambda index: index % step == 0)
            yield from (frame.image for _, frame in islice(chosen, count))
            return
        reformatter = VideoReformatter()
        with self._opened() as (container, stream):
            stream.thread_count = 1
            for index in range(count):
                seconds = Fraction(2 * index + 1, 2 * count) * self.length / self.rate
                stamp = (stream.start_time or 0) + int(seconds / self.tick)
                with suppress(av.FFmpegError):  # then it reads on from where it is
                    container.seek(stamp, stream=stream)
                for frame in islice(_Decoding(container, stream, 1 / self.rate).frames(), 1):
                    yield self._shown(frame, reformatter)

    def _shown(self, frame: av.VideoFrame, reformatter: VideoReformatter) -> np.ndarray:
        columns, rows = frame.width // self._eyes[0], frame.height // self._eyes[1]
        check_size(columns, rows)
        eye = np.ascontiguousarray(_as_bgr(frame, reformatter)[:rows, :columns])
        return turn_image(eye, self.coverage.orientation)

    def check_read_whole(self) -> None:
        """Once `frames` has ended, raise an `InputError` if any were missing or damaged."""
        damage = self._decoding.damage or ("it is cut off" if self._boxes.is_cut_off else "")
        if damage:
            total = f" of its {self.length}" if self.length > self._count else ""
            raise InputError(
                f"The video {self.path} is damaged: {damage}. "
                f"{self._count}{total} frames could be read."
            )

    @contextmanager
    def _opened(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        file = str(self.path.absolute())
        # torchvision turns FFmpeg's log on. From a decoder's threads, it can deadlock Python.
        av.logging.set_level(None)
        try:
            # With `options` in place of these, PyAV crashes if a stream appears while it probes.
            with av.open(file, container_options=_OPTIONS, **_ANY_TEXT) as container:
                yield container, _main_stream(container)
        except (av.FFmpegError, OSError) as error:
            reason = error.strerror or error
            is_access = isinstance(error, FileNotFoundError | PermissionError)
            if isinstance(error, av.FFmpegError) and not is_access:
                reason = "it is damaged, or of an unknown format"
            raise InputError(f"Cannot read the video {self.path}: {reason}") from error


def _as_bgr(frame: av.VideoFrame, reformatter: VideoReformatter) -> np.ndarray:
    """An array of its own, which may be drawn on."""
    if frame.format.name == "bgr24":
        return frame.to_ndarray().copy()
    return reformatter.reformat(frame, format="bgr24").to_ndarray()


def _side_data(frame: av.VideoFrame) -> dict[str, bytes]:
    stored: Any = frame.side_data  # only by index does each version of PyAV give the entries
    entries = [stored[index] for index in range(len(stored))]
    return {each.type.name: bytes(each) for each in entries}


def _is_footage(stream: av.VideoStream) -> bool:
    return not stream.disposition & av.stream.Disposition.attached_pic


def _main_stream(container: InputContainer) -> av.VideoStream:
    streams = list(filter(_is_footage, container.streams.video))
    if not streams:
        raise OSError("it has no video stream")
    decodable = [stream for stream in streams if stream.codec_context is not None]
    if not decodable:
        raise OSError("it is damaged, or its codec is unknown")
    return max(decodable, key=lambda each: each.codec_context.width * each.codec_context.height)


def _format_of(container: InputContainer) -> str:
    return container.format.name.partition(",")[0]


def _stated_seconds(container: InputContainer, stream: av.VideoStream) -> float:
    """How long the video says it is, or else its file, whose sound may be longer. 0 if unknown."""
    # FFmpeg cuts an AVI's duration down to what the file's size can hold.
    ticks = stream.frames if _format_of(container) == "avi" else stream.duration
    return float((ticks or 0) * (stream.time_base or 0)) or (container.duration or 0) / av.time_base


def _boxes_of(path: Path, container: InputContainer, stream: av.VideoStream) -> Boxes:
    if _format_of(container) == "mov":
        return read_boxes(path)
    tags = {key.lower(): value for key, value in (container.metadata | stream.metadata).items()}
    xml = tags.get("spherical-video") or tags.get("spherical_video", "")
    return Boxes(xml.encode(errors="replace"))


class _Decoding:
    """Goes on past what is damaged, and keeps the first sign of that in `damage`."""

    def __init__(self, container: InputContainer, stream: av.VideoStream, period: Fraction) -> None:
        self._container, self._stream, self._period = container, stream, float(period)
        self._format = _format_of(container)
        self._start = (container.start_time or 0) / av.time_base
        self._end = self._newest = self._start  # of any stream's packets, and of the video's
        self._payload, self._overhead, self._has_skipped = 0, -1, False
        # A broadcast or a surveillance recording may begin anywhere, with frames that need others.
        self._has_begun = self._format in _WITH_LENGTH
        self.damage = ""

    def frames(self) -> Iterator[av.VideoFrame]:
        for packet in self._packets():
            try:
                frames = self._stream.codec_context.decode(packet)
            except av.FFmpegError:
                self._report("frames cannot be decoded")
                continue
            if any(frame.is_corrupt for frame in frames):
                self._report("frames are decoded with errors")
            yield from frames

    def _packets(self) -> Iterator[av.Packet | None]:
        """The video's, and then None, which drains the decoder."""
        try:
            for packet in self._container.demux():
                if not packet.size:
                    continue
                self._follow(packet)
                if packet.stream_index != self._stream.index:
                    continue
                self._has_begun |= packet.is_keyframe
                if packet.is_corrupt:
                    self._report("data is missing")
                # A decoder with several threads loses its last frames over one that is cut off.
                if not (packet.is_corrupt and self._format in _WITH_LENGTH):
                    yield packet
        except (av.FFmpegError, IndexError):  # the latter for a stream that appears midway
            self._report("the file cannot be read on")
        self._check_length()
        yield None

    def _follow(self, packet: av.Packet) -> None:
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is None or not packet.time_base:
            return
        time, duration = (float(x * packet.time_base) for x in (stamp, packet.duration or 0))
        self._end = max(self._end, time + duration)
        if self._format == "matroska" and packet.pos is not None:
            # Its reader steps over damage without an error. Bytes and time then jump together.
            overhead = packet.pos - self._payload
            self._has_skipped |= 0 <= self._overhead < overhead - _MOST_OVERHEAD
            self._payload += packet.size
            self._overhead = max(self._overhead, overhead)
        if packet.stream_index == self._stream.index:
            if self._has_skipped and time - self._newest > 1.5 * self._period:
                self._report("frames are missing")
            self._newest, self._has_skipped = max(self._newest, time), False

    def _check_length(self) -> None:
        stated = _stated_seconds(self._container, self._stream)
        slack = max(_MISSING_SECONDS, 2 * self._period)
        if self._format in _WITH_LENGTH and self._end < stated - slack:
            self._report("frames are missing")

    def _report(self, damage: str) -> None:
        if self._has_begun and not self.damage:
            self.damage = f"{damage} from {max(0, self._newest - self._start):.1f} s"


class _Clock:
    """Gives frames rising times from 0, also where timestamps are missing or start again."""

    def __init__(
        self, container: InputContainer, stream: av.VideoStream, tick: Fraction, period: Fraction
    ) -> None:
        self._tick, self._period = tick, period
        self._in_decoding_order = _format_of(container) == "avi"  # which stores no other
        is_known = stream.start_time is not None and not self._in_decoding_order
        self._origin = (stream.start_time or 0) * tick if is_known else None
        self._last: Fraction | None = None

    def time_of(self, frame: av.VideoFrame) -> Fraction:
        stamp = frame.dts if self._in_decoding_order else frame.pts
        expected = Fraction(0) if self._last is None else self._last + self._period
        time = expected
        if stamp is not None:
            if self._origin is None:
                self._origin = stamp * self._tick - expected
            time = stamp * self._tick - self._origin
            if time < expected - 1:  # two recordings were joined
                self._origin += time - expected
            if time < 0 or (self._last is not None and time <= self._last):
                time = expected
        self._last = time
        return time
