"""Mirror, fisheye and pinhole cameras.

Each model maps a ray to a plane, and one affine map takes that plane to pixels. A ray is seen if
it lands in the image, and lies before the angle at which the model folds back on itself.
"""

from .base import Lens
from .distorted import Rational, Unified
from .double_sphere import DoubleSphere, ExtendedUnified
from .radial import KannalaBrandt, RadialPolynomial, Scaramuzza

__all__ = [
    "DoubleSphere",
    "ExtendedUnified",
    "KannalaBrandt",
    "Lens",
    "RadialPolynomial",
    "Rational",
    "Scaramuzza",
    "Unified",
]
