"""detectron2's side of the data: catalog entries, mappers, and its containers."""

from typing import TYPE_CHECKING

from ..lazy import lazy_exports

if TYPE_CHECKING:
    from ..io.images import read_image as read_image
    from ..io.images import write_image as write_image
    from .catalog import register_dataset as register_dataset
    from .catalog import register_whu as register_whu
    from .ground_mapper import GroundMapper as GroundMapper
    from .mapper import PanoramaMapper as PanoramaMapper

_HOMES = {
    "GroundMapper": "ground_mapper",
    "PanoramaMapper": "mapper",
    "read_image": ".io.images",
    "register_dataset": "catalog",
    "register_whu": "catalog",
    "write_image": ".io.images",
}
__all__ = list(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)
