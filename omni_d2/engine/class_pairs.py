"""Which of a model's classes mean which of a data set's."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ..detections import Detections
from ..detectors.classes import reindexed
from ..errors import InputError
from ..geometry.standing_classes import is_person, plain_name

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ClassPairs:
    """The classes that are scored. One may stand for several of the model's, or of the data's.

    Attributes:
        names: of the scored classes, as the data has them and in its order.
        of_model, of_data: the index into `names` of each class that has a pair.
    """

    names: list[str]
    of_model: dict[str, int]
    of_data: dict[str, int]

    @classmethod
    def match(
        cls,
        model: Sequence[str],
        data: Sequence[str],
        given: Sequence[str] = (),
        wanted: Sequence[str] = (),
    ) -> Self:
        """Pair classes as `given`, then by name, and then the usual words for a person.

        Args:
            model, data: the names of the classes of each.
            given: pairs such as "sports ball=ball", with the model's name first. A class of the
                model that they name has no other pairs.
            wanted: the classes to keep, by either name. By default, all are kept.

        Raises:
            InputError: if no class has a pair, or one that is named has none.
        """
        both = f"The model has {', '.join(model)}. The data has {', '.join(data) or 'none'}."
        advice = f"{both} Pair names that differ by --pair MODEL_NAME=DATA_NAME."
        pairs = [_parse(text, model, data, both) for text in given]
        free = [name for name in model if name not in dict(pairs)]
        for name in data:
            alike = _named(name, free)
            is_paired = any(name == labelled for _, labelled in pairs)
            if not alike and not is_paired and is_person(name):
                alike = [each for each in free if is_person(each)]
            pairs += [(each, name) for each in alike]
        if not pairs:
            raise InputError(f"The model and the data have no class in common. {advice}")

        groups = _connected(pairs, data)
        for name in wanted:
            if not any(_named(name, [*own, *labelled]) for own, labelled in groups):
                raise InputError(f"The model and the data do not both have {name}. {advice}")
        if wanted:
            groups = [x for x in groups if any(_named(name, [*x[0], *x[1]]) for name in wanted)]
        for own, labelled in groups:
            if len({*map(plain_name, own + labelled)}) > 1:
                sides = " and ".join(own), " and ".join(labelled)
                logger.info("Scoring the model's {} against the data's {}.".format(*sides))
        return cls(
            ["+".join(labelled) for _, labelled in groups],
            {name: index for index, (own, _) in enumerate(groups) for name in own},
            {name: index for index, (_, labelled) in enumerate(groups) for name in labelled},
        )

    def renamed(self, found: Detections, classes: Sequence[str]) -> Detections:
        """Those `found` that have a pair, with classes that index `names` and not `classes`."""
        return reindexed(found, [self.of_model.get(name) for name in classes])


def _named(name: str, names: Sequence[str]) -> list[str]:
    """The very `name` if it is among `names`, or else its other spellings."""
    return [name] if name in names else [x for x in names if plain_name(x) == plain_name(name)]


def _parse(text: str, model: Sequence[str], data: Sequence[str], both: str) -> tuple[str, str]:
    first, _, second = text.partition("=")
    for own, labelled in ((first, second), (second, first)):
        if _named(own, model) and _named(labelled, data):
            return _named(own, model)[0], _named(labelled, data)[0]
    raise InputError(f"The pair `{text}` should be MODEL_NAME=DATA_NAME. {both}")


def _connected(
    pairs: Sequence[tuple[str, str]], data: Sequence[str]
) -> list[tuple[list[str], list[str]]]:
    """The model's and the data's names of each set of `pairs` that share a class."""
    groups: list[tuple[set[str], set[str]]] = []
    for own, labelled in pairs:
        joined = [group for group in groups if own in group[0] or labelled in group[1]]
        groups = [group for group in groups if group not in joined]
        owns, labels = zip(({own}, {labelled}), *joined, strict=True)
        groups.append((set().union(*owns), set().union(*labels)))
    ordered = [(sorted(own), sorted(labelled, key=data.index)) for own, labelled in groups]
    return sorted(ordered, key=lambda group: data.index(group[1][0]))
