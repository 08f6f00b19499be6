"""G-SCNN and the other two-stage detectors, by the kind of their boxes."""

import logging
from collections.abc import Sequence

import numpy as np
from detectron2.data import DatasetCatalog
from detectron2.evaluation import DatasetEvaluator

from ..data import PanoramaMapper
from ..data.instances import planar_targets, spherical_targets
from ..data.mapper import network_panorama
from ..errors import InputError
from ..evaluation import PanoramaEvaluator
from ..geometry import Camera
from ..views.squeezing import squeezed
from ..views.tiles import TiledViewer, Tiling
from ..views.unwrapping import PanoramaViewer
from ..views.viewer import FlatViewer, Viewer
from .method import Method

_TILES_ON_ACCELERATOR = 16  # at once
_SMALLEST_TILE = 64
_TINY_PIXELS, _TINY_SHARE = 8, 0.2

logger = logging.getLogger(__name__)


class _BoxDetection(Method):
    def evaluator(self, dataset_name: str) -> DatasetEvaluator:
        return PanoramaEvaluator(dataset_name, self.cfg.TEST.OVERLAPS, self.most_scored)

    def check_config(self) -> None:
        if "ground" in self.cfg.TEST.OVERLAPS:
            raise InputError("The overlap `ground` is for OmniDRL's ground boxes alone")

    def check_data(self, name: str, camera: Camera | None, classes: Sequence[str]) -> None:
        if self.cfg.TEST.ROTATIONS and camera is not None and not camera.wraps:
            raise InputError(f"TEST.ROTATIONS needs 360-degree panoramas, and {name} has none")

    def _refuse_tiles(self) -> None:
        if self.cfg.INPUT.TILE_SIZE:
            raise InputError("INPUT.TILE_SIZE needs wrapped boxes")

    def _refuse_vertical_flips(self) -> None:
        if self.cfg.INPUT.RANDOM_FLIP == "both":
            raise InputError("INPUT.RANDOM_FLIP both needs MODEL.BOX_TYPE planar")


class WrappedDetection(_BoxDetection):
    """Rectangles that may cross the seam, found in a whole panorama or in its tiles."""

    @property
    def _tiling(self) -> Tiling | None:
        return Tiling(self.cfg.INPUT.TILE_SIZE) if self.cfg.INPUT.TILE_SIZE else None

    def viewer(self) -> Viewer:
        cfg = self.cfg
        if self._tiling is None:
            return squeezed(PanoramaViewer(network_panorama(cfg)), cfg.INPUT.ROW_HEIGHTS)
        return TiledViewer(
            network_panorama(cfg),
            self._tiling,
            nms_iou=cfg.MODEL.ROI_HEADS.NMS_THRESH_TEST,
            limit=cfg.TEST.DETECTIONS_PER_IMAGE,
            batch_size=1 if cfg.MODEL.DEVICE == "cpu" else _TILES_ON_ACCELERATOR,
        )

    def mapper(self, is_train: bool) -> PanoramaMapper:
        return PanoramaMapper(self.cfg, is_train, viewer=self.viewer(), tiling=self._tiling)

    def check_config(self) -> None:
        super().check_config()
        self._refuse_vertical_flips()
        tile = self.cfg.INPUT.TILE_SIZE
        if tile and tile < _SMALLEST_TILE:
            raise InputError(f"INPUT.TILE_SIZE is {tile}, but should be 0, or 64 and more")
        if tile and self.cfg.INPUT.ROTATION == "full":
            raise InputError("INPUT.TILE_SIZE takes no INPUT.ROTATION full")

    def report_on_labels(self, train: Sequence[str], test: Sequence[str]) -> None:
        if not train or self._tiling:
            return
        width, sides = network_panorama(self.cfg).width, []
        for record in DatasetCatalog.get(train[0]):
            shrink = record["camera"].panorama_width / width if "camera" in record else 1
            if shrink > 1.5:
                boxes = (label["bbox"] for label in record["annotations"])
                sides += [max(x2 - x1, y2 - y1) / shrink for x1, y1, x2, y2 in boxes]
        share = np.less(sides, _TINY_PIXELS).mean() if sides else 0
        if share > _TINY_SHARE:
            logger.warning(
                f"At INPUT.WIDTH {width}, {share:.0%} of the objects shrink to under "
                f"{_TINY_PIXELS} pixels. configs/gscnn/r18_tiles.yaml keeps them at full size."
            )


class SphericalDetection(_BoxDetection):
    """Boxes on the sphere, found in a whole panorama."""

    def viewer(self) -> Viewer:
        return PanoramaViewer(network_panorama(self.cfg))

    def mapper(self, is_train: bool) -> PanoramaMapper:
        """It cuts no bands, since the anchors' latitudes are those of the whole panorama."""
        options = {"viewer": self.viewer(), "targets": spherical_targets, "band_share": 0.0}
        return PanoramaMapper(self.cfg, is_train, **options)

    def check_config(self) -> None:
        super().check_config()
        self._refuse_tiles()
        self._refuse_vertical_flips()
        if self.cfg.MODEL.RPN.BBOX_REG_LOSS_TYPE != "smooth_l1":
            raise InputError("Spherical boxes need smooth_l1 as MODEL.RPN.BBOX_REG_LOSS_TYPE")
        if self.cfg.MODEL.ROI_HEADS.NAME == "SCNNROIHeads":
            raise InputError("SCNNROIHeads takes planar or wrapped boxes")


class FlatDetection(_BoxDetection):
    """Rectangles in a flat picture, as in stock detectron2."""

    def viewer(self) -> Viewer:
        return squeezed(FlatViewer(network_panorama(self.cfg)), self.cfg.INPUT.ROW_HEIGHTS)

    def mapper(self, is_train: bool) -> PanoramaMapper:
        return PanoramaMapper(self.cfg, is_train, viewer=self.viewer(), targets=planar_targets)

    def check_config(self) -> None:
        super().check_config()
        self._refuse_tiles()

    def check_data(self, name: str, camera: Camera | None, classes: Sequence[str]) -> None:
        super().check_data(name, camera, classes)
        may_turn = self.cfg.INPUT.ROTATION != "none" and not self.cfg.INPUT.FIT_VIEW
        if camera is not None and not camera.wraps and may_turn:
            raise InputError(
                f"The config is for flat panoramas, and {name} has a mirror, fisheye or pinhole "
                "camera. Use configs/gscnn/r18_fast.yaml, or set INPUT.ROTATION none."
            )
