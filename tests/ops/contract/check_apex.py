import copy
import types

import pytest
import torch
from torch import nn
from torch.nn import functional

from xpuify.ops.errors import UnsupportedError
from xpuify.ops.packages.apex import amp, normalization, optimizers, parallel


def test_norms(draw, close, device):
    x = draw(2, 3, 4)
    layer, rms = normalization.FusedLayerNorm((3, 4)).to(device), normalization.MixedFusedRMSNorm(4).to(device).half()
    assert (list(layer.state_dict()), list(rms.state_dict())) == (["weight", "bias"], ["weight"])
    close(layer(x), functional.layer_norm(x, (3, 4)))
    close(rms(x), functional.rms_norm(x, [4], eps=1e-5))
    with torch.autocast(device.type, torch.bfloat16):
        assert layer(x).dtype == torch.bfloat16
    assert rms(x).dtype == torch.float16


def train(optimizer_class, draw, dtype=torch.float32, **options):
    """Three steps on two parameters. Returns them, their starting values and the gradients."""
    start, gradients = draw(2, 9, dtype=dtype), draw(3, 2, 9, dtype=dtype)
    parameters = [row.clone().requires_grad_() for row in start]
    optimizer = optimizer_class(parameters, lr=0.1, **options)
    for step in gradients:
        for parameter, gradient in zip(parameters, step, strict=True):
            parameter.grad = gradient.clone()
        optimizer.step()
        optimizer.load_state_dict(copy.deepcopy(optimizer.state_dict()))
    assert optimizer.param_groups[0]["step"] == 3
    return torch.stack(parameters), start.cpu().double(), gradients.cpu().double()


@pytest.mark.parametrize("lamb", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16], ids=str)
@pytest.mark.parametrize(("decoupled", "corrected", "decay"), [(True, True, 0.1), (False, False, 0.1), (True, True, 0)])
def test_optimizers_follow_their_papers(draw, close, lamb, dtype, decoupled, corrected, decay):
    options = {"adam_w_mode": decoupled, "bias_correction": corrected, "weight_decay": decay, "eps": 1e-6}
    actual, weights, gradients = train(optimizers.FusedLAMB if lamb else optimizers.FusedAdam, draw, dtype, **options)
    mean = square = 0
    for step, gradient in enumerate(gradients, 1):
        gradient = gradient / (max(gradient.norm(), 1) if lamb else 1) + (0 if decoupled else decay * weights)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        first, second = (1 - 0.9**step, 1 - 0.999**step) if corrected else (1, 1)
        update = mean / first / ((square / second).sqrt() + 1e-6) + (decay * weights if decoupled else 0)
        trust = weights.norm(dim=1, keepdim=True) / update.norm(dim=1, keepdim=True) if lamb and decay else 1
        weights = weights - 0.1 * trust * update
    close(actual, weights)


@pytest.mark.parametrize("layout", [{"order": (1, 0)}, {"gap": 2}, {}], ids=["transposed", "with gaps", "plain"])
def test_adam_takes_any_layout(draw, close, layout):
    parameter, gradient = draw(3, 4, **layout).requires_grad_(), draw(3, 4, order=None if layout else (1, 0))
    expected = parameter.detach() - 0.1 * gradient.sign()  # Adam's first step.
    parameter.grad = gradient
    optimizers.FusedAdam([parameter], lr=0.1).step()
    close(parameter, expected)


def test_sgd_keeps_its_momentum_and_gradients(draw, close):
    parameter, gradient = draw(5).requires_grad_(), draw(5)
    expected = parameter.detach() - 0.1 * (1 + 1.9 + 0.9 * 1.9) * gradient
    optimizer = optimizers.FusedSGD([parameter], 0.1, momentum=0.9)
    for _ in range(2):
        parameter.grad = gradient.clone()
        optimizer.step()
    optimizer.zero_grad()
    optimizer.step()
    close(parameter, expected)


def test_what_cannot_be_honoured_raises():
    with pytest.raises(UnsupportedError, match="capturable"):
        optimizers.FusedAdam(nn.Linear(1, 1).parameters(), capturable=True)


@pytest.fixture
def plain_again(device):
    yield
    torch.set_autocast_enabled(device.type, False)
    torch.set_autocast_cache_enabled(True)


