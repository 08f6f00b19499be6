"""Detectors: whatever gives `Detections` for an image and its camera."""

from .detector import Detector, Picture
from .models import ModelDetector, load_detector
from .predictor import Predictor

__all__ = ["Detector", "ModelDetector", "Picture", "Predictor", "load_detector"]
