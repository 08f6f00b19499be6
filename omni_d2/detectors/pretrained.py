"""Runs an object detector of Hugging Face's `transformers` on ordinary pictures."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from detectron2.data.datasets.builtin_meta import COCO_CATEGORIES
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only

from ..errors import InputError
from ..geometry.standing_classes import plain_name
from ..io.ledger import file_digest
from ..limits import LEAST_SCORE
from ..modeling.batch_norm import fold_batch_norm
from .classes import UNUSED
from .hub import weight_files

_BLACK = (0, 0, 0)  # a DETR takes grey for its own padding, and then misplaces its boxes
_FEATURE_EXTRACTORS = ("backbone", "encoder")
_FAMILIES_OF_ANY_SIZE = ("detr", "conditional_detr", "dab-detr", "deformable_detr", "yolos")


class PretrainedModel:
    """A `Find` for the model in `folder`, whose own processor normalises and decodes.

    Args:
        device: torch's name for it.
        precision: "float32", or "bfloat16" for the backbone and the encoder. Boxes are always
            computed in float32, since bfloat16 would round them to several pixels.

    Attributes:
        classes: the names of its classes.
        input_size: the (width, height) of the largest picture that it was trained on.
    """

    def __init__(self, folder: Path, device: str = "cpu", precision: str = "float32") -> None:
        self.folder = folder
        self.processor, model = _load(folder)
        self.classes = _class_names(model.config.id2label)

        size: dict[str, int] = dict(self.processor.size)
        if "shortest_edge" in size:
            self.input_size = size.get("longest_edge", size["shortest_edge"]), size["shortest_edge"]
        else:
            width, height = (size.get(side) or size[f"max_{side}"] for side in ("width", "height"))
            self.input_size = width, height
        self._any_size = (
            "shortest_edge" in size and model.config.model_type in _FAMILIES_OF_ANY_SIZE
        )

        fold_batch_norm(model.eval())
        self.model = model.to(device, memory_format=torch.channels_last)
        if precision == "bfloat16":
            _extract_features_in_bfloat16(self.model)

    @torch.inference_mode()
    def __call__(self, images: Sequence[np.ndarray]) -> list[tuple[Tensor, Tensor, Tensor]]:
        """For each uint8 RGB image: [N, 4] XYXY pixels, [N] scores and [N] classes."""
        found: dict[int, tuple[Tensor, Tensor, Tensor]] = {}
        images = [image if self._any_size else self._padded(image) for image in images]
        for shape in {image.shape for image in images}:
            alike = [index for index, image in enumerate(images) if image.shape == shape]
            found |= dict(zip(alike, self._find([images[i] for i in alike]), strict=True))
        return [found[index] for index in range(len(images))]

    def identity(self) -> str:
        """A SHA-256 of its weights and settings."""
        files = [*weight_files(self.folder), *sorted(self.folder.glob("*config.json"))]
        return hashlib.sha256("".join(map(file_digest, files)).encode()).hexdigest()

    def _padded(self, image: np.ndarray) -> np.ndarray:
        """To the model's own shape, so that nothing is stretched."""
        height, width = image.shape[:2]
        aspect = self.input_size[0] / self.input_size[1]
        below = max(0, round(width / aspect) - height)
        right = max(0, round(height * aspect) - width)
        return cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_CONSTANT, value=_BLACK)

    def _find(self, images: list[np.ndarray]) -> list[tuple[Tensor, Tensor, Tensor]]:
        """The `images` have one size."""
        options = {"do_resize": False, "do_pad": False} if self._any_size else {}
        channels = [torch.from_numpy(image).permute(2, 0, 1) for image in images]
        inputs = self.processor(
            channels, return_tensors="pt", input_data_format="channels_first", **options
        )
        pixels = inputs["pixel_values"].to(self.model.device, memory_format=torch.channels_last)
        results = self.processor.post_process_object_detection(
            self.model(pixel_values=pixels),
            threshold=LEAST_SCORE,
            target_sizes=[image.shape[:2] for image in images],
        )
        return [(each["boxes"], each["scores"], each["labels"]) for each in results]


def _class_names(names: dict[int, str]) -> list[str]:
    """A model that counts by COCO's ids may name ids that COCO skips, and never find them."""
    coco = {each["id"]: each["name"] for each in COCO_CATEGORIES if each["isthing"]}
    if all(plain_name(names.get(key, "")) == plain_name(name) for key, name in coco.items()):
        return [coco.get(index, UNUSED) for index in range(max(names) + 1)]
    return [str(names.get(index, UNUSED)) for index in range(max(names) + 1)]


def _load(folder: Path) -> tuple[Any, Any]:
    from transformers import AutoImageProcessor, AutoModelForObjectDetection

    options: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
    try:
        with _quietly():
            model, report = AutoModelForObjectDetection.from_pretrained(
                folder, dtype=torch.float32, output_loading_info=True, **options
            )
            processor = AutoImageProcessor.from_pretrained(folder, **options)
    except Exception as error:  # damaged files can make the readers raise anything
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"Cannot load {folder} as an object detector: {reason}") from error
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"{folder} lacks {len(missing)} of its weights, such as {missing[0]}")
    return processor, model


@contextmanager
def _quietly() -> Iterator[None]:
    """Without the bar and the table that `transformers` prints for each model that it loads."""
    from transformers.utils import logging

    verbosity, hook = logging.get_verbosity(), logging.set_tqdm_hook(_hidden_bar)
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def _hidden_bar(factory: Any, arguments: tuple, options: dict[str, Any]) -> Any:
    return factory(*arguments, **options | {"disable": True})


def _extract_features_in_bfloat16(model: nn.Module) -> None:
    for name, child in model.named_children():
        if name in _FEATURE_EXTRACTORS:
            _run_in_bfloat16(child)
        else:
            _extract_features_in_bfloat16(child)


def _run_in_bfloat16(module: Any) -> None:
    """The `module` still takes and gives float32."""
    forward, device = module.forward, next(module.parameters()).device.type
    for layer in module.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            layer.to(torch.bfloat16)

    def widened(tensor: Tensor) -> Tensor:
        return tensor.float() if tensor.dtype == torch.bfloat16 else tensor

    def forward_in_bfloat16(*arguments: Any, **options: Any) -> Any:
        with torch.autocast(device, torch.bfloat16):
            return tree_map_only(Tensor, widened, forward(*arguments, **options))

    module.forward = forward_in_bfloat16
