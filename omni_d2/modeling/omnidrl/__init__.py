"""OmniDRL: an agent moves ground boxes onto people."""

from .head import OmniDRLHead
from .meta_arch import OmniDRL
from .ring_seeds import RingSeeds
from .seeds import EvenSeeds, WholeImageSeeds
from .trunk import build_omnidrl_trunk

__all__ = [
    "EvenSeeds",
    "OmniDRL",
    "OmniDRLHead",
    "RingSeeds",
    "WholeImageSeeds",
    "build_omnidrl_trunk",
]
