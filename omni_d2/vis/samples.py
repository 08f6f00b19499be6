"""Pictures of a data set's labels, as training reads them."""

import logging
from pathlib import Path

from ..data.records import evenly_spaced, make_records, record_labels
from ..errors import UnreadableImage
from ..io.images import encode_image, read_image
from ..io.output_folder import OutputFolder
from ..labels import Dataset
from ..labels.cameras import stated_camera
from .drawing import draw_labels

logger = logging.getLogger(__name__)


def draw_samples(dataset: Dataset, folder: Path, count: int) -> int:
    """Draw up to `count` evenly spaced labelled images of `dataset` into `folder`.

    Returns:
        How many were drawn. One that cannot be decoded is reported, and passed over.
    """
    images = evenly_spaced([x for x in dataset.images if x.usable and x.labels], count)
    ids = {name: index for index, name in enumerate(dataset.classes)}
    records = make_records(images, ids, stated_camera(dataset.description))
    drawn = 0
    with OutputFolder(folder) as output:
        for image, record in zip(images, records, strict=True):
            labels = record_labels(record, record["camera"]).joined()
            try:
                picture = draw_labels(read_image(image.path), labels, dataset.classes)
            except UnreadableImage as error:
                logger.warning(f"{error}. It is not drawn.")
                continue
            name = f"labels_{drawn}_{image.path.stem}.jpg"
            output.write(name, encode_image(picture, ".jpg"), "labels")
            drawn += 1
    return drawn
