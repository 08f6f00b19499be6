"""The `Detector` of a detectron2 model: one of omni_d2's, or a stock one."""

import functools
import hashlib
import json
import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from detectron2.config import CfgNode
from detectron2.data import MetadataCatalog
from torch import Tensor, nn

from ..checkpoints import Checkpoint, ModelDescription, load_exactly, read_checkpoint
from ..checkpoints.description import band_camera
from ..checkpoints.loading import class_count
from ..checkpoints.reading import local_file
from ..config.checks import changed_from_stock, check_against_training
from ..config.fitted_view import adopt_fitted_view, keep_fitted_shape
from ..config.hardware import autocast, pick_precision
from ..config.libraries import quieten_libraries
from ..config.loading import load_config, restore_config
from ..data.catalog import category_ids
from ..data.inputs import ModelNetwork
from ..detections import Detections
from ..errors import InputError
from ..geometry import Camera
from ..io.values import Identifier
from ..limits import SURE
from ..methods import method_of
from ..modeling import build_model
from ..modeling.inference import prepare_for_inference
from ..views.viewer import Shot
from .classes import ClassChoice
from .detector import Picture
from .flat import FlatDetector

_BOXES_ONLY = ("MODEL.MASK_ON", "False", "MODEL.KEYPOINT_ON", "False")
# Fingerprints are stored with results, so a key that a release adds must not change them.
_NOT_IN_FINGERPRINT = (
    *("MODEL.DEVICE", "MODEL.WEIGHTS", "TEST.VALIDATIONS"),
    *("INPUT.UNWRAPPED", "INPUT.FITTED_HEIGHT"),
)
_IN_FINGERPRINT_IF_SET = (
    *(f"INPUT.{key}" for key in ("FIT_VIEW", "SQUEEZE_ROWS", "ROW_HEIGHTS")),
    *(f"INPUT.{key}" for key in ("ZOOM", "MOSAICS", "CLOSE_UPS")),
    *(f"MODEL.ROI_HEADS.{key}" for key in ("GRADED_SCORES", "PROPOSAL_SHARE")),
)
_SAME_SHAPE, _STRETCHED = 0.005, 0.25  # relative differences between aspect ratios
_UNSEARCHED_DEGREES = 2  # of an image's latitudes, from which on a warning is due

logger = logging.getLogger(__name__)


class ModelDetector:
    """A `Detector`, whose protocol describes the members.

    Args:
        cfg: says how the model sees an image.
        model: in evaluation mode whenever it detects.
        description: its classes and its camera.
        wanted: the names of the classes to keep. By default, all are kept.
    """

    def __init__(
        self,
        cfg: CfgNode,
        model: nn.Module,
        description: ModelDescription,
        wanted: Sequence[str] = (),
    ) -> None:
        method = method_of(cfg)
        self.cfg, self.model = cfg, model
        self._choice = ClassChoice(description.classes, description.category_ids, wanted)
        self.classes, self.category_ids = self._choice.names, self._choice.ids
        self.camera, self._image_sizes = description.camera, description.image_sizes
        self._viewer, self._network = method.viewer(), ModelNetwork(model, method.image_format)
        self.finds_positions = method.finds_positions
        self.one_at_a_time = self._viewer.one_at_a_time
        self.runs_on_cpu = cfg.MODEL.DEVICE == "cpu"

    def assumed_camera(self, size: tuple[int, int], name: str) -> Camera | None:
        """The camera of its training, but only for an image of a `size` that it was trained on.

        A `guessed` one serves any size of its shape.
        Any other is a panorama, or where that is unlikely, an error that calls the image `name`.
        """
        camera, advice = self.camera, "Give its own camera file, by --camera or by `camera=`."
        if camera is None:
            if self.finds_positions:
                raise InputError(f"{name} has no camera, and the checkpoint holds none. {advice}")
            return None
        if not self._image_sizes or size in self._image_sizes:
            return camera
        if camera.guessed and math.isclose(
            size[0] / size[1], camera.width / camera.height, rel_tol=_SAME_SHAPE
        ):
            return camera.resized(*size)  # it gives no angles, so no result rests on it
        if camera.wraps and camera.mount.is_level and not self.finds_positions:
            return None
        sizes = " or ".join(f"{width}x{height}" for width, height in sorted(self._image_sizes)[:3])
        raise InputError(
            f"{name} is {size[0]}x{size[1]}, and does not fit the checkpoint's camera, whose "
            f"images are {sizes}. {advice}"
        )

    def prepare(self, image: Picture, camera: Camera, proposals: Detections | None = None) -> Shot:
        """Read and resample the `image` of `camera`. Only OmniDRL takes `proposals`."""
        if proposals is not None and not self.finds_positions:
            raise InputError("Only OmniDRL refines proposals")
        shot = self._viewer.shoot(image, camera)
        if camera.grid and shot.view.camera.grid:
            _report_unsearched(camera.grid.latitude, shot.view.camera.grid.latitude)
        view = self.cfg.INPUT
        if view.FITTED_HEIGHT and view.HEIGHT and self.cfg.MODEL.BOX_TYPE == "planar":
            aspect = camera.width / camera.height
            if not math.isclose(aspect, view.WIDTH / view.HEIGHT, rel_tol=_STRETCHED):
                _report_stretch(view.WIDTH, view.HEIGHT)
        if proposals is None:
            return shot
        return replace(shot, view=replace(shot.view, proposals=self._viewer.carry_in(proposals)))

    def detect(self, shot: Shot) -> Detections:
        """The objects in `shot`. A limit on their number that is reached is logged."""
        with torch.no_grad(), autocast(self.cfg):
            found = shot.search(self._network)
        limit = self.cfg.TEST.DETECTIONS_PER_IMAGE
        if len(found) == limit and found.scores.ge(SURE).all():
            _report_limit(limit)
        return self._choice(found).placed(self.classes)

    def fingerprint(self, min_score: float | None) -> str:
        """Of the file MODEL.WEIGHTS, the settings, the classes and `min_score`."""
        settings = {
            key: value
            for key, value in changed_from_stock(self.cfg).items()
            if key.startswith(("MODEL.", "INPUT.", "TEST.")) and key not in _NOT_IN_FINGERPRINT
            if value or key not in _IN_FINGERPRINT_IF_SET
        }
        with local_file(self.cfg.MODEL.WEIGHTS).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digest.update(json.dumps([settings, self.classes, min_score], sort_keys=True).encode())
        return digest.hexdigest()


