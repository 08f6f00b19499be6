"""Catalog entries, the mapper, augmentation and generated scenes."""

from .catalog import register_dataset, register_whu
from .ground_mapper import GroundMapper
from .images import read_image, write_image
from .mapper import PanoramaMapper, network_camera
from .objects import Objects
from .people import People

__all__ = [
    "GroundMapper",
    "Objects",
    "PanoramaMapper",
    "People",
    "network_camera",
    "read_image",
    "register_dataset",
    "register_whu",
    "write_image",
]
