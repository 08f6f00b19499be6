"""What the tags of a data set's images mean for it."""

from collections.abc import Iterable, Iterator

from ..conventions import UNPLACED_ADVICE
from .description import Description
from .records import LabelledImage, Problem


def check_tags(image: LabelledImage, description: Description) -> Iterator[Problem]:
    """Mark `image` unusable if it is tagged as what only a camera file could place."""
    if image.coverage and image.coverage.fault and not description.camera_file:
        image.usable = False
        message = f"{image.coverage.fault}. {UNPLACED_ADVICE}"
        yield Problem("unknown projection", str(image.path), message)


def tag_notes(images: Iterable[LabelledImage]) -> list[str]:
    """Each kind of tag among `images` that is not used or was filled in, with its first file."""
    first: dict[str, LabelledImage] = {}
    for image in images:
        for note in image.coverage.notes if image.coverage else ():
            first.setdefault(note, image)
    return [f"{image.path}, and any like it: {note}" for note, image in first.items()]