def load_checkpoint(
    checkpoint: Path | str,
    config: Path | str | None = None,
    options: Sequence[str] = (),
    classes: Sequence[str] = (),
    detail: float | None = None,
) -> ModelDetector | FlatDetector:
    """`load_detector`, which describes the arguments, for the file or address `checkpoint`."""
    quieten_libraries()
    stored = read_checkpoint(checkpoint)
    if detail is not None:
        if stored.description is not None:
            raise InputError(f"{checkpoint} sees images as in its training, and takes no detail")
        options = ["MODEL.BOX_TYPE", "planar", *options]
    cfg = _config(stored, config, options)
    if not method_of(cfg).detects:
        raise InputError(f"{checkpoint} classifies given objects, and detects nothing")
    description = stored.description or _describe_stock(stored, cfg)
    cfg.MODEL.WEIGHTS, cfg.MODEL.ROI_HEADS.NUM_CLASSES = str(checkpoint), len(description.classes)
    model = build_model(cfg).eval()
    load_exactly(model, stored)
    prepare_for_inference(model, pick_precision(cfg))
    whole = ModelDetector(cfg, model, description, classes)
    if detail is None:
        return whole
    return FlatDetector(
        functools.partial(_find_in_photos, cfg, model),
        description.classes,
        input_size=(cfg.INPUT.MAX_SIZE_TEST, cfg.INPUT.MIN_SIZE_TEST),
        detail=detail,
        wanted=classes,
        category_ids=description.category_ids,
        identity=functools.partial(whole.fingerprint, None),
        runs_on_cpu=whole.runs_on_cpu,
    )


def _find_in_photos(
    cfg: CfgNode, model: nn.Module, images: list[np.ndarray]
) -> list[tuple[Tensor, Tensor, Tensor]]:
    channels = (torch.from_numpy(image).permute(2, 0, 1) for image in images)
    inputs = [{"image": each.flip(0) if cfg.INPUT.FORMAT == "BGR" else each} for each in channels]
    with torch.no_grad(), autocast(cfg):
        found = [output["instances"] for output in model(inputs)]
    return [(each.pred_boxes.tensor, each.scores, each.pred_classes) for each in found]


def _config(stored: Checkpoint, file: Path | str | None, options: Sequence[str]) -> CfgNode:
    if stored.description is None:
        if file is None:
            raise InputError(f"{stored.source} holds no config. Give the one it was trained with.")
        cfg = load_config(file, [*_BOXES_ONLY, *options])
        if cfg.INPUT.FIT_VIEW and not cfg.MODEL.ANCHOR_GENERATOR.SIZES:
            raise InputError(
                f"{file} fits its view and anchors to the data, and {stored.source} does not say "
                "what they were. Give the config as `fit_to_data` left it. If training did not "
                "call that, set INPUT.FIT_VIEW False."
            )
        return cfg
    settings = stored.description.settings
    if file is None:
        cfg = restore_config(settings, options)
    else:
        band = ("INPUT.LATITUDE", str(settings["INPUT.LATITUDE"]))
        cfg = load_config(file, [*_BOXES_ONLY, *band, *options])
        adopt_fitted_view(cfg, settings)
    keep_fitted_shape(cfg, settings)
    check_against_training(cfg, settings)
    return cfg


def _describe_stock(stored: Checkpoint, cfg: CfgNode) -> ModelDescription:
    """Its classes are those of the config's training set, such as COCO's, or else numbers."""
    count = class_count(stored) or cfg.MODEL.ROI_HEADS.NUM_CLASSES
    count = 1 if method_of(cfg).finds_positions else count
    ids: list[Identifier] = [*range(count)]
    classes = list(map(str, ids))
    for name in cfg.DATASETS.TRAIN[:1]:
        names = MetadataCatalog.get(name).get("thing_classes", ())
        if len(names) == count:
            classes, ids = list(names), category_ids(name)
    return ModelDescription(changed_from_stock(cfg), classes, ids, band_camera(cfg))


@functools.cache
def _report_limit(limit: int) -> None:
    logger.warning(
        f"An image has {limit} sure detections, which is TEST.DETECTIONS_PER_IMAGE. Raise that to "
        "see any others."
    )


@functools.cache
def _report_stretch(width: int, height: int) -> None:
    logger.warning(
        f"The model learned from flat images of {width}x{height}, and one of another shape is "
        "stretched to that. Expect it to miss objects."
    )


@functools.cache
def _report_unsearched(shown: tuple[float, float], searched: tuple[float, float]) -> None:
    if max(searched[0] - shown[0], shown[1] - searched[1]) > _UNSEARCHED_DEGREES:
        logger.warning(
            f"The model searches latitudes {searched[0]:.0f} to {searched[1]:.0f}, as in its "
            "training, and an image shows more. INPUT.LATITUDE widens that."
        )
