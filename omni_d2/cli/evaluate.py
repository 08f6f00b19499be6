"""Score any model on any data set."""

import argparse
from pathlib import Path

from ..errors import InputError
from .models import add_model_arguments, detector_from

_OVERLAPS = ("wrapped", "planar", "rectangles", "spherical", "ground")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to its `parser`."""
    add_model_arguments(parser)
    add = parser.add_argument
    add("--data", type=Path, required=True, help="a data set's folder or description file")
    output = "a folder for scores and report, or a .json file for the scores alone (%(default)s)"
    add("--output", type=Path, default=Path("output/evaluate"), metavar="F", help=output)
    pair = "classes whose names differ, the model's first, as in 'sports ball=ball'"
    add("--pair", nargs="+", action="extend", default=[], metavar="NAME=NAME", help=pair)
    add("--split", metavar="NAME", help="(default: test, or else val, or else all images)")
    camera = "(default: the data set's, the checkpoint's, or recognised)"
    add("--camera", type=Path, metavar="FILE", help=camera)
    overlap = "how boxes are compared, the main way first (default: by the labels' shape)"
    add("--overlap", nargs="+", choices=_OVERLAPS, default=[], help=overlap)
    rotations = "also score each panorama turned to N even angles"
    add("--rotations", type=int, default=0, metavar="N", help=rotations)
    add("--max-images", type=int, default=0, metavar="N", help="only so many, evenly spaced")


def run(arguments: argparse.Namespace) -> None:
    """Print the scores, and write them with their report."""
    if min(arguments.rotations, arguments.max_images) < 0:
        raise InputError("--rotations and --max-images cannot be negative")

    from ..engine.class_pairs import ClassPairs
    from ..engine.evaluating import images_to_score, load_for_scoring, score_on, split_to_score
    from ..engine.run_folder import EVALUATION, RESULTS, RunFolder
    from ..engine.scoring import write_scores
    from ..evaluation.tables import score_tables

    dataset = load_for_scoring(arguments.data, arguments.camera)
    images = images_to_score(dataset, arguments.split, arguments.max_images)
    wanted, arguments.classes = arguments.classes, []  # they may be the data's names
    detector = detector_from(arguments)
    pairs = ClassPairs.match(detector.classes, dataset.classes, arguments.pair, wanted)

    output = arguments.output
    is_file = output.suffix.lower() == ".json" and not output.is_dir()
    with RunFolder(output.parent if is_file else output) as folder:
        scored = score_on(detector, dataset, images, pairs, arguments.overlap, arguments.rotations)
        print(score_tables(scored.results, dataset.labelled_by), flush=True)
        if is_file and output.name != RESULTS:
            path = folder.write_json(output.name, scored.results, "named scores")
            print(f"The scores are in {path}")
        else:
            scored.facts = {"Model": arguments.model, "Data": str(arguments.data)}
            scored.facts["Split"] = split_to_score(dataset, arguments.split)
            scored.labelled_by = dataset.labelled_by
            write_scores({"": scored}, folder, EVALUATION, folder.place_for_evaluation())
