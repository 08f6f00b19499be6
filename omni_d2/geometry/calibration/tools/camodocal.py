"""CamOdoCal's camera files, which VINS uses too."""

import logging

from ....io.documents import mapping, text
from ...lenses import KannalaBrandt, Lens, Unified
from ..documents import Document, named_numbers
from ..intrinsics import lens_arguments, pinhole

logger = logging.getLogger(__name__)

# For each model, the keys of its intrinsics, and those of its distortion in OpenCV's order.
_MODELS = {
    "MEI": ("gamma1 gamma2 u0 v0", "k1 k2 p1 p2"),
    "KANNALA_BRANDT": ("mu mv u0 v0", "k2 k3 k4 k5"),
    "PINHOLE": ("fx fy cx cy", "k1 k2 p1 p2"),
    "PINHOLE_FULL": ("fx fy cx cy", "k1 k2 p1 p2 k3 k4 k5 k6"),
}


def recognises(document: Document) -> bool:
    """Whether it has a `model_type`, and sections of parameters."""
    sections = {"projection_parameters", "distortion_parameters", "poly_parameters"}
    return "model_type" in document and bool(document.keys() & sections)


def read(document: Document) -> Lens:
    """The file's lens. Parameters that its model does not have are logged."""
    model = text(document, "model_type").upper()
    if model not in _MODELS:
        raise ValueError(f"the model {model} is unknown; {', '.join(_MODELS)} are known")
    values: Document = {}
    for section in ("mirror_parameters", "distortion_parameters", "projection_parameters"):
        values |= mapping(document.get(section), f"`{section}`")
    intrinsics, distortion = (named_numbers(values, keys) for keys in _MODELS[model])
    used = " ".join(_MODELS[model]).split() + (["xi"] if model == "MEI" else [])
    unused = [key for key in values if key not in used and str(values[key]).strip("0.e+-")]
    if unused:
        logger.warning(f"The calibration's model, {model}, does not use its {', '.join(unused)}.")
    arguments = lens_arguments(document, intrinsics)
    if model == "MEI":
        (xi,) = named_numbers(values, "xi")
        return Unified(**arguments, xi=xi, distortion=(*distortion, 0.0))
    if model == "KANNALA_BRANDT":
        return KannalaBrandt(**arguments, distortion=distortion)
    return pinhole(arguments, distortion, "`distortion_parameters`")
