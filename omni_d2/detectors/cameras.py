"""Gives each image its camera: the stated one, the detector's, its tags', or a recognised one."""

import logging
import threading
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..conventions import Coverage
from ..errors import InputError
from ..geometry import Camera, Mount, image_camera
from ..geometry.image_cameras import report_notes
from ..geometry.panoramas import WHOLE_SPHERE
from ..io.media import check_readable, is_video
from ..io.video import Video
from ..recognition import messages
from ..recognition.kinds import ONE_EYE, Kind, first_eye
from ..recognition.lenses import pinhole
from ..recognition.measures import shrunk
from ..recognition.recogniser import Recognised, Recogniser
from ..recognition.sources import KEPT_PIXELS, Size, Source
from ..views.rigs import SharedRig
from .detector import Detector, Picture
from .flat import FlatDetector
from .uprightness import upright_lens

logger = logging.getLogger(__name__)


class CameraFinder:
    """Finds the cameras of images for `detector`. Any thread may use it.

    A camera that nobody states is recognised. Files that `settle` was told of get one camera for
    all that are alike, whatever the order in which they come. Any other image is recognised by
    itself, or gets the lens of an earlier one that it fits.

    Args:
        detector: it may know the camera of its training, and it helps to tell which way is up.
        advises: whether the log says what a guessed lens leaves out, and how to get that.
        expects_panoramas: whether only clear evidence is to make an image anything else. By
            default that holds for a checkpoint, which was trained on panoramas if it has no camera.
    """

    def __init__(
        self, detector: Detector | None, advises: bool = True, expects_panoramas: bool | None = None
    ) -> None:
        self._detector, self._advises = detector, advises
        if expects_panoramas is None:
            expects_panoramas = not isinstance(detector, FlatDetector)
        self._recognise = Recogniser(expects_panoramas)
        self._announced: set[str] = set()
        self._lock = threading.Lock()

    def settle(self, files: Iterable[Path], together: bool = False) -> None:
        """Have the images and videos `files` recognised with their like. None is read yet.

        Args:
            together: whether all may be of one camera. By default, only the images of one folder
                may, or the frames of one video.
        """
        self._recognise.settle(files, together)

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
        source = Source.of(image, tagged)
        tagged = source.tagged
        if not isinstance(image, np.ndarray):
            name = str(image)
        if isinstance(stated, SharedRig):
            panorama, camera = stated.stitch(source.pixels(), tagged, name)
            how = f"stitched at {camera.width}x{camera.height} from {len(stated.cameras)} lenses"
            self._announce(f"The camera is {camera.summary}, {how}. Results are in its pixels.")
            return panorama, camera
        known = stated or self._assumed(source.size, name)
        if known is None and not source.is_placed:
            return self._locate_recognised(source, name)

        camera = image_camera(known, source.size, tagged, name)
        origin = "as stated" if stated else "as in the model's training"
        if known is None:
            origin = "by the file's tags"
        summary = camera.summary
        if camera.grid and any(tagged.pose):  # each photograph has its own
            mount = known.mount if known else Mount()
            summary = replace(camera, mount=mount).summary
            origin += "" if mount.pitch or mount.roll else ", in its tagged pose"
        self._announce(f"The camera is {summary}, {origin}.")
        return image, camera

    def recognised_in(self, file: Path) -> Recognised | None:
        """What was recognised in a settled image or video, or None if nothing had to be."""
        if is_video(file):
            video = Video(file)
            source = Source.of(next(video.frames()).image, video.coverage)
        else:
            source = Source.of(file)
        if self._assumed(source.size, str(file)) or source.is_placed:
            return None
        return self._recognise(source, str(file))

    def is_plain_panorama(self, file: Path) -> bool:
        """Whether a settled image or video with no stated camera is searched whole, as it is.

        Release 0.3.0 took every such file for that. It is false for one that cannot be read.
        """
        try:
            recognised = self.recognised_in(file)
        except InputError:
            return False
        if recognised is None:
            return True
        finding = recognised.group.finding
        return finding.kind in (Kind.SPHERE, Kind.STRIP) and finding.eyes == ONE_EYE

    def _assumed(self, size: Size, name: str) -> Camera | None:
        return self._detector.assumed_camera(size, name) if self._detector else None

    def _locate_recognised(self, source: Source, name: str) -> tuple[Picture, Camera]:
        recognised = self._recognise(source, name)
        finding, image, size = recognised.group.finding, source.image, source.size
        check_readable(Path(name), with_rig=finding.kind is Kind.DUAL_FISHEYE)
        if finding.kind is Kind.UNCLEAR:
            raise InputError(messages.question(finding, size, name))
        if finding.eyes != ONE_EYE:
            image = first_eye(source.pixels(), finding.eyes)
            size = image.shape[1], len(image)
        report_notes(source.tagged.notes, name)
        if finding.circles:
            camera = self._lens_of(recognised, size)
        elif finding.kind is Kind.PHOTO:
            camera = pinhole(size, source.focal_length)
        else:
            sphere = WHOLE_SPHERE if finding.kind is Kind.SPHERE else None
            camera = image_camera(sphere, size, source.tagged, name)
        self._announce(messages.recognised(finding, camera, self._advises))
        if isinstance(camera, SharedRig):
            image, panorama = camera.stitch(source.pixels())
            return image, replace(panorama, guessed=camera.cameras[0].camera.guessed)
        return image, camera

    def _lens_of(self, recognised: Recognised, size: Size) -> Camera | SharedRig:
        with self._lock:
            if recognised.lens is None:
                finding = recognised.group.finding
                copies = (shrunk(x.pixels(KEPT_PIXELS), KEPT_PIXELS) for x in recognised.examples)
                pictures = [first_eye(each, finding.eyes) for each in copies]
                recognised.lens = upright_lens(self._detector, finding, size, pictures)
                recognised.examples.clear()
            return recognised.lens

    def _announce(self, message: str) -> None:
        with self._lock:
            if message not in self._announced:
                self._announced.add(message)
                logger.info(message)
