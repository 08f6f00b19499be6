"""Tables II and III and Figure 5 of the OmniDRL paper."""

from collections.abc import Sequence

from ..checkpoints.reading import read_checkpoint
from ..engine.run_folder import FINAL_MODEL
from ..vis import plots
from .folder import ROLE
from .runs import Run, Study, carry_out
from .tables import Table, scores

TABLES = DEFAULT_TABLES = (2, 3)

_CONFIGS = {
    "SotA": "sota",
    "SotAU": "sota_unwrapped",
    "Ours": "paper_single_task",
    "OursV2": "paper",
}
_LAPTOP = {"CROP_SIZE": [64, 64], "EPISODES": 32, "TARGET_PERIOD": 100, "REPLAY_MB": 2000}
_COLUMNS = {
    2: {
        "steps": "steps",
        "IoU": "IoU",
        "correct %": "correct",
        "by rectangle": "correct_rectangle",
        "triggered %": "triggered",
    },
    3: {
        "RMSE rho (m)": "rmse_rho_m",
        "RMSE beta (rad)": "rmse_beta_rad",
        "deviation of rho": "std_rho_m",
        "deviation of beta": "std_beta_rad",
        "paired %": "paired",
    },
}
_PUBLISHED: dict[str, dict[str, float]] = {
    "SotA": {"steps": 62.65, "IoU": 0.385, "correct": 83.9, "transitions": 975_000},
    "SotAU": {"steps": 28.464, "correct": 77.2, "transitions": 1_385_000},
    "Ours": {"steps": 27.85, "IoU": 0.623, "correct": 71.3, "transitions": 1_306_000}
    | {"rmse_rho_m": 0.6748, "rmse_beta_rad": 0.0875, "std_rho_m": 0.4097, "std_beta_rad": 0.0837},
    "OursV2": {"steps": 21.39, "IoU": 0.718, "correct": 86.5, "transitions": 936_000}
    | {"rmse_rho_m": 0.5541, "rmse_beta_rad": 0.0316, "std_rho_m": 0.5506, "std_beta_rad": 0.0318},
}


def _run(study: Study, key: str) -> Run:
    changes = {} if study.paper_size else _LAPTOP
    options = [
        part for name, value in changes.items() for part in (f"MODEL.OMNIDRL.{name}", str(value))
    ]
    return Run(key, f"omnidrl/{key}.yaml", options)


def reproduce(study: Study, wanted: Sequence[int]) -> list[Table]:
    """Carry out the runs of `study`, draw the plots, and return the `wanted` tables."""
    done = carry_out(study, [_run(study, key) for key in _CONFIGS.values()])
    tables = {2: Table(2, "Table II: finding people"), 3: Table(3, "Table III: errors of position")}
    returns, curves = {}, {}
    for name, key in _CONFIGS.items():
        outcome, published = done[key], _PUBLISHED[name]
        learners = [
            read_checkpoint(folder / FINAL_MODEL).training["learner"] for folder in outcome.folders
        ]
        for number, columns in _COLUMNS.items():
            row = {title: scores(outcome, "episodes", metric) for title, metric in columns.items()}
            if number == 2:
                columns = columns | {"transitions": "transitions"}
                row |= {
                    "AP50": scores(outcome, "bbox", "AP50"),
                    "transitions": [learner["transitions"] for learner in learners],
                    "seconds a step": [outcome.seconds_per_step],
                }
            papers = {
                f"paper's {title}": str(published[metric])
                for title, metric in columns.items()
                if metric in published
            }
            tables[number].rows[name] = {**row, **papers}
        if learners:
            returns[name] = learners[0]["returns"].numpy()
            curves[name] = outcome.load("precision_recall.json")[0]["bbox"]
    if returns:
        with study.folder.writing("rewards.png", ROLE) as path:
            plots.reward_histograms(returns, path)
        with study.folder.writing("precision_recall.png", ROLE) as path:
            plots.precision_recall(curves, path)
    return [tables[number] for number in wanted]