@pytest.mark.parametrize("level", ["O0", "O1", "O2", "O3"])
def test_amp_trains_as_float32_does(draw, close, device, level, plain_again):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(8, 8), nn.BatchNorm1d(8), nn.Linear(8, 2)).to(device)
    twin, batches = copy.deepcopy(model), draw(3, 2, 16, 8)
    optimizer, twin_optimizer = (torch.optim.SGD(each.parameters(), 0.05, 0.9) for each in (model, twin))
    for halves in batches:
        twin_optimizer.zero_grad()
        for x in halves:
            twin(x).square().mean().backward()
        twin_optimizer.step()

    dtypes = []
    model[2].register_forward_hook(lambda module, inputs, output: dtypes.append(output.dtype))
    model, optimizer = amp.initialize(model, optimizer, opt_level=level, max_loss_scale=256)
    for halves in batches:
        optimizer.zero_grad()
        for x in halves:
            with amp.scale_loss(model(x).square().mean(), optimizer) as scaled:
                scaled.backward()
        optimizer.step()
    assert set(dtypes) == {torch.float32 if level == "O0" else torch.float16}
    assert model[1].weight.dtype == (torch.float16 if level == "O3" else torch.float32)
    for name, saved in model.state_dict().items():
        assert saved.dtype == twin.state_dict()[name].dtype
        close(saved, twin.state_dict()[name], name, torch.bfloat16)


def test_amp_casts_for_registered_functions(draw, device, plain_again):
    functions = types.SimpleNamespace(narrow=lambda x: x.dtype, wide=lambda x: x.dtype)
    amp.register_half_function(functions, "narrow")
    amp.register_float_function(functions, "wide")
    amp.initialize(nn.Linear(1, 1).to(device), opt_level="O1")
    assert (functions.narrow(draw(1)), functions.wide(draw(1).half())) == (torch.float16, torch.float32)


def test_amp_skips_a_step_that_overflows(draw, device, plain_again):
    model = nn.Linear(8, 1).to(device)
    model, optimizer = amp.initialize(model, torch.optim.SGD(model.parameters(), 0.1), opt_level="O2", verbosity=0)
    scheduler, moved = torch.optim.lr_scheduler.StepLR(optimizer, 10), []
    for size in (1e3, 1e-2):
        before = model.weight.clone()
        with amp.scale_loss(model(draw(4, 8)).mean() * size, optimizer) as scaled:
            scaled.backward()
        optimizer.step()
        scheduler.step()
        moved.append(not torch.equal(before, model.weight))
    assert moved == [False, True]
    assert amp.state_dict() == {"loss_scaler0": {"loss_scale": 2.0**15, "unskipped": 1}}


@pytest.mark.parametrize(("options", "factor"), [({}, 2), ({"gradient_average": False, "message_size": 1}, 4)])
def test_ddp_reduces_once_per_backward_pass(draw, close, device, monkeypatch, options, factor):
    """The other rank is imagined, with gradients three times ours."""
    monkeypatch.setattr(torch.distributed, "broadcast", lambda tensor, source: None)
    monkeypatch.setattr(torch.distributed, "all_reduce", lambda tensor: tensor.mul_(4))
    monkeypatch.setattr(torch.distributed, "get_world_size", lambda: 2)
    model, x = parallel.DistributedDataParallel(nn.Linear(8, 1).to(device), **options), draw(4, 8)
    model(x).sum().backward()
    close(model.module.weight.grad[0], factor * x.sum(0))
    model.zero_grad()
    model.disable_allreduce()
    model(x).sum().backward()
    close(model.module.weight.grad[0], x.sum(0))


def test_amp_c(draw, close, device):
    from xpuify.ops.packages import amp_C
    from xpuify.ops.packages.apex.multi_tensor_apply import multi_tensor_applier

    tensors = [draw(3, 5, dtype=torch.float16) * 1e3, draw(0, dtype=torch.float16), draw(7, dtype=torch.float16)]
    flag, wide = torch.zeros(1, dtype=torch.int32, device=device), [each.float() for each in tensors]
    total, norms = multi_tensor_applier(amp_C.multi_tensor_l2norm, flag, [tensors], True)
    close(total, torch.cat([each.flatten() for each in wide]).norm()[None])
    close(norms, torch.stack([each.norm() for each in wide]))
    multi_tensor_applier(amp_C.multi_tensor_scale, flag, [tensors, wide], 1e3)
    close(wide[0], tensors[0].float() * 1e3)
    assert flag.item() == 0

    for value, (function, *arguments) in zip(
        (torch.inf, torch.nan),
        [(amp_C.multi_tensor_l2norm, [tensors], False), (amp_C.multi_tensor_scale, [tensors, tensors], 0.5)],
        strict=True,
    ):
        tensors[2][3] = value
        multi_tensor_applier(function, flag.zero_(), *arguments)
        assert flag.item() == 1
