"""Shows any camera's image, in upright views, to a network that knows only ordinary photos."""

import functools
import threading
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..detections import Detections
from ..geometry import Camera
from .layout import choose_views
from .merging import merge
from .reprojection import Reprojection
from .viewer import Network, View, Viewer

_MAKING_MAPS = threading.Lock()


@dataclass(frozen=True)
class UprightViewer(Viewer):
    """Searches the views of `choose_views`, and merges what they show.

    Attributes:
        input_size: the (width, height) of the largest picture that the network takes.
        detail: 2 looks for objects half as large as 1 does. With 0, the image is one view.
        batch_size: how many views the network gets at once.
    """

    input_size: tuple[int, int]
    detail: float = 1.0
    batch_size: int = 1

    def view_camera(self, camera: Camera) -> Camera:
        return camera

    def resample(self, image: np.ndarray, camera: Camera, view: Camera) -> np.ndarray:
        return image

    def carry_in(self, objects: Detections) -> Detections:
        return objects

    def carry_back(self, found: Detections, camera: Camera) -> Detections:
        return found

    def search(self, view: View, network: Network) -> Detections:
        camera = view.camera
        if not self.detail:
            scale = min(
                max(self.input_size) / max(camera.width, camera.height),
                min(self.input_size) / min(camera.width, camera.height),
            )
            size = round(camera.width * scale), round(camera.height * scale)
            return network([View(cv2.resize(view.image, size), camera.resized(*size))])[
                0
            ].stretched_to(camera)
        with _MAKING_MAPS:
            maps = _maps(camera, self.input_size, self.detail)
        found = merge(network([View(each.image(view.image), each.target) for each in maps]), camera)
        is_level = not (camera.mount.pitch or camera.mount.roll)
        return replace(found, spherical=None) if camera.grid and is_level else found


@functools.lru_cache(maxsize=4)
def _maps(camera: Camera, input_size: tuple[int, int], detail: float) -> list[Reprojection]:
    return [Reprojection(camera, view) for view in choose_views(camera, input_size, detail)]
