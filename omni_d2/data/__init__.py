"""Catalog entries, the mapper, augmentation and generated scenes."""

from .catalog import register_dataset, register_whu
from .images import read_image, write_image
from .mapper import PanoramaMapper, network_camera
from .objects import Objects

__all__ = [
    "Objects",
    "PanoramaMapper",
    "network_camera",
    "read_image",
    "register_dataset",
    "register_whu",
    "write_image",
]
