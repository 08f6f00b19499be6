"""Summarise a data set and list its problems."""

import argparse
import gc
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from ..conventions import FULL_SPHERE
from ..labels import Dataset, Problem, load_dataset
from ..labels.review import (
    Counts,
    check_classes,
    check_duplicates,
    check_file_ends,
    check_ids,
    count_objects,
)
from ..labels.tags import tag_notes

_EXAMPLES = 5
_CROWDS = (
    "crowds are neither learned nor scored; if they are single objects, as CVAT's masks are, "
    "write `crowds: objects` in dataset.yaml"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to its `parser`."""
    parser.add_argument("data", type=Path, help="a data set's folder or description file")
    parser.add_argument("--json", action="store_true", help="print JSON, with every problem")
    draw = "draw the labels of sample images into this folder"
    parser.add_argument("--draw", type=Path, metavar="FOLDER", help=draw)
    parser.add_argument("--samples", type=int, default=12, metavar="N", help="(%(default)s)")


def run(arguments: argparse.Namespace) -> int:
    """Print the summary. Returns the exit status: 1 if no split has a usable object, or else 0."""
    dataset = _load(arguments.data)
    dataset.problems += [*check_file_ends(dataset), *check_duplicates(dataset), *check_ids(dataset)]
    counts = {k: count_objects(images, dataset.classes) for k, images in dataset.splits.items()}
    dataset.problems += check_classes(dataset, counts)
    if any(each.crowds for each in counts.values()):
        dataset.notes.append(_CROWDS)
    dataset.notes += tag_notes(dataset.images)
    if dataset.description.camera_file:
        from ..labels.placing import check_against_camera  # torch loads only where it is needed

        dataset.problems += check_against_camera(dataset)
    if arguments.draw:
        from ..vis.samples import draw_samples

        count = draw_samples(dataset, arguments.draw, max(0, arguments.samples))
        print(f"Drew the labels of {count} images into {arguments.draw}", file=sys.stderr)
    if arguments.json:
        print(json.dumps(_summary(dataset, counts), indent=2))
    else:
        lines = *_images(dataset), *_objects(dataset, counts), *_problems(dataset.problems)
        print("\n".join([*lines, *(f"Note: {note}" for note in dataset.notes)]))
    if _has_usable_object(dataset):
        return 0
    print(f"error: {arguments.data} has no usable object to train or score on", file=sys.stderr)
    return 1


def _load(data: Path) -> Dataset:
    gc.disable()  # it would search the growing lists of labels for cycles, again and again
    try:
        return load_dataset(data)
    finally:
        gc.enable()


def _has_usable_object(dataset: Dataset) -> bool:
    unfit = {x.file for x in dataset.problems if x.kind == "image does not fit the camera"}
    images = (image for split in dataset.splits.values() for image in split)
    fitting = (image for image in images if str(image.path) not in unfit)
    return any(count_objects([image], dataset.classes).objects for image in fitting)


def _summary(dataset: Dataset, counts: dict[str, Counts]) -> dict:
    return {
        "images": len(dataset.images),
        "objects": dict(sorted(dataset.object_counts.items())),
        "splits": {name: len(images) for name, images in dataset.splits.items()},
        "objects_by_split": {split: vars(each) for split, each in counts.items()},
        "problems": [asdict(problem) for problem in dataset.problems],
        "notes": dataset.notes,
    }


def _images(dataset: Dataset) -> Iterator[str]:
    yield f"{len(dataset.images)} images"
    for name, images in dataset.splits.items():
        yield f"  {name}: {len(images)}, {sum(image.usable for image in images)} usable"
    folders = {image.path.parent for image in dataset.images}
    if len(folders) > sum(map(bool, dataset.splits.values())):
        yield f"  (from {len(folders)} recordings or folders)"
    if dataset.train_split is None:
        yield "  (there is no train split, so it serves for scoring alone)"
    if dataset.split_by_us:
        yield "  (the data has no test split, so about a fifth of it is held out)"
    if not dataset.description.states_camera and dataset.latitude != FULL_SPHERE:
        south, north = dataset.latitude
        yield f"  (by their shape or GPano tags, they cover latitudes {south:.1f} to {north:.1f})"


def _objects(dataset: Dataset, counts: dict[str, Counts]) -> Iterator[str]:
    """A line for each class's targets, and under it one for each kind that is no target."""
    totals = vars(count_objects(dataset.images, dataset.classes))
    apart = [f"{kind}: {each.total()}" for kind, each in totals.items() if each]
    apart = [entry for entry in apart if not entry.startswith("objects")]
    yield f"{totals['objects'].total()} objects" + f" (besides {', '.join(apart)})" * bool(apart)
    for name, _ in dataset.object_counts.most_common():
        for kind, total in totals.items():
            in_splits: dict[str, Counter[str]] = {k: vars(each)[kind] for k, each in counts.items()}
            shares = ", ".join(f"{split} {each[name]}" for split, each in in_splits.items())
            if kind == "objects":
                yield f"  {name}: {total[name]} ({shares})"
            elif total[name]:
                yield f"    {kind}: {total[name]} ({shares})"


def _problems(problems: list[Problem]) -> Iterator[str]:
    yield f"{len(problems)} problems"
    by_kind = defaultdict(list)
    for problem in problems:
        by_kind[problem.kind].append(problem)
    for kind, alike in by_kind.items():
        yield f"  {kind}: {len(alike)}"
        yield from (f"    {problem}" for problem in alike[:_EXAMPLES])
        if len(alike) > _EXAMPLES:
            yield f"    and {len(alike) - _EXAMPLES} more, which --json lists"
