"""Loading and storing configs."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import Any

import detectron2
import yaml
from detectron2.config import CfgNode, get_cfg

from ..errors import InputError
from ..io.documents import mapping, parse_yaml
from .checks import REPLACED, check_config, leaves
from .hardware import pick_device
from .keys import add_omni_config
from .libraries import quieten_libraries


def default_config() -> CfgNode:
    """detectron2's defaults and omni_d2's, on whichever device there is."""
    quieten_libraries()
    cfg = get_cfg()
    add_omni_config(cfg)
    cfg.MODEL.DEVICE = "auto"
    return cfg


def find_config(file: Path | str) -> Path:
    """The path of a config `file`. One of omni_d2's or detectron2's is found from any folder."""
    zoo = Path(detectron2.__file__).parent / "model_zoo/configs"
    homes = resources.files("omni_d2.configs"), zoo
    shipped = (Path(str(home), str(file).removeprefix("configs/")) for home in homes)
    path = next(filter(Path.is_file, [Path(file), *shipped]), None)
    if path is None:
        raise InputError(f"There is no config file at {file}")
    return path


def load_config(file: Path | str, options: Sequence[str] = ()) -> CfgNode:
    """Read and check a config. Nothing in it can run code.

    Args:
        file: a YAML file, or the path below `configs/` of one that ships with omni_d2 or with
            detectron2's model zoo.
        options: KEY, VALUE, KEY, VALUE and so on, as on the command line.
    """
    path, cfg = find_config(file), default_config()
    with _merging(str(file), cfg):
        _check_files(path)
        cfg.merge_from_file(str(path), allow_unsafe=False)
    return _finish(cfg, options)


def _check_files(path: Path, children: tuple[Path, ...] = ()) -> None:
    """A config and its bases are plain YAML on this machine."""
    if path.suffix == ".py":
        raise ValueError("a Python config could run code, so only YAML is read")
    if path.resolve() in children:
        raise ValueError(f"{path.name} is its own _BASE_")
    content = path.read_bytes()
    document = mapping(parse_yaml(content, unique=False), "a config")
    if not document:
        raise ValueError(f"{path.name} is empty. Start from configs/gscnn/r18_fast.yaml.")
    if (
        b"!!python/" in content
        and document.get("MODEL", {}).get("META_ARCHITECTURE") == "RetinaNet"
    ):
        raise ValueError(
            "it describes a RetinaNet, which has no seam-free form, and whose config runs Python "
            "code. Use a Faster R-CNN or Mask R-CNN config."
        )
    bases = document.get("_BASE_", [])
    for base in [bases] if isinstance(bases, str) else bases:
        if "://" in base:
            raise ValueError(f"_BASE_ should be a file, not {base}")
        _check_files(path.parent / Path(base).expanduser(), (*children, path.resolve()))


def restore_config(settings: Mapping[str, Any], options: Sequence[str] = ()) -> CfgNode:
    """A config for this machine, from a checkpoint's `settings` and KEY VALUE `options`."""
    cfg = default_config()
    with _merging("The checkpoint's config", cfg):
        stored = {**settings, "MODEL.DEVICE": "auto"}
        cfg.merge_from_list([part for key, value in stored.items() for part in (key, repr(value))])
    return _finish(cfg, options)


@contextmanager
def _merging(source: str, cfg: CfgNode) -> Iterator[None]:
    """yacs reports bad input by assertions and assorted errors."""
    try:
        yield
    except (
        AssertionError,
        AttributeError,
        KeyError,
        OSError,
        TypeError,
        ValueError,
        yaml.YAMLError,
    ) as error:
        message = str(error).strip("'")
        if message.startswith("Non-existent"):
            close = difflib.get_close_matches(message.split()[-1], dict(leaves(cfg)), n=1)
            message += f". Did you mean {close[0]}?" if close else ""
        raise InputError(f"{source}: {message}") from error


def _finish(cfg: CfgNode, options: Sequence[str]) -> CfgNode:
    if len(options) % 2:
        raise InputError(f"Expected KEY VALUE pairs after the flags, got: {' '.join(options)}")
    defaults = dict(leaves(cfg))
    for key, value in zip(options[::2], options[1::2], strict=True):
        if key in REPLACED:
            raise InputError(f"{key} has no effect in omni_d2. {REPLACED[key]}")
        with _merging("The command line", cfg):
            # yacs would refuse `1` for a float, and a folder named `2024` for a string.
            if isinstance(defaults.get(key), float):
                value = repr(float(value))
            elif isinstance(defaults.get(key), str):
                value = repr(str(value))
            cfg.merge_from_list([key, value])
    cfg.MODEL.DEVICE = pick_device(cfg.MODEL.DEVICE)
    check_config(cfg)
    return cfg
