"""Attention by torch's own fused kernels, wherever they keep the contract and torch would really choose one."""

import operator
from collections.abc import Callable

import torch
from torch.nn.attention import SDPBackend
from torch.nn.functional import scaled_dot_product_attention

from xpuify.ops.attention.contract import Attention
from xpuify.ops.autograd import Outputs, Result
from xpuify.ops.dispatch import constant_while_tracing

# MATH needs memory quadratic in length, and on XPU so does EFFICIENT_ATTENTION, which is math underneath.
FUSED = {kind.value for kind in (SDPBackend.FLASH_ATTENTION, SDPBackend.OVERRIDEABLE, SDPBackend.CUDNN_ATTENTION)}
SWITCHES = (
    torch._C._get_flash_sdp_enabled,
    torch._C._get_overrideable_sdp_enabled,
    torch._C._get_cudnn_sdp_enabled,
    torch._C._get_mem_efficient_sdp_enabled,
    torch._C._get_deterministic_algorithms,
)

_answers: dict[object, bool] = {}


def accepts(a: Attention) -> bool:
    if a.with_lse or a.softcap > 0 or a.alibi is not None or not a.is_dense():
        return False
    return _accepts(a) if a.bias is not None or torch.compiler.is_compiling() else _remembered(a)


def _accepts(a: Attention) -> bool:
    queries, keys = a.q.shape[1], a.k.shape[1]
    if not (a.q.numel() and a.k.numel()) or 0 <= a.left < (queries if a.top_left else keys) - 1:
        return False
    # SDPA's causal mask aligns to the top left, and does not combine with a bias.
    if _limits_right(a) and not (a.right == 0 and (a.top_left or queries == keys) and a.bias is None):
        return False
    if a.bias is not None and (a.bias.dtype != a.q.dtype or a.bias.shape[3] != keys):
        return False
    if torch.compiler.is_compiling():
        learning = torch.is_grad_enabled() and any(t.requires_grad for t in a[:3])
        plain = a.bias is None and not a.dropout and a.q.shape[3] == a.v.shape[3]
        shape = operator.index(a.q.shape[3]), _decide(queries == keys), _limits_right(a), _grouped(a)
        return plain and _fused_for_a_sample(a.q.device, a.q.dtype, learning, *shape)
    return _fused(a)


def run(a: Attention) -> Outputs:
    if torch.compiler.is_compiling():  # Laid out as the sample was.
        a = Attention(a.q.contiguous(), a.k.contiguous(), a.v.contiguous(), *a[3:])
    return (_call(scaled_dot_product_attention, a).transpose(1, 2).contiguous(),)


def _decide(condition: bool) -> bool:
    """A branch makes the compiler settle a condition on symbolic sizes, which `bool` does not."""
    return True if condition else False  # noqa: SIM210


def _limits_right(a: Attention) -> bool:
    return _decide(0 <= a.right < (a.k if a.top_left else a.q).shape[1] - 1)


def _grouped(a: Attention) -> bool:
    return _decide(a.q.shape[2] != a.k.shape[2])


def _call(function: Callable[..., Result], a: Attention) -> Result:
    q, k, v = a.q.transpose(1, 2), a.k.transpose(1, 2), a.v.transpose(1, 2)
    return function(q, k, v, a.bias, a.dropout, _limits_right(a), scale=a.scale, enable_gqa=_grouped(a))


def _fused(a: Attention) -> bool:
    choice = _call(torch._fused_sdp_choice, a)
    return choice in FUSED or (choice == SDPBackend.EFFICIENT_ATTENTION.value and a.q.device.type == "cuda")


def _remembered(a: Attention) -> bool:
    """Asking takes a third as long as a small attention does, so answers are kept by all that they depend on."""
    q, k, v = a[:3]
    learning = torch.is_grad_enabled() and (q.requires_grad or k.requires_grad or v.requires_grad)
    tensors = q.shape, q.stride(), k.stride(), v.shape, v.stride(), q.dtype, q.device
    key = tensors, learning, a.left, a.right, a.top_left, a.dropout, *[switch() for switch in SWITCHES]
    answer = _answers.get(key)
    if answer is None:
        if len(_answers) > 1000:
            _answers.clear()
        answer = _answers[key] = _accepts(a)
    return answer


@constant_while_tracing
def _fused_for_a_sample(
    device: torch.device, dtype: torch.dtype, learning: bool, size: int, square: bool, causal: bool, grouped: bool
) -> bool:
    """The question cannot be traced, so it is asked once, about small tensors of the same kind."""
    q = torch.empty(2, 16, 2, size, device=device, dtype=dtype, requires_grad=learning)
    k = torch.empty(2, 16 if square else 32, 1 if grouped else 2, size, device=device, dtype=dtype)
    return _fused(Attention(q, k, k, right=0 if causal else -1, top_left=True))
