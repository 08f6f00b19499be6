"""The pictures that a camera is recognised from: image files, arrays and frames of videos."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeVar

import numpy as np

from ..conventions import Coverage
from ..errors import InputError
from ..io.images import image_header, read_image
from ..io.media import is_video
from ..io.video import Video
from .measures import shrunk

Size = tuple[int, int]
T = TypeVar("T")

SAMPLES = 12  # of the images of one size in a folder, or of a video's frames
KEPT_PIXELS = 2_000_000  # in the copies that a lens is fitted to
_ORDINARY_FOCAL_LENGTH = 20  # millimetres on 35 mm film, from which a lens is no fisheye


@dataclass(frozen=True, eq=False)
class Source:
    """An image, or a frame of a video.

    Attributes:
        image: its file, or [height, width, 3] uint8 BGR pixels at any scale.
        size: its width and height at full size, as it is shown.
        tagged: what its file says of its camera.
    """

    image: Path | str | np.ndarray
    size: Size
    tagged: Coverage

    @classmethod
    def of(cls, image: Path | str | np.ndarray, tagged: Coverage | None = None) -> Self:
        """A file `image` with its own tags, or an array with those that are `tagged`."""
        if isinstance(image, np.ndarray):
            return cls(image, (image.shape[1], len(image)), tagged or Coverage())
        header = image_header(image)
        return cls(image, header.size, header.coverage)

    @property
    def is_placed(self) -> bool:
        """Whether its tags say what its camera is, or that it is one that cannot be placed."""
        return self.tagged.is_tagged or self.tagged.is_cropped or bool(self.tagged.fault)

    @property
    def focal_length(self) -> float:
        """In millimetres on 35 mm film, if its tags give that of an ordinary lens. Else 0."""
        focal_length = self.tagged.focal_length
        return focal_length if focal_length >= _ORDINARY_FOCAL_LENGTH else 0.0

    def pixels(self, fewest: float = math.inf) -> np.ndarray:
        """Its BGR pixels. A JPEG is decoded smaller, as long as it keeps the `fewest` of them."""
        if isinstance(self.image, np.ndarray):
            return self.image
        return read_image(self.image, shrink=math.sqrt(math.prod(self.size) / fewest))


def sources_by_size(files: Sequence[Path]) -> dict[Size, list[Source]]:
    """The images among `files`, and a few frames of the videos, that their tags do not place.

    A file that cannot be read is left out. It is reported when its turn comes to be searched.
    """
    sources: list[Source] = []
    videos = spread([file for file in files if is_video(file)], SAMPLES)
    for file in videos:
        with suppress(InputError):
            video = Video(file)
            for frame in video.sample(max(2, SAMPLES // len(videos))):
                source = Source.of(frame, video.coverage)
                if source.is_placed:
                    break
                sources.append(replace(source, image=shrunk(frame, KEPT_PIXELS)))
    for file in files:
        if not is_video(file):
            with suppress(InputError):
                sources.append(Source.of(file))
    by_size = defaultdict(list)
    for source in sources:
        if not source.is_placed:
            by_size[source.size].append(source)
    return by_size


def spread(items: Sequence[T], count: int) -> list[T]:
    """At most `count` of the `items`, evenly spaced."""
    count = min(count, len(items))
    return [items[(2 * index + 1) * len(items) // (2 * count)] for index in range(count)]
