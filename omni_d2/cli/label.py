"""Turn unlabelled images and videos into a data set, labelled by a model."""

import argparse
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from .models import add_model_arguments, detector_from

if TYPE_CHECKING:
    from ..conversion.outcome import Outcome
    from ..teaching.writing import Thresholds, Written

_COUNT, _SURE, _UNSURE = 500, 0.93, 0.6
_NEXT = (
    "Next, train a fast model on it: omni-d2 train --config-file configs/gscnn/r18_fast.yaml "
    "--data D. To correct the labels in a labelling tool first: omni-d2 convert D FOLDER."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to its `parser`."""
    add_model_arguments(parser)
    add = parser.add_argument
    add("inputs", type=Path, nargs="+", metavar="INPUT", help="images, videos or folders")
    output = "a new or empty folder; after an interruption, the same command goes on"
    add("--output", type=Path, required=True, metavar="D", help=output)
    add_frame_arguments(parser, str(_COUNT))
    parser.epilog = _NEXT


def add_frame_arguments(parser: argparse._ActionsContainer, count: str) -> None:
    """Add the options for labels from detections to `parser`. `count` describes its default."""
    add = parser.add_argument
    add("--count", type=int, metavar="N", help=f"at most so many varied frames ({count})")
    add("--sure", type=float, metavar="S", help=f"from this score up, an object ({_SURE})")
    unsure = f"from this score up, neither an object nor background ({_UNSURE})"
    add("--unsure", type=float, metavar="S", help=unsure)
    camera = "a camera, or a rig in one image (default: as in predict)"
    add("--camera", type=Path, metavar="FILE", help=camera)


def thresholds_from(arguments: argparse.Namespace) -> "Thresholds":
    """Check the parsed `arguments` of `add_frame_arguments`, and give their thresholds."""
    if arguments.count is not None and arguments.count < 1:
        raise InputError(f"--count is {arguments.count}, but should be 1 or more")

    from ..teaching.writing import Thresholds

    sure = _SURE if arguments.sure is None else arguments.sure
    return Thresholds(sure, min(_UNSURE, sure) if arguments.unsure is None else arguments.unsure)


def run(arguments: argparse.Namespace) -> int:
    """Label. Returns the exit status: 1 if some files could not be read, or else 0."""
    thresholds = thresholds_from(arguments)

    from ..conversion.outcome import Outcome
    from ..detectors.hub import ALIASES
    from ..io.output_folder import refuse_full_folder
    from ..predict.inputs import find_inputs
    from ..teaching.labelling import label_files
    from ..views.rigs import load_camera_or_rig

    refuse_full_folder(arguments.output)
    camera = load_camera_or_rig(arguments.camera) if arguments.camera else None
    inputs, outcome = find_inputs(arguments.inputs, camera), Outcome()
    model = detector_from(arguments), ALIASES.get(arguments.model, arguments.model)
    count = arguments.count or _COUNT
    written = label_files(*model, inputs, arguments.output, count, thresholds, outcome)
    return report(written, outcome)


def report(written: Sequence["Written"], outcome: "Outcome") -> int:
    """Print what was `written`, and the next command. Returns the exit status by `outcome`."""
    if len(written) > 1:
        print(f"The frames are from {len(written)} cameras, and each has a data set of its own.")
    for each in written:
        print(each.summary)
    if outcome.failures:
        print(f"{len(outcome.failures)} files could not be read whole or placed.")
    first = written[0]
    folder = shlex.quote(str(first.folder))
    train = f"omni-d2 train --data {folder} --config-file configs/"
    print(f"To look at the labels: omni-d2 check {folder} --draw samples")
    if first.camera.mount.height and len(first.classes) == 1:
        print(f"To train OmniDRL: {train}omnidrl/fast.yaml")
    print(f"Next, train a fast model: {train}gscnn/r18_fast.yaml")
    return int(bool(outcome.failures))
