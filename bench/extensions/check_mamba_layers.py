"""Small Mamba-2 and Mamba-3 models, through their Triton kernels, against their recurrences in float64 on the CPU."""

import copy
import math
from unittest import mock

import pytest
import torch
from einops import rearrange, repeat
from mamba_ssm import Mamba2, Mamba3
from mamba_ssm.modules import mamba3
from mamba_ssm.utils.generation import InferenceParams
from torch.nn import functional

WIDTH, LENGTH, CHUNK = 64, 24, 16  # causal-conv1d needs 8 heads. The last chunk is a part of one.


def rms_norm(x, weight, group=None):
    groups = x.unflatten(-1, (-1, group or x.shape[-1]))
    return functional.rms_norm(groups, groups.shape[-1:], eps=1e-5).flatten(-2) * weight


def mamba2_recurrence(layer, u):
    """h[t] = exp(dt A) h[t-1] + dt x B, with one A for each head."""
    inner, states = layer.d_inner, layer.ngroups * layer.d_state
    z, mixed, dt = layer.in_proj(u).split([inner, inner + 2 * states, layer.nheads], -1)
    mixed = functional.silu(layer.conv1d(mixed.mT)[..., : u.shape[1]]).mT
    x, B, C = mixed.split([inner, states, states], -1)
    x = rearrange(x, "b l (h p) -> l b h p 1", h=layer.nheads)
    B, C = (repeat(m, "b l (g n) -> l b (g k) 1 n", n=layer.d_state, k=layer.nheads // layer.ngroups) for m in (B, C))
    dt = rearrange(functional.softplus(dt + layer.dt_bias), "b l h -> l b h 1 1")
    state, ys = 0, []
    for t in range(len(x)):
        state = torch.exp(-dt[t] * layer.A_log.exp()[:, None, None]) * state + dt[t] * x[t] * B[t]
        ys.append((state * C[t]).sum(-1) + layer.D[:, None] * x[t, ..., 0])
    y = rearrange(ys, "l b h p -> b l (h p)") * functional.silu(z)
    return layer.out_proj(rms_norm(y, layer.norm.weight, inner // layer.ngroups))


def trapezoidal_scan(Q, K, V, ADT, DT, Trap, Q_bias, K_bias, Angles, D, Z, **_):
    """Mamba-3's recurrence: each step blends this input with the one before, and Q and K turn by summed angles."""
    ADT, DT, blend = (rearrange(each, "b h l -> b l h 1 1") for each in (ADT, DT, Trap.sigmoid()))
    angles = (math.pi * Angles.tanh() * DT[..., 0]).cumsum(1)
    turn = torch.exp(1j * functional.pad(angles, (0, Q.shape[-1] // 2 - angles.shape[-1])))
    Q, K = (
        torch.view_as_real(torch.view_as_complex(each.unflatten(-1, (-1, 2))) * turn).flatten(-2)[..., None, :]
        for each in (Q + Q_bias, K + K_bias)
    )
    state, before, ys = 0, 0, []
    for t in range(V.shape[1]):
        now = V[:, t, ..., None] * K[:, t]
        state = ADT[:, t].exp() * (state + (1 - blend[:, t]) * DT[:, t] * before) + blend[:, t] * DT[:, t] * now
        before = now
        ys.append((state * Q[:, t]).sum(-1))
    return (torch.stack(ys, 1) + D[:, None] * V) * functional.silu(Z)


def mamba3_recurrence(layer, u):
    with (
        mock.patch.object(mamba3, "mamba3_siso_combined", trapezoidal_scan),
        mock.patch.object(mamba3.RMSNormGated, "forward", lambda norm, x: rms_norm(x, norm.weight)),
    ):
        return layer(u)


def two_layers(kind, **options):
    torch.manual_seed(0)
    shape = {"d_state": 32, "headdim": 16, "chunk_size": CHUNK}
    return torch.nn.ModuleList(kind(WIDTH, layer_idx=index, **shape, **options) for index in range(2))


def errors(ours, theirs):
    return {name: ((ours[name].cpu() - each).norm() / each.norm()).item() for name, each in theirs.items()}


@pytest.mark.parametrize(
    ("kind", "options", "recurrence", "tolerance"),
    [
        (Mamba2, {}, mamba2_recurrence, 1e-4),
        (Mamba2, {"ngroups": 2, "use_mem_eff_path": False}, mamba2_recurrence, 1e-4),
        (Mamba3, {}, mamba3_recurrence, 5e-2),  # Its kernels always compute in bfloat16.
    ],
    ids=["mamba2-fused", "mamba2-grouped", "mamba3"],
)
def test_forward_and_backward(kind, options, recurrence, tolerance):
    layers = two_layers(kind, **options)
    text, seed = torch.randn(2, 1, LENGTH, WIDTH)

    def results(run, *place):
        model, u = copy.deepcopy(layers).to(*place), text.to(*place).requires_grad_()
        out = run(model[1], u + run(model[0], u))
        out.backward(seed.to(*place))
        return {"out": out.detach(), "u": u.grad} | {name: each.grad for name, each in model.named_parameters()}

    found = errors(results(kind.__call__, "cuda"), results(recurrence, torch.float64))
    print("errors:", *(f"{name} {error:.0e}" for name, error in found.items()))
    assert all(error <= tolerance for error in found.values()), found


@torch.no_grad()
def test_mamba2_decodes_from_its_cache():
    layer, u = two_layers(Mamba2)[0], torch.randn(1, LENGTH, WIDTH)
    wanted = mamba2_recurrence(copy.deepcopy(layer).double(), u.double())
    cache, outputs = InferenceParams(max_seqlen=LENGTH, max_batch_size=1), []
    for part in u.cuda().split([LENGTH - 3, 1, 1, 1], 1):
        outputs.append(layer.cuda()(part, inference_params=cache))
        cache.seqlen_offset += part.shape[1]
    torch.testing.assert_close(torch.cat(outputs, 1).cpu(), wanted.float(), rtol=1e-4, atol=1e-5)


def test_tilelang_and_cutlass_paths_are_refused_by_name():
    with pytest.raises(Exception, match="TileLang"):
        two_layers(Mamba3, is_mimo=True)
    layer = two_layers(Mamba3)[0].cuda()
    with pytest.raises(Exception, match="nvidia-cutlass-dsl"):
        layer.step(torch.randn(1, WIDTH, device="cuda"), *layer.allocate_inference_cache(1, LENGTH))
