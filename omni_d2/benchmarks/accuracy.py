"""G-SCNN, its stock twin and a planar head, trained for equal times and scored on real sets."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from detectron2.config import CfgNode

from ..config.checks import leaves
from ..config.loading import default_config, load_config
from ..errors import InputError
from ..reproduce.folder import ROLE, StudyFolder
from ..reproduce.runs import Run, is_done, threads_for, train_all
from ..threads import cores
from .accuracy_sets import BenchmarkSet
from .accuracy_table import SETTINGS, seed_folders, stored_settings, write_table

MODELS = {
    "gscnn": "gscnn/r18_fast.yaml",
    "twin": "baselines/faster_rcnn_r18.yaml",
    "planar": "baselines/planar_head_r18.yaml",
}
# The twin's input on a set, and on that set's tuning split.
_TWIN_OPTIONS = {
    "robocup": "INPUT.WIDTH 608 INPUT.HEIGHT 800 INPUT.ROTATION none",
    "meetings": "",
    "street_strips": "INPUT.WIDTH 1504",
}
_ROTATION_TEST = ("TEST.ROTATIONS", "8", "TEST.ROTATION_OFFSET", "17")
_SET_BY_FLAGS = ("SEED", "OUTPUT_DIR", "SOLVER.MINUTES")


@dataclass(frozen=True)
class Terms:
    """What is equal for all runs in one table.

    Attributes:
        minutes: of training.
        jobs: how many runs share the machine.
        one_rotation: whether the rotation test gives each image only one of its angles.
        options: KEY VALUE overrides.
    """

    minutes: float
    jobs: int = 1
    one_rotation: bool = False
    options: Sequence[str] = ()


def compare(
    sets: Sequence[BenchmarkSet], models: Sequence[str], seeds: int, terms: Terms, output: Path
) -> tuple[Path, Path]:
    """Train each of the `models` on each of the `sets` for each of the `seeds` that `output` lacks.

    Returns:
        The Markdown and the JSON file of the table, which has all the runs in `output`.
    """
    _check(models, terms)
    with StudyFolder(output) as folder:
        pairs = []
        for data in sets:
            # A model that is not asked for stays in the table, so its settings must still hold.
            earlier = [model for model in MODELS if seed_folders(output / data.name / model)]
            pairs += [(data, model) for model in dict.fromkeys([*models, *earlier])]
        _claim(folder, {f"{x.name}/{model}": _settings(x, model, terms) for x, model in pairs})

        runs = []
        for seed in range(seeds):  # seed by seed, so that a partial table is balanced
            for data, model in pairs:
                name = f"{data.name}/{model}/seed{seed}"
                own = "SEED", str(seed), "OUTPUT_DIR", str(output / name)
                options = [*_options(data, model, terms), *own]
                if model in models and not is_done(output / name):
                    runs.append(Run(name, MODELS[model], options, data=data.description))

        writing = threading.Lock()

        def update_table(*_: object) -> None:
            with writing:
                write_table(folder)

        train_all(runs, terms.jobs, update_table)
        return write_table(folder)


def _check(models: Sequence[str], terms: Terms) -> None:
    if unknown := set(models) - MODELS.keys():
        raise InputError(f"There is no model {min(unknown)}; there are {', '.join(MODELS)}")
    if clash := set(terms.options[::2]) & set(_SET_BY_FLAGS):
        raise InputError(
            f"--seeds, --output and --minutes decide {min(clash)}: leave it out of --set"
        )
    if terms.jobs > cores():
        raise InputError(f"--jobs is {terms.jobs}, and each needs one of the {cores()} cores")


def _options(data: BenchmarkSet, model: str, terms: Terms) -> list[str]:
    options = ["SOLVER.MINUTES", str(terms.minutes), "TEST.MAX_IMAGES", "0"]
    if data.is_whole_sphere:
        options += [*_ROTATION_TEST, "TEST.ONE_ROTATION_EACH", str(terms.one_rotation)]
    if model == "twin":
        options += [] if data.wraps else ["INPUT.ROTATION", "none"]
        options += _TWIN_OPTIONS.get(data.name.removesuffix("_tuning"), "").split()
    return [*options, *terms.options]


def _settings(data: BenchmarkSet, model: str, terms: Terms) -> dict[str, dict]:
    """All that decides a model's scores on a set. A config that cannot work fails here."""
    cfg = load_config(MODELS[model], _options(data, model, terms))
    shared = {
        "--minutes": terms.minutes,
        "--one-rotation": terms.one_rotation,
        "--set": list(terms.options),
        "--device": cfg.MODEL.DEVICE,
        "cores for each of --jobs": threads_for(terms.jobs),
        "--jobs on a GPU": 0 if cfg.MODEL.DEVICE == "cpu" else terms.jobs,
    }
    return {"shared": shared, "own": {"data": data.fingerprint} | _as_text(cfg)}


def _as_text(cfg: CfgNode) -> dict[str, str]:
    return {key: json.dumps(value) for key, value in leaves(cfg) if key != "OUTPUT_DIR"}


def _claim(folder: StudyFolder, wanted: dict[str, dict[str, dict]]) -> None:
    """Store the `wanted` settings by "<set>/<model>", unless `folder` has runs with others."""
    stored, defaults = stored_settings(folder), _as_text(default_config())
    shared = next(iter(wanted.values()))["shared"]
    for before in stored.values():
        if changed := [key for key in shared if before["shared"].get(key) != shared[key]]:
            raise InputError(
                f"{folder.path} holds runs with other {changed[0]}: "
                f"{before['shared'].get(changed[0])}. Repeat that, or give a new --output."
            )
    for pair, settings in wanted.items():
        place = folder.path / pair
        if not seed_folders(place):
            continue
        advice = "Delete that folder to run them again, or give a new --output."
        if pair not in stored:
            raise InputError(f"{place} holds runs whose {SETTINGS} is changed or gone. {advice}")
        own = defaults | stored[pair]["own"]  # a key that is new since then had its default
        if changed := [key for key, value in settings["own"].items() if own[key] != value]:
            raise InputError(f"{place} holds runs with other {changed[0]}. {advice}")
    for pair, settings in wanted.items():
        if pair not in stored:
            folder.write_json(f"{pair}/{SETTINGS}", settings, ROLE)
