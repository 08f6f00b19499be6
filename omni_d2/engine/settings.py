"""Loading and storing configs."""

import difflib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import resources
from pathlib import Path

import detectron2
import yaml
from detectron2.config import CfgNode, get_cfg

from ..config import add_omni_config
from ..errors import InputError
from ..io.documents import mapping, parse_yaml
from .config_checks import REPLACED, changed_from_stock, check_config, leaves
from .hardware import pick_device
from .progress import quieten_libraries


def default_config() -> CfgNode:
    quieten_libraries()
    cfg = get_cfg()
    add_omni_config(cfg)
    cfg.MODEL.DEVICE = "auto"
    return cfg


def find_config(file: Path | str) -> Path:
    """One that ships with omni_d2 or with detectron2 is also found by its path below `configs/`."""
    zoo = Path(detectron2.__file__).parent / "model_zoo/configs"
    homes = resources.files("omni_d2.configs"), zoo
    shipped = (Path(str(home), str(file).removeprefix("configs/")) for home in homes)
    if not (path := next(filter(Path.is_file, [Path(file), *shipped]), None)):
        raise InputError(f"There is no config file at {file}")
    return path


def load_config(file: Path | str, options: Sequence[str] = ()) -> CfgNode:
    """A config file with KEY VALUE overrides."""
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
    bases = mapping(parse_yaml(path.read_bytes(), unique=False), "a config").get("_BASE_", [])
    for base in [bases] if isinstance(bases, str) else bases:
        if "://" in base:
            raise ValueError(f"_BASE_ should be a file, not {base}")
        _check_files(path.parent / Path(base).expanduser(), (*children, path.resolve()))


def dump_config(cfg: CfgNode) -> str:
    """Only what differs from detectron2's defaults, whose keys vary between its versions."""
    return yaml.safe_dump(changed_from_stock(cfg))


def restore_config(text: str, options: Sequence[str] = ()) -> CfgNode:
    """The inverse of `dump_config`, on this machine's device."""
    cfg = default_config()
    with _merging("The checkpoint's config", cfg):
        stored = yaml.safe_load(text) | {"MODEL.DEVICE": "auto"}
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
