"""What a checkpoint holds, and how it is read and loaded into a model."""

from .description import ModelDescription
from .loading import load_exactly, load_for_fine_tuning
from .reading import Checkpoint, DamagedCheckpoint, read_checkpoint

__all__ = [
    "Checkpoint",
    "DamagedCheckpoint",
    "ModelDescription",
    "load_exactly",
    "load_for_fine_tuning",
    "read_checkpoint",
]
