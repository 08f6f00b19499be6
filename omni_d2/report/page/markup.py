"""HTML in which every string is text, unless it was made here."""

import html
from collections.abc import Iterable
from importlib import resources
from typing import TypeAlias

# Even if some text got through, the browser would run and fetch nothing.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


class Html(str):
    """Finished markup, which is not escaped again."""


Content: TypeAlias = "str | Iterable[Content] | None"


def join(content: Content) -> Html:
    """The markup of `content`: text, `Html`, None for nothing, or any nesting of those."""
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return Html(html.escape(content))
    return Html("".join(map(join, content or ())))


def tag(name: str, /, *content: Content, **attributes: object) -> Html:
    """The element `name` around `content`.

    Args:
        attributes: `class_` gives "class", and `text_anchor` "text-anchor". None is left out.
    """
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    end = "" if name == "meta" else f"</{name}>"
    return Html(f"<{name}{written}>{join(content)}{end}")


def section(title: str, explanation: Content, *content: Content) -> Html:
    """The `content` under a `title` and a short `explanation`."""
    return tag("section", tag("h2", title), note(explanation) if explanation else None, content)


def note(*content: Content) -> Html:
    """A quiet paragraph of `content`."""
    return tag("p", content, class_="note")


def warning(*content: Content) -> Html:
    """A paragraph of `content` that is not to be missed."""
    return tag("p", content, class_="warning")


def side_by_side(*blocks: Content, narrow: bool = False) -> Html:
    """The `blocks` in as many columns as fit, which are more if they are `narrow`."""
    cells = [tag("div", block) for block in blocks if block]
    return tag("div", cells, class_="columns narrow" if narrow else "columns")


def headline(figures: Iterable[tuple[str, str, str]]) -> Html:
    """A row of large `figures`, each as its name, its value and a few words on it."""
    cards = [
        tag("div", tag("span", name), tag("b", value), tag("small", words))
        for name, value, words in figures
    ]
    return tag("div", cards, class_="headline")


def legend(entries: Iterable[tuple[str, str]]) -> Html:
    """What colours mean, from `entries` of a name and a CSS colour."""
    keys = [tag("span", tag("i", style=f"background:{colour}"), name) for name, colour in entries]
    return tag("div", keys, class_="legend")


def document(title: str, *content: Content) -> bytes:
    """The file of a page with that `title` and `content`. It needs no other file."""
    style = resources.files(__package__).joinpath("style.css").read_text(encoding="utf-8")
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Html(style)),
    )
    page = tag("html", head, tag("body", tag("h1", title), content), lang="en")
    return f"<!DOCTYPE html>\n{page}\n".encode(errors="backslashreplace")  # file names are bytes
