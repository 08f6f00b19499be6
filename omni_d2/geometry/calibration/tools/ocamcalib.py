"""OCamCalib's calib_results.txt, which has rows before columns."""

from ....io.values import numbers
from ...lenses import Lens, Scaramuzza
from ..documents import Document
from ..intrinsics import lens_arguments


def recognises(document: Document) -> bool:
    """Whether `read_document` found bare numbers."""
    return isinstance(document.get("ocamcalib"), list)


def read(document: Document) -> Lens:
    """The file's lens. Its inverse polynomial is only a fit, so the direct one is inverted."""
    polynomial, rest = _counted(document["ocamcalib"], "the direct polynomial")
    _, rest = _counted(rest, "the inverse polynomial")
    row, column, c, d, e, height, width = numbers(rest, 7, "the centre, c, d, e and the size")
    size = {"image_width": width, "image_height": height}
    return Scaramuzza(
        **lens_arguments(size, (1.0, c, column, row)),
        skew=(e, d),
        polynomial=numbers(polynomial, len(polynomial), "the direct polynomial"),
    )


def _counted(words: list[str], what: str) -> tuple[list[str], list[str]]:
    """The words that the first one counts, and those after them."""
    if not words or not str(words[0]).isdecimal():
        raise ValueError(f"{what} should start with the number of its coefficients")
    end = 1 + int(words[0])
    return words[1:end], words[end:]
