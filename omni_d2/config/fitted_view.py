"""Gives a config the view that INPUT.FIT_VIEW chose when a model was trained."""

from collections.abc import Mapping
from typing import Any

from detectron2.config import CfgNode, get_cfg

from .checks import leaves, same_value

# What INPUT.FIT_VIEW may choose, with the value that leaves the choice to it.
_FITTED: dict[str, Any] = {
    "MODEL.BOX_TYPE": "wrapped",
    "MODEL.ANCHOR_GENERATOR.SIZES": [],
    "MODEL.ANCHOR_GENERATOR.ASPECT_RATIOS": [],
    "INPUT.WIDTH": 0,
    "INPUT.HEIGHT": 0,
    "INPUT.ROW_HEIGHTS": [],
    "INPUT.LATITUDE": [-90.0, 90.0],
    "INPUT.UNWRAPPED": False,
    "INPUT.ROTATION": "any",
    "INPUT.RANDOM_FLIP": "horizontal",
    "TEST.OVERLAPS": ["wrapped", "planar"],
}


def adopt_fitted_view(cfg: CfgNode, trained: Mapping[str, Any]) -> None:
    """Give `cfg` the view of a model with `trained` settings, wherever it leaves that open.

    The height and the rows of a fitted view then follow any other width, band or tiles in `cfg`.
    """
    before = _FITTED | dict(leaves(get_cfg())) | dict(trained)
    view, own = cfg.INPUT, dict(leaves(cfg))
    if view.FIT_VIEW:
        view.FIT_VIEW = False
        for key in (key for key, unset in _FITTED.items() if same_value(own[key], unset)):
            cfg.merge_from_list([key, repr(before[key])])
    if not (before.get("INPUT.SQUEEZE_ROWS") and before["INPUT.WIDTH"] and view.WIDTH):
        return

    keeps_band = same_value(view.LATITUDE, before["INPUT.LATITUDE"]) and not view.TILE_SIZE
    zoom = view.WIDTH / before["INPUT.WIDTH"]
    if before["INPUT.HEIGHT"] == view.HEIGHT:
        view.HEIGHT = round(zoom * view.HEIGHT) if keeps_band else 0
    if same_value(view.ROW_HEIGHTS, before["INPUT.ROW_HEIGHTS"]):
        scaled = [max(1, round(zoom * rows)) for rows in view.ROW_HEIGHTS]
        view.ROW_HEIGHTS = scaled if keeps_band else []
