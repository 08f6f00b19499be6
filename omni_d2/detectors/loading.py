"""Makes a `Detector` of whatever a user names as the model."""

from collections.abc import Sequence
from pathlib import Path

from ..config.hardware import pick_precision
from ..config.loading import restore_config
from ..errors import InputError
from .flat import FlatDetector, check_detail
from .hub import is_pretrained, model_folder
from .models import ModelDetector, load_checkpoint
from .pretrained import PretrainedModel

_HARDWARE_KEYS = ("MODEL.DEVICE", "MODEL.PRECISION")


def load_detector(
    model: Path | str,
    config: Path | str | None = None,
    options: Sequence[str] = (),
    classes: Sequence[str] = (),
    detail: float | None = None,
) -> ModelDetector | FlatDetector:
    """Load a model, and rewrite it for fast inference.

    Args:
        model: `coco`, the id or folder of a Hugging Face model, a checkpoint of omni_d2, or with
            `config` one of stock detectron2.
        config: in place of a checkpoint's own.
        options: KEY VALUE overrides of the config. A Hugging Face model takes MODEL.DEVICE and
            MODEL.PRECISION.
        classes: the names of those to keep. By default, all are kept.
        detail: of the views, as `FlatDetector` takes it; 1 by default. Stock weights are shown
            views only if it is given, and otherwise search one panorama without a seam.
    """
    if detail is not None:
        check_detail(detail)
    if not is_pretrained(model):
        return load_checkpoint(model, config, options, classes, detail)
    if config is not None or not set(options[::2]) <= set(_HARDWARE_KEYS):
        raise InputError(f"{model} takes no config, and only {' and '.join(_HARDWARE_KEYS)}")
    cfg = restore_config({}, options)
    find = PretrainedModel(model_folder(model), cfg.MODEL.DEVICE, pick_precision(cfg))
    return FlatDetector(
        find,
        find.classes,
        input_size=find.input_size,
        detail=1.0 if detail is None else detail,
        wanted=classes,
        identity=find.identity,
        runs_on_cpu=cfg.MODEL.DEVICE == "cpu",
    )
