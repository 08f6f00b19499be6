"""Finds the folder of a Hugging Face model, and downloads it if need be."""

import json
import logging
import re
from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError
from ..io.documents import reading

ALIASES = {"coco": "facebook/detr-resnet-50"}
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_WEIGHT_SUFFIXES = (".pth", ".pt", ".pkl", ".ckpt", ".bin", ".onnx", ".safetensors", ".yaml")
_SETTINGS = ["config.json", "preprocessor_config.json", "processor_config.json"]
# In order of preference. PyTorch reads the second kind as tensors only.
_WEIGHTS = ("model*.safetensors*", "pytorch_model*.bin*")

logger = logging.getLogger(__name__)


def is_pretrained(model: Path | str) -> bool:
    """Whether `model` names a model of `transformers`, and not a checkpoint's file."""
    path = Path(model)
    if model in ALIASES or path.is_dir():
        return not path.is_file()
    is_id = isinstance(model, str) and bool(_HUB_ID.fullmatch(model))
    is_mistyped_file = path.parent.is_dir() or path.suffix.lower() in _WEIGHT_SUFFIXES
    return is_id and not is_mistyped_file


def model_folder(model: Path | str) -> Path:
    """The folder of a `model` that `is_pretrained`. Only a missing one needs the network.

    Raises:
        InputError: if it is no such model, or cannot be downloaded.
    """
    if (Path(model) / "config.json").is_file():
        return Path(model)
    if model not in ALIASES and Path(model).is_dir():
        raise InputError(
            f"{model} is a folder, and has no config.json of a Hugging Face model. Name the model "
            "first: `coco`, an id, such a folder, or a checkpoint's file."
        )
    name = ALIASES.get(str(model), str(model))
    return _cached(name) or _downloaded(name)


def weight_files(folder: Path) -> list[Path]:
    """The files in `folder` from which `transformers` takes the weights."""
    return next(filter(None, (sorted(folder.glob(pattern)) for pattern in _WEIGHTS)), [])


def _cached(name: str) -> Path | None:
    """A download that was interrupted does not count."""
    from huggingface_hub import errors, try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
    except errors.HFValidationError as error:
        raise InputError(f"There is no file {name}, and it is no valid id of a model.") from error
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    has_processor = any((folder / file).is_file() for file in _SETTINGS[1:])
    shards = [shard for index in folder.glob("*.index.json") for shard in _shards_in(index)]
    has_weights = weight_files(folder) and all((folder / shard).is_file() for shard in shards)
    return folder if has_processor and has_weights else None


def _shards_in(index: Path) -> Iterable[str]:
    with reading(index):
        return json.loads(index.read_bytes())["weight_map"].values()


def _downloaded(name: str) -> Path:
    import httpx
    from huggingface_hub import errors, snapshot_download

    logger.info(f"Downloading {name} from Hugging Face. Later runs need no network.")
    try:
        for pattern in _WEIGHTS:
            folder = Path(snapshot_download(name, allow_patterns=[*_SETTINGS, pattern]))
            if weight_files(folder):
                return folder
    except errors.RepositoryNotFoundError as error:
        raise InputError(
            f"There is no file {name}, and Hugging Face has no such model that you may read."
        ) from error
    except (OSError, httpx.HTTPError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"The model {name} is not on this machine, and cannot be downloaded. Run this once "
            f"with a network, or give the folder of a copy. The cause: {reason}"
        ) from error
    raise InputError(f"{name} has no weights that `transformers` reads")
