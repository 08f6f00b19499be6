"""Reads weight files without running code from them."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import torch
from detectron2.utils.file_io import PathManager

from ..errors import InputError
from ..io.documents import refuse_alias_bomb

FORMAT_VERSION = 1

_STOCK_KEYS = {"model", "__author__", "matching_heuristics"}
_ARRAY_PARTS = {
    ("numpy", "ndarray"),
    ("numpy", "dtype"),
    ("numpy._core.multiarray", "_reconstruct"),
    ("numpy._core.multiarray", "scalar"),
    ("numpy._core.numeric", "_frombuffer"),
    ("collections", "OrderedDict"),
    ("_codecs", "encode"),  # how protocol 2 stores bytes
}


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core.", "numpy._core.")
        if (module, name) not in _ARRAY_PARTS:
            raise pickle.UnpicklingError(f"it holds a {module}.{name}, and only arrays are safe")
        return super().find_class(module, name)


def local_file(path: Path | str) -> Path:
    """A model zoo's address is downloaded, once."""
    return Path(PathManager.get_local_path(str(path)))


def read_checkpoint(path: Path | str) -> dict[str, Any]:
    """A checkpoint of ours, of stock detectron2 or of its model zoo. "model" holds its tensors."""
    try:
        local = local_file(path)
        with local.open("rb") as file:
            if local.suffix == ".pkl":
                checkpoint = _from_model_zoo(_ArrayUnpickler(file, encoding="latin1").load())
            else:
                checkpoint = torch.load(file, map_location="cpu", weights_only=True)
        if "model" not in checkpoint:
            checkpoint = {"model": checkpoint}
        if "format_version" not in checkpoint:  # the other keys of a foreign one mean other things
            checkpoint = {key: checkpoint[key] for key in checkpoint.keys() & _STOCK_KEYS}
        refuse_alias_bomb(checkpoint.get("config", ""))
        checkpoint["model"] = {k: torch.as_tensor(v) for k, v in checkpoint["model"].items()}
    except FileNotFoundError as error:
        raise InputError(f"There are no weights at {path}") from error
    except Exception as error:  # a damaged file can make the unpicklers raise anything
        reason = "it is damaged, or holds more than tensors and plain values"
        raise InputError(
            f"Cannot read {path}: {error if str(path).endswith('.pkl') else reason}"
        ) from error
    if checkpoint.get("format_version", 0) > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {checkpoint['format_version']}, and this release reads up "
            f"to {FORMAT_VERSION}. Upgrade omni_d2."
        )
    return checkpoint


def _from_model_zoo(data: dict[str, Any]) -> dict[str, Any]:
    if "model" in data:
        return data
    blobs = data.get("blobs", data).items()  # ImageNet weights, under Caffe2's names
    arrays = {k: v for k, v in blobs if isinstance(v, np.ndarray) and not k.endswith("_momentum")}
    return {"model": arrays, "__author__": "Caffe2", "matching_heuristics": True}
