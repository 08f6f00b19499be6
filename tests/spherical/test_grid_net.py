import pytest
import torch

from omni_d2.benchmarks.e3nn_head import E3nnGridSphericalNet
from omni_d2.spherical import GridSphericalNet, activation

CENTRES = torch.tensor([[10.0, 0], [-170, 48], [90, -90], [0, 90], [33, -21]])


def error(actual, expected):
    return (actual - expected).norm() / expected.norm()


def output_and_gradients(module, net, features):
    output = module(features, CENTRES)
    weights = torch.linspace(-1, 2, output.numel()).view_as(output)
    return output, *torch.autograd.grad((output * weights).sum(), [features, *net.parameters()])


@pytest.mark.parametrize(
    ("channels", "bandwidths"),
    [
        ((6, 4, 5), (14, 8, 6)),
        ((3, 2, 4, 2), (5, 4, 3, 2)),
        ((2, 3), (4, 3)),
        ((2, 2, 2), (4, 3, 5)),
    ],
)
@pytest.mark.parametrize("capability", ["AVX2", "AVX512"])
def test_equals_e3nn(channels, bandwidths, capability, monkeypatch):
    monkeypatch.setattr(activation, "_CPU_CHUNK_BYTES", 150_000)  # several, uneven chunks
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    net = GridSphericalNet(channels, bandwidths)
    for layer in (net.s2, *net.so3):
        torch.nn.init.normal_(layer.bias, std=0.01)
    features = torch.randn(len(CENTRES), channels[0], 7, 7, requires_grad=True)
    fast = output_and_gradients(net, net, features)
    dense = output_and_gradients(E3nnGridSphericalNet(net), net, features)
    assert max(map(error, fast, dense)) < 1e-4


def test_gradcheck():
    net = GridSphericalNet((1, 2, 2), (4, 3, 2), (1, 3), (1, 3, 2)).double()
    names, parameters = zip(*net.named_parameters(), strict=True)

    def call(features, *values):
        state = dict(zip(names, values, strict=True))
        return torch.func.functional_call(net, state, (features, CENTRES[:2]))

    features = torch.randn(2, 1, 7, 7, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(call, (features, *parameters), eps=1e-7)


def test_depends_on_latitude_and_not_on_longitude():
    net, features = GridSphericalNet((3, 4, 4)), torch.randn(1, 3, 7, 7)
    here, east, north = (net(features, torch.tensor([at])) for at in ([0, 0], [77, 0], [0, 60]))
    assert here.equal(east)
    assert error(north, here) > 0.05


def test_no_rois():
    net, features = GridSphericalNet((3, 4, 5)), torch.zeros(0, 3, 7, 7, requires_grad=True)
    output = net(features, torch.zeros(0, 2))
    output.sum().backward()
    assert output.shape == (0, 5)
    assert all(not parameter.grad.any() for parameter in net.parameters())


def test_bfloat16_autocast_stays_close():
    net = GridSphericalNet((8, 8, 8))
    features = torch.randn(len(CENTRES), 8, 7, 7, requires_grad=True)
    exact = output_and_gradients(net, net, features)
    rough = output_and_gradients(torch.autocast("cpu", torch.bfloat16)(net), net, features)
    assert rough[0].dtype == torch.bfloat16
    assert max(map(error, rough, exact)) < 0.06


def test_every_tensor_follows_the_device():
    net = GridSphericalNet((3, 4, 5), (4, 3, 2)).to("meta")
    output = net(torch.zeros(2, 3, 7, 7, device="meta"), torch.zeros(2, 2, device="meta"))
    assert (output.device.type, output.shape) == ("meta", (2, 5))


def test_checkpoints_hold_no_tables():
    assert set(GridSphericalNet((2, 2, 2)).state_dict()) == {
        f"{layer}.{name}" for layer in ("s2", "so3.0") for name in ("weight", "bias")
    }


def test_a_size_that_cannot_fit_is_refused_with_an_estimate():
    with pytest.raises(MemoryError, match=r"needs about [\d,.]+ GB"):
        GridSphericalNet((512, 512, 512), (300, 300, 300))
    rois = 10**9
    features, centres = torch.zeros(1, 2, 7, 7).expand(rois, -1, -1, -1), torch.zeros(1, 2)
    with pytest.raises(MemoryError, match="1,000,000,000 ROIs"):
        GridSphericalNet((2, 2, 2))(features, centres.expand(rois, -1))
