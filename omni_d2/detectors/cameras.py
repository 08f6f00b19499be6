"""Gives each image its camera: the stated one, the detector's, its tags', or a recognised one."""

import functools
import logging
import math
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from ..conventions import Coverage
from ..errors import InputError
from ..geometry import Camera, Mount, image_camera
from ..geometry.image_cameras import report_notes
from ..geometry.panoramas import WHOLE_SPHERE
from ..io.images import image_header, read_image
from ..io.media import is_video
from ..io.video import Video
from ..recognition import lenses, messages
from ..recognition.dual import fit_lenses, rig_of
from ..recognition.groups import Group, find_groups
from ..recognition.kinds import GLANCE_PIXELS, ONE_EYE, Finding, Glance, Kind, first_eye, shrunk
from ..views.rigs import SharedRig
from .detector import Detector, Picture
from .flat import FlatDetector
from .uprightness import FISHEYE_PITCHES, MIRROR_PITCHES, RIG_ROLLS, choose_upright

Size = tuple[int, int]
T = TypeVar("T")

_SAMPLES = 12  # of the images of one size in a folder, or of a video's frames
_PROBED_PIXELS = 2_000_000  # in the copies from which a lens's mount is found
_MOST_REMEMBERED = 16  # lenses of one size among images that come one by one
_ORDINARY_FOCAL_LENGTH = 20  # millimetres on 35 mm film, from which a lens is no fisheye

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class _Source:
    """An image, or a frame of a video."""

    image: Picture
    size: Size
    tagged: Coverage

    @classmethod
    def of(cls, image: Picture, tagged: Coverage | None = None) -> "_Source":
        if isinstance(image, np.ndarray):
            return cls(image, (image.shape[1], len(image)), tagged or Coverage())
        header = image_header(image)
        return cls(image, header.size, header.coverage)

    def pixels(self, most: int) -> np.ndarray:
        image = self.image
        if not isinstance(image, np.ndarray):
            image = read_image(image, shrink=math.sqrt(math.prod(self.size) / most))
        return shrunk(image, most)


class _Recognised(NamedTuple):
    """A camera's pictures, and its lens or rig. A panorama's or a photo's follows from its size."""

    group: Group
    lens: Callable[[], Camera | SharedRig]


