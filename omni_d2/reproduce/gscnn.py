"""Tables 2 to 9 and Figure 6 of the G-SCNN paper."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from detectron2.data import DatasetCatalog

from ..checkpoints.loading import load_exactly
from ..checkpoints.reading import read_checkpoint
from ..config.loading import restore_config
from ..data import register_dataset
from ..data.single_objects import register_objects
from ..engine.run_folder import FINAL_MODEL
from ..labels import Description, load_dataset
from ..methods import build_mapper
from ..modeling import ObjectClassifier, build_model
from ..vis import plots
from .folder import ROLE
from .runs import Outcome, Run, Study, carry_out
from .tables import Table, scores

TABLES = (2, 3, 4, 5, 6, 7, 8, 9)
DEFAULT_TABLES = (2, 3, 4, 5, 6, 8)
_ITERATIONS = 70_000


class _Detector(NamedTuple):
    key: str
    # The paper's mAP50 and mAP75: plain, trained with rotations, and also tested with them.
    plain: tuple[float, float]
    augmented: tuple[float, float]
    rotated: tuple[float, float]
    signs: tuple[float, float]  # AP50, without and with rotations
    hours: float


_DETECTORS = {
    "Faster R-CNN": _Detector(
        "faster_rcnn", (57.9, 31.1), (63.6, 36.1), (59.7, 34.4), (19.88, 25.31), 2.9
    ),
    "FPN": _Detector("fpn", (59.4, 25.1), (63.6, 27.9), (60.6, 26.6), (23.2, 32.2), 6.5),
    "Faster R-CNN+": _Detector(
        "faster_rcnn_plus", (57.5, 30.6), (61.1, 32.8), (59.2, 31.6), (17.49, 20.72), 4.3
    ),
    "SCNN": _Detector("scnn", (33.9, 19.2), (34.0, 19.3), (33.0, 18.2), (9.91, 8.25), 14.9),
    "SSD": _Detector("ssd512", (56.7, 24.5), (57.9, 24.7), (57.0, 24.4), (17.17, 17.61), 2.5),
    "G-SCNN": _Detector("gscnn", (60.0, 33.9), (64.1, 39.2), (62.0, 36.9), (17.62, 24.21), 32.6),
}
# The paper's mAP50, mAP75 and seconds a step.
_ENCODERS = {
    "vgg16": (60.0, 33.8, 1.67),
    "vgg19": (55.1, 28.2, 1.69),
    "resnet50": (57.4, 29.6, 3.42),
    "resnet101": (57.8, 30.1, 3.47),
    "resnet152": (60.2, 32.5, 3.50),
}
_ACCURACIES = {
    ("spherical", "random"): 93.2,
    ("spherical", "left_right"): 86.7,
    ("planar", "random"): 88.4,
    ("planar", "left_right"): 18.5,
}


def _detector(study: Study, key: str, augmented: bool) -> Run:
    config = f"laptop/{key}.yaml"
    if study.paper_size:
        config = "gscnn/vgg16_whu.yaml" if key == "gscnn" else f"baselines/{key}_whu.yaml"
    options = (
        ["INPUT.ROTATION", "eight", "TEST.ROTATIONS", "8"]
        if augmented
        else ["INPUT.ROTATION", "none"]
    )
    return Run(f"{key}_rotations" if augmented else key, config, options, share=0.5, timed_as=key)


def _encoder(study: Study, name: str) -> Run:
    if not study.paper_size:
        options = ["INPUT.ROTATION", "none", "MODEL.TIMM.NAME", f"{name}.tv_in1k"]
        return Run(f"gscnn_{name}", "laptop/gscnn.yaml", options)
    if name == "vgg16" and not study.minutes:
        return _detector(study, "gscnn", augmented=False)
    return Run(f"gscnn_{name}", f"gscnn/{name}_whu.yaml", ["INPUT.ROTATION", "none"])


def _classifier(study: Study, network: str, split: str) -> Run:
    config = f"{'baselines' if study.paper_size else 'laptop'}/classifier_{network}.yaml"
    name = f"classifier_{network}"
    return Run(
        f"{name}_{split}", config, ["MODEL.CLASSIFIER.SPLIT", split], share=0.25, timed_as=name
    )


def _with_smallest_class(data: Description) -> tuple[Description, str]:
    """The class of the least median area, ignored or not, among those that are not stray."""
    dataset, areas = load_dataset(data), defaultdict(list)
    for label in (label for image in dataset.images for label in image.labels):
        x1, y1, x2, y2 = label.box or (0, 0, *(label.spherical_box or (0,) * 4)[2:4])
        areas[label.name].append((x2 - x1) * (y2 - y1))
    common = [name for name in areas if len(areas[name]) >= dataset.object_counts.total() / 50]
    small = min(common or areas, key=lambda name: statistics.median(areas[name]), default="")
    if small in dataset.classes:
        return data, small
    ignore = tuple(name for name in data.ignore if name != small)
    return replace(data, classes=(*dataset.classes, small), ignore=ignore), small


def reproduce(study: Study, wanted: Sequence[int]) -> list[Table]:
    """Carry out the runs of `study` that the `wanted` tables need, and return those tables."""

    def detectors(augmented: bool, data: Description = study.data) -> dict[str, Run]:
        runs = {name: _detector(study, each.key, augmented) for name, each in _DETECTORS.items()}
        if data == study.data:
            return runs
        return {key: replace(run, name=f"{run.name}_small", data=data) for key, run in runs.items()}

    small_data, small = _with_smallest_class(study.data) if 7 in wanted else (study.data, "")
    plain, augmented = detectors(False), detectors(True)
    signs = [detectors(rotations, small_data) for rotations in (False, True)]
    classifiers = {pair: _classifier(study, *pair) for pair in _ACCURACIES}
    encoders = {name: _encoder(study, name) for name in _ENCODERS}
    needs: dict[int, list[Run]] = {
        2: [*classifiers.values()],
        **{number: [*plain.values()] for number in (3, 4, 8)},
        **{number: [*augmented.values()] for number in (5, 6)},
        7: [*signs[0].values(), *signs[1].values()],
        9: [*encoders.values()],
    }
    done = carry_out(study, [run for number in wanted for run in needs[number]])

    def by_method(runs: dict) -> dict:
        return {name: done[run.name] for name, run in runs.items()}

    builders = {
        2: lambda: _classification(by_method(classifiers)),
        3: lambda: _detection("3: AP50", by_method(plain), "plain", ["AP50"]),
        4: lambda: _detection("4: AP75", by_method(plain), "plain", ["AP75"]),
        5: lambda: _detection("5: trained with rotations", by_method(augmented), "augmented"),
        6: lambda: _detection("6: also tested with rotations", by_method(augmented), "rotated"),
        7: lambda: _small_objects(small, *map(by_method, signs)),
        8: lambda: _times(by_method(plain)),
        9: lambda: _encoders(by_method(encoders)),
    }
    if study.minutes != 0:
        for name, runs, numbers in (("plain", plain, {3, 4}), ("rotations", augmented, {5, 6})):
            if numbers & set(wanted):
                curves = {
                    k: each.load("precision_recall.json")[0]["bbox"]
                    for k, each in by_method(runs).items()
                    if each.folders
                }
                with study.folder.writing(f"precision_recall_{name}.png", ROLE) as path:
                    plots.precision_recall(curves, path)
        if 2 in wanted and all(each.folders for each in by_method(classifiers).values()):
            _figure_6(study, by_method(classifiers))
    return [builders[number]() for number in wanted]


def _classification(outcomes: dict[tuple[str, str], Outcome]) -> Table:
    table = Table(2, "Table 2: classification accuracy")
    for (network, split), outcome in outcomes.items():
        metrics = {
            "accuracy": "accuracy",
            "mean over classes": "class_mean",
            "commonest class": "commonest_class",
        }
        row = {title: scores(outcome, "classification", key) for title, key in metrics.items()}
        table.rows[f"{network}, {split.replace('_', ' to ')}"] = row | {
            "paper": str(_ACCURACIES[network, split])
        }
    return table


def _detection(
    title: str, outcomes: dict[str, Outcome], test: str, metrics: Sequence[str] = ("AP50", "AP75")
) -> Table:
    """The classes' scores are by the first metric."""
    table = Table(int(title[0]), f"Table {title}")
    task = "rotated_bbox" if test == "rotated" else "bbox"
    for name, outcome in outcomes.items():
        known = {key: None for results in outcome.load() for key in results.get(task, {})}
        prefix = f"{metrics[0]}-"
        row = {key: scores(outcome, task, key) for key in known if key.startswith(prefix)}
        row |= {f"m{metric}": scores(outcome, task, metric) for metric in metrics}
        published = dict(zip(("AP50", "AP75"), getattr(_DETECTORS[name], test), strict=True))
        table.rows[name] = row | {
            f"paper's m{metric}": str(published[metric]) for metric in metrics
        }
    return table


