"""Detectors: whatever gives `Detections` for an image and its camera."""

from .detector import Detector, Picture
from .flat import FlatDetector
from .loading import load_detector
from .models import ModelDetector
from .predictor import Predictor

__all__ = ["Detector", "FlatDetector", "ModelDetector", "Picture", "Predictor", "load_detector"]
