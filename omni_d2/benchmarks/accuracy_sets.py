"""Finds the data sets of the accuracy benchmark, and tells which tests suit each."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..conventions import FULL_SPHERE
from ..errors import InputError
from ..labels import Description, load_dataset, read_description
from ..labels.cameras import stated_camera
from ..labels.description import FILE_NAMES
from ..reproduce.runs import fingerprint

DEFAULT_SETS = ("robocup", "meetings", "street_strips")
_DESCRIPTIONS = Path(__file__).parents[2] / "datasets"
_ASPECT_TOLERANCE = 0.02


@dataclass(frozen=True)
class BenchmarkSet:
    """A data set with a split to train on and one to test on.

    Attributes:
        name: in the table, and of the folder of its runs.
        fingerprint: changes with its images, labels or camera.
        wraps: False if it states a camera that does not go all the way round.
        is_whole_sphere: whether its images are whole panoramas, which get the rotation test.
    """

    name: str
    description: Description
    fingerprint: str
    wraps: bool
    is_whole_sphere: bool


def find_sets(names: Sequence[str], paths: Sequence[Path]) -> list[BenchmarkSet]:
    """The sets of these `names` in `datasets/`, and those at `paths`. With neither, the default."""
    names = names or (() if paths else DEFAULT_SETS)
    shipped = {file.stem: file for file in sorted(_DESCRIPTIONS.glob("*.yaml"))}
    if unknown := [name for name in names if name not in shipped]:
        others = f"There are {', '.join(shipped)}." if shipped else "A checkout of omni_d2 has it."
        raise InputError(
            f"There is no {unknown[0]}.yaml in {_DESCRIPTIONS}. {others} --data takes any set."
        )

    described: dict[str, Description] = {}
    for path in [*(shipped[name] for name in dict.fromkeys(names)), *paths]:
        name = _name_of(path)
        if name in described:
            raise InputError(f"Two data sets are named {name}. Rename {path}.")
        described[name] = read_description(path)
    missing = [f"{name} at {x.root}" for name, x in described.items() if not x.root.is_dir()]
    if missing:
        raise InputError(
            f"These data sets are missing: {', '.join(missing)}. Set DETECTRON2_DATASETS to the "
            "folder that holds them, or choose others with --sets or --data. datasets/README.md "
            "says where to get them."
        )
    return [_inspect(name, description) for name, description in described.items()]


def _name_of(path: Path) -> str:
    path = path.resolve()
    if path.name in (*FILE_NAMES, "data.yaml"):
        return path.parent.name
    return path.name if path.is_dir() else path.stem


def _inspect(name: str, description: Description) -> BenchmarkSet:
    dataset, camera = load_dataset(description), stated_camera(description)
    tested = dataset.splits.get(dataset.test_split or "", [])
    sizes = {image.size for image in tested if image.usable and image.size}
    if not (dataset.train_split and sizes):
        raise InputError(
            f"{name} needs images to train on and to test on. `omni-d2 check` shows what it holds."
        )
    if camera is None:
        are_two_to_one = all(abs(w / (2 * h) - 1) <= _ASPECT_TOLERANCE for w, h in sizes)
        is_whole = are_two_to_one and dataset.latitude == FULL_SPHERE
    else:
        is_whole = camera.wraps and camera.grid is not None and camera.grid.latitude == FULL_SPHERE
    wraps = camera is None or camera.wraps
    return BenchmarkSet(name, description, fingerprint(description), wraps, is_whole)
