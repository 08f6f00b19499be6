"""Reads weight files without running code from them."""

import errno
import pickle
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np
import torch
from detectron2.utils.file_io import PathManager
from torch import Tensor

from ..errors import InputError
from .description import FORMAT_VERSION, ModelDescription

_DESCRIPTION_KEY = "omni_d2"  # where a checkpointer of detectron2's stores a `ModelDescription`
_CHUNK_BYTES = 2**20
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


class DamagedCheckpoint(InputError):
    """A file that should hold weights cannot be read."""


@dataclass(frozen=True)
class Checkpoint:
    """The content of a weight file, in one form whichever program or release wrote it.

    Attributes:
        source: the file or address, for messages.
        weights: by parameter name, on the CPU.
        description: None for weights that are not omni_d2's.
        training: what resuming needs, such as `iteration` and `optimizer`. Empty if it has none.
        naming: "exact", or "heuristic" or "caffe2" if detectron2 has to match the names.
    """

    source: str
    weights: dict[str, Tensor]
    description: ModelDescription | None = None
    training: dict[str, Any] = field(default_factory=dict)
    naming: str = "exact"


def local_file(path: Path | str) -> Path:
    """The file at `path`. If that is a model zoo's address, it is downloaded, once."""
    return Path(PathManager.get_local_path(str(path)))


def read_checkpoint(path: Path | str) -> Checkpoint:
    """Read the checkpoint of omni_d2, of stock detectron2 or of its model zoo at `path`."""
    try:
        stored = _unpickle(local_file(path))
        own = stored if "format_version" in stored else stored.get(_DESCRIPTION_KEY)
        if own is None or own["format_version"] <= FORMAT_VERSION:
            return _checkpoint(str(path), stored, own)
    except FileNotFoundError as error:
        raise InputError(f"There are no weights at {path}") from error
    except Exception as error:  # a damaged file can make the unpicklers raise anything
        raise _fault(path, error) from error
    raise InputError(
        f"{path} has format version {own['format_version']}, and this release reads up to "
        f"{FORMAT_VERSION}. Upgrade omni_d2."
    )


def _fault(path: Path | str, error: Exception) -> InputError:
    start = f"Cannot read {path}"
    if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
        return InputError(f"{start}: {error.strerror}")
    if str(path).endswith(".pkl"):
        return InputError(f"{start}: {error}")
    if isinstance(error, pickle.UnpicklingError) and zipfile.is_zipfile(local_file(path)):
        return InputError(f"{start}: it holds more than tensors and plain values, so it is unsafe")
    detail = f" ({error})" if isinstance(error, zipfile.BadZipFile) else ", or no checkpoint"
    return DamagedCheckpoint(f"{start}: it is damaged{detail}")


def _unpickle(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        if path.suffix == ".pkl":
            return _from_model_zoo(_ArrayUnpickler(file, encoding="latin1").load())
        if zipfile.is_zipfile(file):
            _verify_checksums(file)
        file.seek(0)
        stored = torch.load(file, map_location="cpu", weights_only=True)
    return stored if "model" in stored else {"model": stored}


def _verify_checksums(file: IO[bytes]) -> None:
    """`torch.load` does not, and would take a flipped bit for a weight."""
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            if member.CRC:  # torch can be told to write none
                with archive.open(member) as content:
                    while content.read(_CHUNK_BYTES):
                        pass


def _checkpoint(source: str, stored: dict[str, Any], own: dict[str, Any] | None) -> Checkpoint:
    weights = {name: torch.as_tensor(values) for name, values in stored["model"].items()}
    if own is not None:
        training = stored if own is stored and "optimizer" in stored else {}
        return Checkpoint(source, weights, ModelDescription.from_state(own), training)
    if not stored.get("matching_heuristics"):
        return Checkpoint(source, weights)
    naming = "caffe2" if stored.get("__author__") == "Caffe2" else "heuristic"
    return Checkpoint(source, weights, naming=naming)


def _from_model_zoo(data: dict[str, Any]) -> dict[str, Any]:
    if "model" in data:
        return data
    blobs = data.get("blobs", data).items()  # ImageNet weights, under Caffe2's names
    arrays = {k: v for k, v in blobs if isinstance(v, np.ndarray) and not k.endswith("_momentum")}
    return {"model": arrays, "__author__": "Caffe2", "matching_heuristics": True}
