"""Keeps some of a model's classes."""

import difflib
from collections.abc import Sequence
from dataclasses import replace

import torch

from ..detections import Detections
from ..errors import InputError
from ..geometry.standing_classes import plain_name
from ..io.values import Identifier

UNUSED = "N/A"  # what models of COCO call the ids that it skips


class ClassChoice:
    """The `wanted` ones of a model's classes, or all if none is wanted.

    Args:
        names, ids: of each class of the model.
        wanted: names, in any case, and with or without spaces.

    Attributes:
        names, ids: of the chosen classes, in the model's order.
    """

    def __init__(
        self, names: Sequence[str], ids: Sequence[Identifier], wanted: Sequence[str] = ()
    ) -> None:
        known = {plain_name(name): name for name in names if name != UNUSED}
        keys = {plain_name(name): name for name in wanted}
        if unknown := keys.keys() - known.keys():
            key = min(unknown)
            near = [known[each] for each in difflib.get_close_matches(key, known, n=1)]
            hint = f"Did you mean {near[0]}? " if near else ""
            raise InputError(
                f"The model has no class {keys[key]}. {hint}It has {', '.join(known.values())}."
            )
        chosen = [index for index, name in enumerate(names) if not keys or plain_name(name) in keys]
        chosen = [index for index in chosen if names[index] != UNUSED]
        self.names, self.ids = [names[i] for i in chosen], [ids[i] for i in chosen]
        new_index = {old: new for new, old in enumerate(chosen)}
        self._new_indices = [new_index.get(old) for old in range(len(names))]

    def __call__(self, found: Detections) -> Detections:
        """The chosen ones of what the model `found`, with classes that index `names`."""
        return reindexed(found, self._new_indices)


def reindexed(found: Detections, new_indices: Sequence[int | None]) -> Detections:
    """The objects `found`, with each class i as `new_indices[i]`, or left out if that is None."""
    table = torch.tensor([-1 if new is None else new for new in new_indices], dtype=torch.long)
    classes = table[found.classes]
    return replace(found, classes=classes)[classes >= 0]
