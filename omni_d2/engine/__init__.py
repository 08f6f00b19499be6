"""Training, checkpoints and prediction."""

from .predictor import Predictor
from .run import train_or_evaluate
from .settings import load_config
from .trainer import Trainer

__all__ = ["Predictor", "Trainer", "load_config", "train_or_evaluate"]
