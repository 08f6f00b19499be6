import timm
import torch
from torch import nn

from omni_d2.modeling.batch_norm import call_folded


def test_folding_for_one_call_changes_no_output_gradient_or_layer():
    model = timm.create_model("resnet10t", num_classes=3).double().eval()
    for norm in (each for each in model.modules() if isinstance(each, nn.BatchNorm2d)):
        for values in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
            nn.init.uniform_(values, 0.5, 1.5)
    images, names = torch.randn(1, 3, 32, 32).double(), list(model.state_dict())
    plain, folded = model(images), call_folded(model, images)
    torch.testing.assert_close(folded, plain)
    gradients = [torch.autograd.grad(x.sum(), list(model.parameters())) for x in (folded, plain)]
    torch.testing.assert_close(*gradients)
    assert list(model.state_dict()) == names
