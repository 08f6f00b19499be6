"""What `check` says of a data set."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict

from ..conventions import FULL_SPHERE
from .dataset import Dataset
from .records import Problem
from .review import (
    Counts,
    check_classes,
    check_duplicates,
    check_file_ends,
    check_ids,
    count_objects,
)
from .tags import tag_notes

_EXAMPLES = 5
_CROWDS = (
    "crowds are neither learned nor scored; if they are single objects, as CVAT's masks are, "
    "write `crowds: objects` in dataset.yaml"
)


def review(dataset: Dataset) -> dict[str, Counts]:
    """Give `dataset` the problems and notes that loading leaves out. Returns counts by split."""
    dataset.problems += [*check_file_ends(dataset), *check_duplicates(dataset), *check_ids(dataset)]
    counts = {k: count_objects(images, dataset.classes) for k, images in dataset.splits.items()}
    dataset.problems += check_classes(dataset, counts)
    if any(each.crowds for each in counts.values()):
        dataset.notes.append(_CROWDS)
    dataset.notes += tag_notes(dataset.images)
    if dataset.description.camera_file:
        from .placing import check_against_camera  # torch loads only where it is needed

        dataset.problems += check_against_camera(dataset)
    return counts


def has_usable_object(dataset: Dataset) -> bool:
    """Whether any split of a reviewed `dataset` has an object to train or score on."""
    unfit = {x.file for x in dataset.problems if x.kind == "image does not fit the camera"}
    images = (image for split in dataset.splits.values() for image in split)
    fitting = (image for image in images if str(image.path) not in unfit)
    return any(count_objects([image], dataset.classes).objects for image in fitting)


def as_text(dataset: Dataset, counts: dict[str, Counts]) -> str:
    """The summary of `dataset` for people, with the `counts` that `review` gave."""
    lines = *_images(dataset), *_objects(dataset, counts), *_problems(dataset.problems)
    return "\n".join([*lines, *(f"Note: {note}" for note in dataset.notes)])


def as_document(dataset: Dataset, counts: dict[str, Counts]) -> dict:
    """The summary of `dataset` for JSON, with the `counts` that `review` gave."""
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
    apart = [f"{kind}: {n.total()}" for kind, n in totals.items() if n and kind != "objects"]
    besides = f" (besides {', '.join(apart)})" if apart else ""
    yield f"{totals['objects'].total()} objects{besides}"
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