class CameraFinder:
    """Finds the cameras of images for `detector`. Any thread may use it.

    A camera that nobody states is recognised. Files that `settle` was told of get one camera for
    all that are alike, whatever the order in which they come. Any other image is recognised by
    itself, or gets the lens of an earlier one that it fits.

    Args:
        detector: it may know the camera of its training, and it helps to tell which way is up.
    """

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        # A checkpoint that states no camera was trained on panoramas.
        self._expects_panoramas = not isinstance(detector, FlatDetector)
        self._places: dict[str, _Place] = {}
        self._seen: dict[Size, list[_Recognised]] = defaultdict(list)
        self._announced: set[Hashable] = set()
        self._lock = threading.RLock()

    def settle(self, files: Iterable[Path], together: bool = False) -> None:
        """Have the images and videos `files` recognised with their like. None is read yet.

        Args:
            together: whether all may be of one camera. By default, only the images of one folder
                may, or the frames of one video.
        """
        places: dict[Path | None, list[Path]] = defaultdict(list)
        for file in files:
            places[None if together else file if is_video(file) else file.parent].append(file)
        for members in places.values():
            self._places |= dict.fromkeys(map(str, members), _Place(sorted(members)))

    def locate(
        self,
        image: Picture,
        stated: Camera | SharedRig | None,
        tagged: Coverage | None = None,
        name: str = "The image",
    ) -> tuple[Picture, Camera]:
        """What is to be searched of `image`, and its camera at that size. Each camera is logged.

        That is `image` itself, one eye of a stereo pair, or the panorama stitched from a rig.

        Args:
            stated: what a user or a data set gave.
            tagged: what an array's file says of it. An image file's own tags are read here.
            name: what messages call an array. For a frame of a settled video, `str` of its path.

        Raises:
            InputError: if the image cannot be read, does not fit `stated`, or is unclear.
        """
        source = _Source.of(image, tagged)
        name, tagged = name if isinstance(image, np.ndarray) else str(image), source.tagged
        if isinstance(stated, SharedRig):
            panorama, camera = stated.stitch(_whole(image), tagged, name)
            how = f"stitched at {camera.width}x{camera.height} from {len(stated.cameras)} lenses"
            self._announce(f"The camera is {camera.summary}, {how}. Results are in its pixels.")
            return panorama, camera
        known = stated or self._detector.assumed_camera(source.size, name)
        if known is None and not _is_placed(tagged):
            return self._locate_recognised(source, name)

        camera = image_camera(known, source.size, tagged, name)
        origin = "as stated" if stated else "as in the model's training"
        origin, summary = origin if known else "by the file's tags", camera.summary
        if camera.grid and any(tagged.pose):  # each photograph has its own
            mount = known.mount if known else Mount()
            summary = replace(camera, mount=mount).summary
            origin += "" if mount.pitch or mount.roll else ", in its tagged pose"
        self._announce(f"The camera is {summary}, {origin}.")
        return image, camera

    def is_plain_panorama(self, file: Path) -> bool:
        """Whether a settled image or video with no stated camera is searched whole, as it is.

        Release 0.3.0 took every such file for that. It is false for one that cannot be read.
        """
        try:
            if is_video(file):
                video = Video(file)
                source = _Source.of(next(video.frames()).image, video.coverage)
            else:
                source = _Source.of(file)
            if self._detector.assumed_camera(source.size, "") or _is_placed(source.tagged):
                return True
            finding = self._recognise(source, str(file)).group.finding
        except InputError:
            return False
        return finding.kind in (Kind.SPHERE, Kind.STRIP) and finding.eyes == ONE_EYE

    def _locate_recognised(self, source: _Source, name: str) -> tuple[Picture, Camera]:
        group, lens = self._recognise(source, name)
        finding, image, size, tagged = group.finding, source.image, source.size, source.tagged
        if finding.kind is Kind.UNCLEAR:
            raise InputError(messages.question(finding, size, name))
        if finding.eyes != ONE_EYE:
            image = first_eye(_whole(image), finding.eyes)
            size = image.shape[1], len(image)
        report_notes(tagged.notes, name)
        camera: Camera | SharedRig
        if finding.circles:
            with self._lock:
                camera = lens()
        elif finding.kind is Kind.PHOTO:
            camera = lenses.pinhole(size, tagged.focal_length if _is_photo(tagged) else 0)
        else:
            camera = image_camera(
                None if finding.kind is Kind.STRIP else WHOLE_SPHERE, size, tagged
            )
        self._announce(messages.recognised(finding, camera))
        if isinstance(camera, SharedRig):
            image, panorama = camera.stitch(_whole(image))
            return image, replace(panorama, guessed=camera.cameras[0].camera.guessed)
        return image, camera

    def _recognise(self, source: _Source, name: str) -> _Recognised:
        place = self._places.get(name)
        with self._lock:
            known = place.cameras(source.size, self._cameras_in) if place else []
        if place and known and place.is_one_video:
            return known[0]
        glance = self._glance(source)
        if place and glance.finding.circles and not any(x.group.takes(glance) for x in known):
            with self._lock:
                known = [*known, *place.rare_lenses(source.size, self._lenses_outside(known))]
        with self._lock:
            if not place:
                known = self._seen[source.size]
            for each in known:
                if each.group.takes(glance):
                    return each
            own = self._recognised(Group(glance.finding, (0,), is_usual=True), [source])
            if not place and (glance.finding.circles or glance.finding.kind is Kind.STRIP):
                known[:] = [*known[1 - _MOST_REMEMBERED :], own]
            return own

    def _glance(self, source: _Source) -> Glance:
        pixels = source.pixels(GLANCE_PIXELS)
        return Glance(pixels, source.size, self._expects_panoramas, _is_photo(source.tagged))

    def _cameras_in(self, sources: Sequence[_Source]) -> list[_Recognised]:
        readable, glances = [], []
        for source in sources:
            with suppress(InputError):  # it is reported in its own turn
                glances.append(self._glance(source))
                readable.append(source)
        groups = find_groups(glances)
        if not groups and glances and isinstance(sources[0].image, np.ndarray):
            groups = [Group(glances[len(glances) // 2].finding, (0,), is_usual=False)]
        return [self._recognised(group, readable) for group in groups]

    def _lenses_outside(
        self, known: Sequence[_Recognised]
    ) -> Callable[[Sequence[_Source]], list[_Recognised]]:
        def is_rare(source: _Source) -> bool:
            with suppress(InputError):
                glance = self._glance(source)
                return bool(glance.finding.circles) and not any(
                    x.group.takes(glance) for x in known
                )
            return False

        def find(sources: Sequence[_Source]) -> list[_Recognised]:
            rare = self._cameras_in(_spread(list(filter(is_rare, sources)), 4 * _SAMPLES))
            return [each._replace(group=replace(each.group, is_usual=False)) for each in rare]

        return find

    def _recognised(self, group: Group, sources: Sequence[_Source]) -> _Recognised:
        members = [sources[index] for index in group.members] if group.finding.circles else []

        @functools.cache
        def lens() -> Camera | SharedRig:
            eyes, (width, height) = group.finding.eyes, members[0].size
            pictures = [
                first_eye(each.pixels(_PROBED_PIXELS), eyes) for each in _scattered(members)
            ]
            found = self._lens(group.finding, (width // eyes[0], height // eyes[1]), pictures)
            members.clear()
            return found

        return _Recognised(group, lens)

    def _lens(self, finding: Finding, size: Size, pictures: list[np.ndarray]) -> Camera | SharedRig:
        if finding.kind is Kind.DUAL_FISHEYE:
            front, back = fit_lenses(pictures, size, finding.circles)
            rigs = [rig_of(front, back, roll) for roll in RIG_ROLLS]
            pairs = [[each.camera for each in rig.cameras] for rig in rigs]
            return rigs[choose_upright(self._detector, pictures, pairs, [*RIG_ROLLS.values()])]
        if finding.kind is Kind.MIRROR:
            lens, pitches = lenses.mirror(size, finding.circles[0]), MIRROR_PITCHES
        else:
            fov = finding.fov or lenses.FISHEYE_FOV
            lens, pitches = lenses.fisheye(size, finding.circles[0], fov), FISHEYE_PITCHES
        mounted = [[replace(lens, mount=Mount(pitch=pitch))] for pitch in pitches]
        return mounted[choose_upright(self._detector, pictures, mounted, [*pitches.values()])][0]

    def _announce(self, message: str) -> None:
        with self._lock:
            if message not in self._announced:
                self._announced.add(message)
                logger.info(message)


class _Place:
    """The `files` of a folder or a video, whose cameras are found when they are first needed."""

    def __init__(self, files: list[Path]) -> None:
        self._files = files
        self.is_one_video = len(files) == 1 and is_video(files[0])
        self._cameras: dict[Size, list[_Recognised]] = {}
        self._rare: dict[Size, list[_Recognised]] = {}

    def cameras(
        self, size: Size, find: Callable[[Sequence[_Source]], list[_Recognised]]
    ) -> list[_Recognised]:
        """What `find` makes of a sample of the pictures of that `size`."""
        if size not in self._cameras:
            sources = self._sources.get(size, [])
            self._cameras[size] = find(_spread(sources, _SAMPLES))
            self._sources[size] = [x for x in sources if not isinstance(x.image, np.ndarray)]
        return self._cameras[size]

    def rare_lenses(
        self, size: Size, find: Callable[[Sequence[_Source]], list[_Recognised]]
    ) -> list[_Recognised]:
        """What `find` makes of all images of that `size`, once the sample has missed a lens."""
        if size not in self._rare:
            self._rare[size] = find(self._sources.get(size, []))
        return self._rare[size]

    @functools.cached_property
    def _sources(self) -> dict[Size, list[_Source]]:
        sources: list[_Source] = []
        videos = _spread([file for file in self._files if is_video(file)], _SAMPLES)
        for file in videos:
            with suppress(InputError):
                video = Video(file)
                for frame in video.sample(max(2, _SAMPLES // len(videos))):
                    source = _Source.of(frame, video.coverage)
                    sources.append(replace(source, image=source.pixels(_PROBED_PIXELS)))
        for file in self._files:
            with suppress(InputError):
                sources += [] if is_video(file) else [_Source.of(file)]
        by_size = defaultdict(list)
        for source in sources:
            if not _is_placed(source.tagged):
                by_size[source.size].append(source)
        return by_size


def _is_placed(tagged: Coverage) -> bool:
    """Whether tags say what the camera is, or that it is one that cannot be placed."""
    return tagged.is_tagged or tagged.is_cropped or bool(tagged.fault)


def _is_photo(tagged: Coverage) -> bool:
    return tagged.focal_length >= _ORDINARY_FOCAL_LENGTH


def _whole(image: Picture) -> np.ndarray:
    return image if isinstance(image, np.ndarray) else read_image(image)


def _spread(items: list[T], count: int) -> list[T]:
    """At most `count` of the `items`, evenly spaced."""
    count = min(count, len(items))
    return [items[(2 * index + 1) * len(items) // (2 * count)] for index in range(count)]


def _scattered(sources: list[_Source]) -> list[_Source]:
    """The same, in an order whose every beginning is spread over all of them."""
    order = np.argsort(np.argsort((0.5 + 0.618 * np.arange(len(sources))) % 1))
    return [sources[index] for index in order]
