"""Pictures of a data set's labels, as training reads them."""

from pathlib import Path

from ..data import read_image, write_image
from ..data.objects import objects_for
from ..data.records import make_records
from ..labels import Dataset
from ..labels.placing import dataset_camera
from .drawing import draw_objects


def draw_samples(dataset: Dataset, folder: Path, count: int) -> int:
    """Evenly spaced images with labels. Returns how many it drew."""
    images = [image for image in dataset.images if image.usable and image.labels]
    count = min(count, len(images))
    images = [images[index * len(images) // count] for index in range(count)]
    ids = {name: index for index, name in enumerate(dataset.classes)}
    records = make_records(images, ids, dataset_camera(dataset.description))
    for number, (image, record) in enumerate(zip(images, records, strict=True)):
        objects = objects_for(record["camera"]).from_record(record, record["camera"]).joined()
        picture = draw_objects(read_image(image.path), objects, dataset.classes)
        write_image(folder / f"labels_{number}_{image.path.stem}.jpg", picture)
    return count
