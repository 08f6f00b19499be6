import numpy as np
import torch
from detectron2.structures import Boxes, Instances

from omni_d2.vis import draw_detections


def drawn(box, spherical=None, score=0.9):
    found = Instances((360, 720), scores=torch.tensor([score]), pred_classes=torch.tensor([0]))
    found.pred_boxes = Boxes(torch.tensor([box]))
    if spherical:
        found.pred_spherical_boxes = torch.tensor([spherical])
    return draw_detections(np.zeros((360, 720, 3), np.uint8), found, ["café"]).any(axis=2)


def test_a_wrapped_box_continues_past_the_seam():
    ink = drawn([690.0, 100, 750, 200])
    assert ink[150, [29, 690]].all()
    assert ink[199, [0, 719]].all()
    assert not ink[150, [0, 719]].any()
    assert not ink[:, 40:600].any()


def test_a_box_around_the_pole_is_a_curve_across_the_image():
    ink = drawn([0.0, 0, 720, 60], spherical=[0.0, 90, 40, 40, 0])
    assert ink[30:60].any(axis=0).all()
    assert ink[39:42, 360].any()  # the middle of an edge, 20 degrees from the pole
    assert ink[53:56, 450].any()  # a corner, 27 degrees from it
    assert not ink[60:].any()


def test_weak_detections_are_left_out():
    assert not drawn([10.0, 100, 50, 200], score=0.2).any()
