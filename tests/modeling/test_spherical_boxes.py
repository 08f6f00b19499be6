import torch

from omni_d2.data.structures import SphericalBoxes
from omni_d2.geometry import Equirectangular, rotate_spherical_boxes, rotation_matrix, spherical_iou
from omni_d2.geometry.spherical_boxes import box_frames
from omni_d2.modeling.box_coding import SphericalBoxTransform
from omni_d2.modeling.box_spaces import BoxSpaces
from omni_d2.modeling.poolers import SampledPooler


def test_deltas_lead_back_to_the_target_anywhere():
    near = torch.tensor([0, 0, 30, 20, 0]) + 4 * torch.randn(2, 100, 5)
    rotations = rotation_matrix(*(360 * torch.rand(3, 100)))
    references, targets = rotate_spherical_boxes(near, rotations)
    transform = SphericalBoxTransform((10, 10, 5, 5))
    decoded = transform.apply_deltas(transform.get_deltas(references, targets), references)
    assert spherical_iou(decoded, targets, aligned=True).min() > 0.999


def test_pooled_features_look_the_same_at_any_latitude():
    rays = Equirectangular(512, 256).pixel_rays()[0].permute(2, 0, 1)[None]
    boxes = torch.tensor([[0.0, 0, 40, 30, 0], [179, 50, 40, 30, 25], [-60, -88, 40, 30, -10]])
    pooled = SampledPooler(BoxSpaces("spherical"), 7, [1], 2)([rays], [SphericalBoxes(boxes)])
    as_seen = torch.einsum("rij,rihw->rjhw", box_frames(boxes), pooled)
    torch.testing.assert_close(as_seen, as_seen[:1].expand_as(as_seen), atol=5e-3, rtol=0)
    assert as_seen[0, 0, 3, 6] > 0.25  # the last column looks right
    assert as_seen[0, 1, 6, 3] > 0.2  # and the last row down
