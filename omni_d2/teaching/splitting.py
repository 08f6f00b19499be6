"""Divides frames into `train` and `val`, so that no moment is on both sides."""

from collections.abc import Sequence
from itertools import groupby

from .frames import Frame

TRAIN, VAL, GAP = "train", "val", "gap"
_VAL_SHARE = 0.15
_VAL_RANGE = (0.08, 0.35)  # the shares that whole recordings may make up
_GAP_SHARE, _LARGEST_GAP_SHARE = 0.05, 0.2
_GAP_SECONDS = 2.0


def split_names(frames: Sequence[Frame]) -> list[str]:
    """`TRAIN`, `VAL` or `GAP` for each of the `frames`, which are in their order.

    Whole recordings are held out if some make up a fitting share. Otherwise the end of each one
    is, after a gap.
    """
    recordings = [list(own) for _, own in groupby(frames, lambda frame: frame.recording)]
    held_out = _held_out([len(own) for own in recordings])
    if held_out:
        return [VAL if i in held_out else TRAIN for i, own in enumerate(recordings) for _ in own]
    return [name for own in recordings for name in _by_time(own)]


def _held_out(lengths: list[int]) -> set[int]:
    """From the last recording backwards, those that bring `val` nearer to its share."""
    total, chosen, count = sum(lengths), set(), 0
    least, most = (share * total for share in _VAL_RANGE)
    for index, length in reversed(list(enumerate(lengths))):
        is_nearer = count + length / 2 < _VAL_SHARE * total
        if count + length <= most and (is_nearer or count < least):
            chosen.add(index)
            count += length
    return chosen if count >= least else set()


def _by_time(frames: list[Frame]) -> list[str]:
    if len(frames) < 3:  # too few for a gap
        return [TRAIN] * len(frames)
    val = max(1, round(_VAL_SHARE * len(frames)))
    before, start = frames[:-val], frames[-val]
    gap = max(1, round(_GAP_SHARE * len(frames)))
    if start.source.is_video:
        too_near = sum(start.seconds - frame.seconds < _GAP_SECONDS for frame in before)
        gap = max(gap, min(too_near, round(_LARGEST_GAP_SHARE * len(frames))))
    return [TRAIN] * (len(before) - gap) + [GAP] * gap + [VAL] * val
