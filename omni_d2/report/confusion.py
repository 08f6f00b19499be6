"""The confusion matrix."""

from collections import Counter
from collections.abc import Sequence

from ..evaluation.verdicts import NOTHING, Confusions
from .page.markup import Content, Html, note, section, side_by_side, tag
from .page.tables import shaded, table

_MOST_CLASSES, _MOST_UPRIGHT, _MOST_PAIRS = 18, 8, 15
_OTHERS = -2  # stands for all the classes that have no room
_ABOUT = "Each row is what was labelled, and each column what the model said. Green is right."
_ABOUT_BACKGROUND = (
    " The last column holds the other misses, and the last row the other false alarms, poor boxes "
    "and duplicates included."
)


def confusion_section(
    confusions: Confusions, classes: Sequence[str], has_background: bool
) -> Html | None:
    """The matrix of the `confusions` among `classes`. None if there is nothing in it.

    Of very many classes, it shows those with the most errors, and lists the worst pairs.

    Args:
        has_background: whether objects can be missed and made up, as by a detector.
    """
    if not confusions:
        return None
    errors: Counter[int] = Counter()
    for (true, named), count in confusions.items():
        for index in {true, named} - {NOTHING}:
            errors[index] += count if true != named else 0
    shown = sorted(index for index, _ in errors.most_common(_MOST_CLASSES))
    names: dict[int, Content] = {index: classes[index] for index in shown}
    pairs = None
    if len(errors) > len(shown):
        names[_OTHERS] = tag("i", "other classes")
        pairs = [
            note(f"Of {len(errors):,} classes, these {len(shown)} have the most errors."),
            _worst_pairs(confusions, classes),
        ]
    if has_background:
        names[NOTHING] = tag("i", "background")
    about = _ABOUT + (_ABOUT_BACKGROUND if has_background else "")
    return section("Confusion matrix", about, _matrix(confusions, names), pairs)


def _matrix(confusions: Confusions, names: dict[int, Content]) -> Html:
    cells: Confusions = Counter()
    for (true, named), count in confusions.items():
        cells[true if true in names else _OTHERS, named if named in names else _OTHERS] += count
    lines = []
    for true, name in names.items():
        total = sum(cells[true, named] for named in names)
        line = [name]
        for named in names:
            count = cells[true, named]
            if not count:
                line.append("")
            elif true == named == _OTHERS:  # some are right, and some are wrong
                line.append(f"{count:,}")
            else:
                line.append(shaded(f"{count:,}", count / total, is_good=true == named))
        lines.append(line)
    headers = [tag("small", "label \N{DOWNWARDS ARROW} model \N{RIGHTWARDS ARROW}")]
    headers += [tag("span", name) for name in names.values()]
    style = "matrix wide" if len(names) > _MOST_UPRIGHT else "matrix"
    return tag("div", table(headers, lines), class_=style)


def _worst_pairs(confusions: Confusions, classes: Sequence[str]) -> Html | None:
    lines = [
        [classes[true], classes[named], f"{count:,}"]
        for (true, named), count in confusions.most_common()
        if true != named and NOTHING not in (true, named)
    ]
    headers = ["Most often confused", "Taken for", "Times"]
    return side_by_side(table(headers, lines[:_MOST_PAIRS])) if lines else None
