"""Loads a checkpoint's weights into a model."""

import logging
from collections.abc import Sequence

from detectron2.checkpoint.c2_model_loading import align_and_update_state_dicts
from torch import Tensor, nn

from ..errors import InputError
from .reading import Checkpoint

_PREDICTOR = "roi_heads.box_predictor."
_OPTIONAL = ("num_batches_tracked", "input_map")  # tensors whose first values serve

logger = logging.getLogger(__name__)


def load_exactly(model: nn.Module, checkpoint: Checkpoint) -> None:
    """Load for inference or resuming: every tensor of `model` must be in `checkpoint`."""
    weights, lacking = _match(model, checkpoint)
    if lacking:
        raise InputError(
            f"{checkpoint.source} does not fit this model: {len(lacking)} tensors are missing or "
            f"of another shape, such as {lacking[0]}. Use the config and classes that it was "
            "trained with."
        )
    # A stock checkpoint may hold more heads than are used, but not more of the backbone.
    needed = "" if checkpoint.description else "backbone."
    surplus = [
        name for name in checkpoint.weights if name.startswith(needed) and name not in weights
    ]
    if surplus:
        raise InputError(
            f"{checkpoint.source} does not fit this model, which has no place for {len(surplus)} "
            f"of its tensors, such as {surplus[0]}. Use the config that it was trained with."
        )
    model.load_state_dict(weights, strict=False)


def load_for_fine_tuning(model: nn.Module, checkpoint: Checkpoint, classes: Sequence[str]) -> None:
    """Load what fits `model`, which is to learn `classes`, and log the rest.

    The backbone of `checkpoint` must fit. The predictor is reset if the classes differ.
    """
    weights, lacking = _match(model, checkpoint)
    source, own = checkpoint.source, model.state_dict()
    backbone = [name for name in own if name.startswith("backbone.")]
    found = sum(name in weights for name in backbone)
    if 2 * found < len(backbone):
        raise InputError(
            f"{source} does not fit this model: it has only {found} of the backbone's "
            f"{len(backbone)} tensors. Check that the config names the same backbone."
        )

    reshaped = any(name.startswith(_PREDICTOR) and name in checkpoint.weights for name in lacking)
    renamed = checkpoint.description and checkpoint.description.classes != list(classes)
    if reshaped or renamed:
        weights = {name: weights[name] for name in weights if not name.startswith(_PREDICTOR)}
        lacking = [name for name in lacking if not name.startswith(_PREDICTOR)]
        logger.warning(
            f"The predictor is reset for {', '.join(classes)}: {source} has other outputs."
        )
    if lacking:
        modules = ", ".join(dict.fromkeys(".".join(name.split(".")[:2]) for name in lacking))
        logger.warning(f"{source} lacks {len(lacking)} tensors of {modules}; they start anew.")
    model.load_state_dict(own | weights)


def class_count(checkpoint: Checkpoint) -> int | None:
    """How many classes the two-stage detector in `checkpoint` tells apart, if it is one."""
    for layer in ("cls_score", "spherical_score"):
        if (biases := checkpoint.weights.get(f"{_PREDICTOR}{layer}.bias")) is not None:
            return len(biases) - 1  # the last is the background's
    return None


def _match(model: nn.Module, checkpoint: Checkpoint) -> tuple[dict[str, Tensor], list[str]]:
    """The checkpoint's tensors that fit the model, and the names of the model's other ones."""
    own, stored = model.state_dict(), checkpoint.weights
    if checkpoint.naming != "exact":
        stored = align_and_update_state_dicts(own, stored, checkpoint.naming == "caffe2")
    weights = {k: stored[k] for k in own if k in stored and stored[k].shape == own[k].shape}
    return weights, [name for name in own if name not in weights and not name.endswith(_OPTIONAL)]
