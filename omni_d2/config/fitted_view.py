"""Gives a config the view that INPUT.FIT_VIEW chose when a model was trained."""

from collections.abc import Mapping
from typing import Any

from detectron2.config import CfgNode, get_cfg

from ..conventions import FULL_SPHERE
from .checks import leaves, same_value

# What INPUT.FIT_VIEW may choose, with the value that leaves the choice to it.
_FITTED: dict[str, Any] = {
    "MODEL.BOX_TYPE": "wrapped",
    "MODEL.ANCHOR_GENERATOR.SIZES": [],
    "MODEL.ANCHOR_GENERATOR.ASPECT_RATIOS": [],
    "INPUT.WIDTH": 0,
    "INPUT.HEIGHT": 0,
    "INPUT.ROW_HEIGHTS": [],
    "INPUT.FITTED_HEIGHT": False,
    "INPUT.UNWRAPPED": False,
    "INPUT.ROTATION": "any",
    "INPUT.RANDOM_FLIP": "horizontal",
    "TEST.OVERLAPS": ["wrapped", "planar"],
}


def adopt_fitted_view(cfg: CfgNode, trained: Mapping[str, Any]) -> None:
    """If `cfg` would fit its view to the data, give it that of a model with `trained` settings."""
    if not cfg.INPUT.FIT_VIEW:
        return
    cfg.INPUT.FIT_VIEW, own = False, dict(leaves(cfg))
    before = _FITTED | dict(leaves(get_cfg())) | dict(trained)
    for key in (key for key, unset in _FITTED.items() if same_value(own[key], unset)):
        cfg.merge_from_list([key, repr(before[key])])
    # A lens's band was a choice. A panorama's is that of the data.
    if before["INPUT.UNWRAPPED"] and tuple(cfg.INPUT.LATITUDE) == FULL_SPHERE:
        cfg.INPUT.LATITUDE = list(before["INPUT.LATITUDE"])


def keep_fitted_shape(cfg: CfgNode, trained: Mapping[str, Any]) -> None:
    """Have the fitted height and rows in `cfg` follow a width, band or tiles not as `trained`."""
    view = cfg.INPUT
    if not (trained.get("INPUT.FITTED_HEIGHT") and view.WIDTH):
        return
    keeps_band = same_value(view.LATITUDE, trained["INPUT.LATITUDE"]) and not view.TILE_SIZE
    zoom = view.WIDTH / trained["INPUT.WIDTH"]
    if trained["INPUT.HEIGHT"] == view.HEIGHT:
        view.HEIGHT = round(zoom * view.HEIGHT) if keeps_band else 0
    if same_value(view.ROW_HEIGHTS, trained["INPUT.ROW_HEIGHTS"]):
        scaled = [max(1, round(zoom * rows)) for rows in view.ROW_HEIGHTS]
        view.ROW_HEIGHTS = scaled if keeps_band else []
