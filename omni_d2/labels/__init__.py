"""Label formats and data set descriptions. Nothing here imports torch."""

from .dataset import Dataset, load_dataset
from .description import Description, read_description
from .records import Label, LabelledImage, Problem

__all__ = [
    "Dataset",
    "Description",
    "Label",
    "LabelledImage",
    "Problem",
    "load_dataset",
    "read_description",
]
