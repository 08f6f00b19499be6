"""Tables of text and numbers."""

import math
from collections.abc import Iterable, Mapping, Sequence

from .markup import Content, Html, join, note, tag

_MOST_ROWS = 30  # that are shown without scrolling


def number(value: float, layout: str = ".1f") -> str:
    """The `value` in a `layout` of Python's `format`, or a dash if it is not finite."""
    return format(value, layout) if math.isfinite(value) else "\N{EN DASH}"


def table(headers: Sequence[Content], rows: Iterable[Sequence[Content]]) -> Html:
    """A table whose `rows` each start with a name. A long one scrolls under its `headers`."""
    head = tag("thead", tag("tr", [tag("th", header) for header in headers]))
    lines = [tag("tr", tag("th", name), [tag("td", x) for x in cells]) for name, *cells in rows]
    whole = tag("table", head, tag("tbody", lines))
    if len(lines) <= _MOST_ROWS:
        return tag("div", whole, class_="table")
    hint = note(f"Scroll in the table to see all {len(lines):,} rows.")
    return join([tag("div", whole, class_="table long"), hint])


def facts(values: Mapping[str, str]) -> Html:
    """The `values` beside their names. Empty ones are left out."""
    return tag("dl", [(tag("dt", name), tag("dd", text)) for name, text in values.items() if text])


def with_bar(text: str, share: float) -> Html:
    """For a cell: its `text`, after a bar that is filled to a `share` from 0 to 1."""
    filled = tag("i", style=f"width:{share:.0%}") if math.isfinite(share) else None
    return tag("span", tag("span", filled), tag("span", text), class_="bar")


def shaded(text: str, share: float, is_good: bool) -> Html:
    """For a cell: its `text` on green if it `is_good`, or else red, as deep as a `share` of 1."""
    channels = "26,158,110" if is_good else "226,74,74"
    style = f"background:rgba({channels},{0.1 + 0.55 * share:.2f})"
    return tag("span", text, class_="shaded", style=style)
