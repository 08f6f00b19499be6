"""Shows any camera's image, in upright views, to a network that knows only ordinary photos."""

import functools
import math
import threading
from dataclasses import dataclass, replace
from itertools import islice

import cv2
import numpy as np

from ..detections import Detections
from ..geometry import Camera, PanoramaPart
from .field import takes_photos
from .layout import Size, choose_views, fitted_size, photo_views
from .merging import merge
from .reprojection import Reprojection
from .viewer import Network, Shot, View, Viewer

_PHOTO_DEGREES = 20.0  # the longer side of the panorama that stands for a photo
_SPARE_DETAIL = 1.25  # an image is kept so much finer than its closest view
_MAKING_MAPS = threading.Lock()


@dataclass(frozen=True)
class UprightViewer(Viewer):
    """Searches the views of `choose_views`, and merges what they show.

    Attributes:
        input_size: the (width, height) of the largest picture that the network takes.
        detail: 2 looks for objects half as large as 1 does. With 0, the image is one flat view.
        batch_size: how many views the network gets at once.
    """

    input_size: Size
    detail: float = 1.0
    batch_size: int = 1

    def view_camera(self, camera: Camera) -> Camera:
        """`camera`, at no larger a size than its views need."""
        return self._plan(camera).source

    def resample(self, image: np.ndarray, camera: Camera, view: Camera) -> np.ndarray:
        method = cv2.INTER_AREA if view.width < image.shape[1] else cv2.INTER_LINEAR
        return cv2.resize(image, (view.width, view.height), interpolation=method)

    def carry_in(self, objects: Detections) -> Detections:
        return objects.stretched_to(self.view_camera(objects.camera))

    def carry_back(self, found: Detections, camera: Camera) -> Detections:
        """Spherical boxes stay only where what is upright is not so in the image."""
        is_level = not (camera.mount.pitch or camera.mount.roll)
        if self._plan(camera).is_photo or (camera.grid and is_level):
            found = replace(found, spherical=None)
        return found.stretched_to(camera)[found.scores.argsort(descending=True, stable=True)]

    def search(self, shot: Shot, network: Network) -> Detections:
        view = shot.view
        if not self.detail:
            return network([view])[0]
        plan = self._plan(shot.camera)
        with _MAKING_MAPS:
            maps = plan.maps
        found, pictures = [], (View(each.image(view.image), each.target) for each in maps)
        while batch := list(islice(pictures, self.batch_size)):
            found += network(batch)
        return merge(found, maps[0].source)

    def _plan(self, camera: Camera) -> "_Plan":
        with _MAKING_MAPS:
            return _plan(camera, self.input_size, self.detail)


@dataclass(frozen=True)
class _Plan:
    """How an image is searched.

    Attributes:
        source: its camera, at the size to which it is scaled.
        views: what is cut from that. Empty if the network gets it whole.
        is_photo: whether its camera `takes_photos`.
    """

    source: Camera
    views: list[PanoramaPart]
    is_photo: bool

    @functools.cached_property
    def maps(self) -> list[Reprojection]:
        return [Reprojection(self.source, view) for view in self.views]


@functools.lru_cache(maxsize=8)
def _plan(camera: Camera, input_size: Size, detail: float) -> _Plan:
    is_photo = takes_photos(camera)
    if not detail:
        return _Plan(camera.resized(*fitted_size(camera, input_size)), [], is_photo)
    if is_photo:
        camera = _standing_for_photo(camera)
        views = photo_views(camera, input_size, detail)
    else:
        views = choose_views(camera, input_size, detail)
    finest = max(view.height / (view.latitude[1] - view.latitude[0]) for view in views)
    zoom = min(1.0, _SPARE_DETAIL * finest * 360 / camera.panorama_width)
    source = camera.resized(math.ceil(camera.width * zoom), math.ceil(camera.height * zoom))
    return _Plan(source, views, is_photo)


def _standing_for_photo(camera: Camera) -> PanoramaPart:
    """A panorama of the same pixels, whose views are plain crops."""
    x, y = (
        _PHOTO_DEGREES / 2 * side / max(camera.width, camera.height)
        for side in (camera.width, camera.height)
    )
    return PanoramaPart(camera.width, camera.height, (-y, y), (-x, x))
