"""Training and scoring."""

from ..config import load_config
from .fitting import fit_to_data
from .run import train_or_evaluate
from .trainer import Trainer

__all__ = ["Trainer", "fit_to_data", "load_config", "train_or_evaluate"]
