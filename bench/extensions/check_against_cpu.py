"""Packages that have CPU kernels too: their CUDA ones must give the same outputs and gradients."""

import pytest
import torch


def assert_same(function, *inputs):
    def results(device):
        leaves = [tensor.detach().to(device).requires_grad_(tensor.is_floating_point()) for tensor in inputs]
        out = function(*leaves)
        weights = torch.linspace(-1, 1, out.numel(), dtype=out.dtype, device=device).view(out.shape)
        gradients = torch.autograd.grad(out, [leaf for leaf in leaves if leaf.requires_grad], weights)
        assert out.device.type == leaves[0].device.type
        return [each.cpu() for each in (out, *gradients)]

    torch.testing.assert_close(results("cuda"), results("cpu"), rtol=1e-4, atol=1e-4)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("width", [1, 5, 70])
@pytest.mark.parametrize("reduce", ["sum", "mean", "min", "max"])
@pytest.mark.parametrize("form", ["scatter", "segment_coo", "segment_csr"])
def test_scatter(form, reduce, width, dtype):
    import torch_scatter

    index = torch.randint(20, (300,)).sort().values
    if form == "segment_csr":
        index = torch.searchsorted(index, torch.arange(21))
    options = {"dim": 0} if form == "scatter" else {}
    source = torch.randn(300, width, dtype=dtype)
    assert_same(lambda *inputs: getattr(torch_scatter, form)(*inputs, reduce=reduce, **options), source, index)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("patch", [1, 3, (3, 5)])
@pytest.mark.parametrize("dilation", [1, 2])
@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("kernel", [1, 3])
def test_correlation(kernel, stride, dilation, patch, dtype):
    from spatial_correlation_sampler import SpatialCorrelationSampler

    sampler = SpatialCorrelationSampler(kernel, patch, stride, padding=1, dilation=dilation, dilation_patch=2)
    assert_same(sampler, *torch.randn(2, 2, 40, 9, 8, dtype=dtype))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("strength", [0.1, 1.0, 10.0])
@pytest.mark.parametrize("regularization", ["l2", "kl"])
@pytest.mark.parametrize("function", ["soft_rank", "soft_sort"])
def test_torchsort(function, regularization, strength, dtype):
    import torchsort

    assert_same(lambda x: getattr(torchsort, function)(x, regularization, strength), torch.rand(70, 10, dtype=dtype))


@pytest.mark.parametrize("neighbours", [1, 4, 40])
@pytest.mark.parametrize("dimensions", [3, 12, 40])
def test_chamferdist(dimensions, neighbours):
    from chamferdist.chamfer import knn_points

    points = torch.randn(2, 300, dimensions), torch.randn(2, 170, dimensions)
    assert_same(lambda *clouds: knn_points(*clouds, K=neighbours).dists, *points)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("is_open", [0, 1])
@pytest.mark.parametrize("dimensions", [1, 2, 3])
@pytest.mark.parametrize("degree", [1, 2, 3])
def test_spline_conv(degree, dimensions, is_open, dtype):
    from torch_spline_conv import spline_conv

    nodes, edges = torch.randn(40, 6, dtype=dtype), torch.randint(40, (2, 1500))
    places, weight = torch.rand(1500, dimensions, dtype=dtype), torch.randn(5**dimensions, 6, 7, dtype=dtype)
    shape = torch.full([dimensions], 5), torch.full([dimensions], is_open, dtype=torch.uint8)
    assert_same(lambda *inputs: spline_conv(*inputs, degree), nodes, edges, places, weight, *shape)


@pytest.mark.parametrize("use_tanh", [False, True])
@pytest.mark.parametrize("has_skip_term", [False, True])
@pytest.mark.parametrize("bidirectional", [False, True])
def test_sru(bidirectional, has_skip_term, use_tanh):
    from sru import SRU

    model = SRU(20, 40, bidirectional=bidirectional, has_skip_term=has_skip_term, use_tanh=use_tanh)
    weights, text = dict(model.named_parameters()), torch.randn(9, 30, 20)

    def outputs(x, *values):
        padding = torch.arange(9, device=x.device)[:, None] > torch.arange(30, device=x.device)
        found = torch.func.functional_call(model, dict(zip(weights, values, strict=True)), (x, None, padding))
        return torch.cat([each.flatten() for each in found])

    assert_same(outputs, text, *weights.values())

    with torch.no_grad():  # TorchScript reaches the kernels as operators.
        wanted = model(text)
        torch.testing.assert_close([each.cpu() for each in torch.jit.script(model.cuda())(text.cuda())], list(wanted))
