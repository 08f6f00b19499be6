"""Writing checkpoints, and loading them into a model."""

import io
import json
import logging
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import torch
from detectron2.checkpoint.c2_model_loading import align_and_update_state_dicts
from detectron2.config import CfgNode
from detectron2.data import MetadataCatalog
from torch import nn

from ..conventions import FULL_SPHERE
from ..data.catalog import category_ids
from ..errors import InputError
from ..geometry import Camera
from ..geometry.calibration.camera_file import describe_camera
from ..io.files import atomic_write
from .settings import dump_config
from .weights import FORMAT_VERSION

_PREDICTOR = "roi_heads.box_predictor."
_LAST = "last_checkpoint"  # detectron2's name for the file that names the newest checkpoint
_RUN_FILES = (
    "model_*.pth",
    _LAST,
    "metrics.json",
    "*results.json",
    "precision_recall.json",
    "config.yaml",
    "events.out.*",
)

logger = logging.getLogger(__name__)


def save_checkpoint(
    path: Path, model: nn.Module, cfg: CfgNode, classes: Sequence[str], **state: Any
) -> None:
    """Write all that `Predictor` needs, with any further `state`, and mark it as the newest."""
    metadata = MetadataCatalog.get(cfg.DATASETS.TRAIN[0])
    checkpoint = {
        "format_version": FORMAT_VERSION,
        "model": model.state_dict(),
        "config": dump_config(cfg),
        "classes": list(classes),
        "category_ids": category_ids(metadata.name),
        "camera": _training_camera(cfg, metadata.get("camera")),
        "camera_stated": metadata.get("camera_stated", tuple(cfg.INPUT.LATITUDE) != FULL_SPHERE),
    }
    torch.save(checkpoint | state, content := io.BytesIO())  # to a file, it garbles a full disk
    with atomic_write(path) as file:
        file.write(content.getbuffer())
    with atomic_write(path.with_name(_LAST)) as file:
        file.write(path.name.encode())


def _training_camera(cfg: CfgNode, camera: Camera | None) -> dict[str, Any]:
    if camera is None or (camera.wraps and cfg.MODEL.BOX_TYPE != "ground"):
        return {"model": "equirectangular", "latitude": list(cfg.INPUT.LATITUDE)}
    return describe_camera(camera)


def last_checkpoint(folder: Path) -> Path | None:
    """The one that is marked, or else the newest."""
    if (tag := folder / _LAST).is_file() and (marked := folder / tag.read_text().strip()).is_file():
        return marked
    return max(folder.glob("model_*.pth"), key=lambda file: file.stat().st_mtime_ns, default=None)


def set_earlier_run_aside(folder: Path) -> None:
    """Move a finished or stopped run into a subfolder, so that a new one overwrites nothing."""
    if not any(folder.glob("model_*.pth")):
        return
    names = (folder / f"earlier_run_{number}" for number in count(1))
    aside = next(name for name in names if not name.exists())
    aside.mkdir()
    for file in [file for pattern in _RUN_FILES for file in folder.glob(pattern)]:
        file.rename(aside / file.name)
    logger.warning(f"{folder} held an earlier run, which is now in {aside}")


def keep_final_model(folder: Path, iteration: int) -> None:
    """A finished run is to go on, and will write another."""
    if (final := folder / "model_final.pth") == last_checkpoint(folder):
        final.replace(folder / f"model_{iteration:07d}.pth")


def forget_metrics_from(iteration: int, folder: Path) -> None:
    """Those steps are to be done again. A line that a kill cut short goes too."""
    if not (path := folder / "metrics.json").exists():
        return
    whole = (line for line in path.read_bytes().splitlines(keepends=True) if line.endswith(b"}\n"))
    with atomic_write(path) as file:
        file.writelines(line for line in whole if json.loads(line)["iteration"] < iteration)


def load_exactly(model: nn.Module, checkpoint: dict[str, Any], source: Path | str) -> None:
    """For inference and resuming: every tensor of the model must be in the checkpoint."""
    weights, lacking = _match(model, checkpoint)
    if lacking:
        raise InputError(
            f"{source} does not fit this model: {len(lacking)} tensors are missing or of another "
            f"shape, such as {lacking[0]}. Use the config and classes that it was trained with."
        )
    # A stock checkpoint may hold more heads than are used, but not more of the backbone.
    needed = "" if "format_version" in checkpoint else "backbone."
    if surplus := [k for k in checkpoint["model"] if k.startswith(needed) and k not in weights]:
        raise InputError(
            f"{source} does not fit this model, which has no place for {len(surplus)} of its "
            f"tensors, such as {surplus[0]}. Use the config that it was trained with."
        )
    model.load_state_dict(weights, strict=False)


def load_for_fine_tuning(
    model: nn.Module, checkpoint: dict[str, Any], source: Path | str, classes: Sequence[str]
) -> None:
    """Load what fits. The backbone must, and the predictor is reset if the classes differ."""
    weights, lacking = _match(model, checkpoint)
    backbone = [name for name in model.state_dict() if name.startswith("backbone.")]
    if 2 * (found := sum(name in weights for name in backbone)) < len(backbone):
        raise InputError(
            f"{source} does not fit this model: it has only {found} of the backbone's "
            f"{len(backbone)} tensors. Check that the config names the same backbone."
        )
    stored, own = checkpoint["model"], model.state_dict()
    reshaped = any(name.startswith(_PREDICTOR) and name in stored for name in lacking)
    if reshaped or checkpoint.get("classes", list(classes)) != list(classes):
        weights = {name: weights[name] for name in weights if not name.startswith(_PREDICTOR)}
        lacking = [name for name in lacking if not name.startswith(_PREDICTOR)]
        logger.warning(
            f"The predictor is reset for {', '.join(classes)}: {source} has other outputs."
        )
    if lacking:
        modules = dict.fromkeys(".".join(name.split(".")[:2]) for name in lacking)
        logger.warning(
            f"{source} lacks {len(lacking)} tensors of {', '.join(modules)}; they start anew."
        )
    model.load_state_dict(own | weights)


def _match(model: nn.Module, checkpoint: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The checkpoint's tensors that fit the model, and the names of the model's other ones."""
    own, stored = model.state_dict(), checkpoint["model"]
    if checkpoint.get("matching_heuristics"):
        from_caffe2 = checkpoint.get("__author__") == "Caffe2"
        stored = align_and_update_state_dicts(own, stored, c2_conversion=from_caffe2)
    weights = {k: stored[k] for k in own if k in stored and stored[k].shape == own[k].shape}
    optional = ("num_batches_tracked", "input_map")
    return weights, [k for k in own if k not in weights and not k.endswith(optional)]