def _small_objects(small: str, plain: dict[str, Outcome], augmented: dict[str, Outcome]) -> Table:
    table = Table(7, f"Table 7: AP50 of the smallest class, {small}")
    for name, detector in _DETECTORS.items():
        table.rows[name] = {
            "plain": scores(plain[name], "bbox", f"AP50-{small}"),
            "with rotations": scores(augmented[name], "bbox", f"AP50-{small}"),
            "seconds a step": [plain[name].seconds_per_step],
            "paper's, plain": str(detector.signs[0]),
            "paper's, with rotations": str(detector.signs[1]),
        }
    return table


def _times(outcomes: dict[str, Outcome]) -> Table:
    table = Table(8, "Table 8: training time")
    for name, outcome in outcomes.items():
        table.rows[name] = {
            "steps trained": [outcome.steps],
            "seconds a step": [outcome.seconds_per_step],
            f"hours for {_ITERATIONS:,} steps": [outcome.seconds_per_step * _ITERATIONS / 3600],
            "paper's hours": str(_DETECTORS[name].hours),
        }
    return table


def _encoders(outcomes: dict[str, Outcome]) -> Table:
    table = Table(9, "Table 9: G-SCNN's encoders")
    for name, outcome in outcomes.items():
        row = {f"m{metric}": scores(outcome, "bbox", metric) for metric in ("AP50", "AP75")}
        row["seconds a step"] = [outcome.seconds_per_step]
        published = zip(list(row), _ENCODERS[name], strict=True)
        table.rows[name] = row | {f"paper's {key}": str(value) for key, value in published}
    return table


def _figure_6(study: Study, outcomes: dict[tuple[str, str], Outcome]) -> None:
    """What the two trained classifiers make of the largest test object."""
    dataset = register_dataset("figure", study.data)
    _, test = register_objects(
        [f"figure_{split}" for split in (dataset.train_split, dataset.test_split) if split],
        "random",
    )
    record = max(DatasetCatalog.get(test), key=lambda r: r["object_box"][3] - r["object_box"][1])
    maps = {}
    for network in ("planar", "spherical"):
        stored = read_checkpoint(outcomes[network, "random"].folders[0] / FINAL_MODEL)
        assert stored.description is not None
        cfg = restore_config(stored.description.settings, ["MODEL.WEIGHTS", stored.source])
        model, given = build_model(cfg).eval(), build_mapper(cfg, is_train=False)(record)
        assert isinstance(model, ObjectClassifier)
        load_exactly(model, stored)
        maps[network] = model.feature_maps(given).cpu()
    image = given["image"].permute(1, 2, 0).numpy()
    with study.folder.writing("feature_maps.png", ROLE) as path:
        plots.feature_maps(image, record["object_box"], maps["planar"], maps["spherical"], path)
