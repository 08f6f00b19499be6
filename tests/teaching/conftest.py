import cv2
import numpy as np
import pytest

from omni_d2.cli import main
from omni_d2.detectors import FlatDetector


class Blobs:
    """Finds red people and blue balls. A blob scores its brightness, so a dim one is unsure."""

    def __init__(self):
        self.calls, self.most_calls = 0, None

    def __repr__(self):
        return "blobs"

    def __call__(self, images):
        self.calls += len(images)
        if self.most_calls is not None and self.calls > self.most_calls:
            raise KeyboardInterrupt
        return [self.find(image.astype(int)) for image in images]

    def find(self, image):
        boxes, scores, classes = [], [], []
        for index, channel in enumerate((image[..., 0], image[..., 2])):
            mask = (channel - image[..., 1] > 70).astype(np.uint8)
            count, parts, stats, _ = cv2.connectedComponentsWithStats(mask)
            for part in (part for part in range(1, count) if stats[part, 4] > 12):
                x, y, width, height = stats[part, :4]
                boxes.append([x, y, x + width, y + height])
                scores.append(np.median(channel[parts == part]) / 255)
                classes.append(index)
        return boxes, scores, classes


@pytest.fixture
def blobs(monkeypatch):
    """Any MODEL is then this finder."""
    find = Blobs()

    def load(model, config=None, options=(), classes=(), detail=None):
        names = ["person", "sports ball"]
        return FlatDetector(find, names, input_size=(256, 256), detail=detail or 0, wanted=classes)

    monkeypatch.setattr("omni_d2.detectors.load_detector", load)
    return find


@pytest.fixture
def run(blobs, tmp_path, monkeypatch):
    """Runs a command line in `tmp_path`, and returns its exit status."""
    monkeypatch.chdir(tmp_path)
    return lambda line, *more: main([*line.split(), *more])


@pytest.fixture
def overhead():
    """A fisheye's picture, with one person to the right of its centre."""
    noise = np.random.default_rng(0).integers(70, 130, (32, 32, 1), np.uint8).repeat(3, axis=2)
    image = cv2.resize(noise, (256, 256))
    image[np.hypot(*np.mgrid[-128:128, -128:128] + 0.5) > 126] = 0
    return cv2.ellipse(image, ((200, 128), (14, 50), 90), (0, 0, 255), -1)


@pytest.fixture
def draw():
    """A grey BGR picture with XYXY boxes of sure people, unsure people and balls."""

    def draw(sure=(), unsure=(), balls=(), size=(256, 128)):
        image = np.full((size[1], size[0], 3), 60, np.uint8)
        for boxes, colour in ((sure, (0, 0, 255)), (unsure, (0, 0, 180)), (balls, (255, 0, 0))):
            for x1, y1, x2, y2 in boxes:
                image[y1:y2, np.arange(x1, x2) % size[0]] = colour
        return image

    return draw
