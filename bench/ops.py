"""The substitutes against the kernels that they replace, side by side on an NVIDIA GPU.

Needs causal-conv1d and mamba-ssm, built for CUDA. Each case is timed twice: on the device alone, with the host kept
ahead, and as a loop of eager calls, where small shapes measure Python. Ratios are ours over theirs.
"""

import importlib.util
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

from xpuify.ops.packages import flash_attn, selective_scan_cuda
from xpuify.ops.packages.causal_conv1d import cpp_functions

Case = tuple[str, Callable[[], object], Callable[[], object]]  # A label, ours and theirs.

CALLS, ROUNDS = 10, 15
# batch, channels, time
MAMBA_SHAPES = [(1, 1536, 256), (1, 2048, 2048), (4, 1536, 1000), (8, 1536, 2048), (64, 1024, 256), (2, 4096, 16384)]
# batch, tokens, heads, key heads, size
ATTENTION_SHAPES = [(1, 256, 12, 12, 64), (16, 1024, 12, 12, 64), (4, 2048, 32, 8, 128), (1, 16384, 16, 16, 128)]
DECODING_SHAPES = [(1, 2048, 32, 8, 128), (1, 65536, 32, 8, 128), (8, 8192, 16, 16, 64), (128, 1024, 32, 8, 128)]


def draw(*shape: int, dtype: torch.dtype = torch.bfloat16) -> torch.Tensor:
    return torch.randn(shape, dtype=dtype, device="cuda")


def pair(label: str, function: str, ours: object, theirs: object, *arguments: object) -> Case:
    return label, partial(getattr(ours, function), *arguments), partial(getattr(theirs, function), *arguments)


def conv_cases() -> Iterator[Case]:
    from causal_conv1d import cpp_functions as original

    for batch, channels, steps in MAMBA_SHAPES:
        weight, bias = draw(channels, 4), draw(channels)
        layouts = {"time last": draw(2, batch, channels, steps), "channels last": draw(2, batch, steps, channels).mT}
        for layout, (x, dout) in layouts.items():
            label, both = f"{batch, channels, steps} {layout}", (cpp_functions, original)
            yield pair(f"forward {label}", "causal_conv1d_fwd_function", *both, x, weight, bias, *[None] * 3, True)
            arguments = x, weight, bias, dout, *[None] * 4, False, True
            yield pair(f"backward {label}", "causal_conv1d_bwd_function", *both, *arguments)


def scan_cases() -> Iterator[Case]:
    import selective_scan_cuda as original

    for batch, channels, steps in MAMBA_SHAPES:
        u, delta, z, dout = draw(4, batch, channels, steps)
        B, C = draw(2, batch, 1, 16, steps)
        A, (D, bias) = -draw(channels, 16, dtype=torch.float32).abs(), draw(2, channels, dtype=torch.float32)
        inputs, both = (u, delta, A, B, C, D, z, bias - 3), (selective_scan_cuda, original)
        out, states, _ = original.fwd(*inputs, True)
        yield pair(f"forward {batch, channels, steps}", "fwd", *both, *inputs, True)
        yield pair(f"backward {batch, channels, steps}", "bwd", *both, *inputs, dout, states, out, None, True, False)


def with_and_without_backward(label: str, ours: Callable, theirs: Callable, *qkv: torch.Tensor) -> Iterator[Case]:
    def train(attend: Callable) -> object:
        return torch.autograd.grad(attend(*leaves), leaves, qkv[0])

    leaves = [tensor.detach().requires_grad_() for tensor in qkv]
    yield f"forward {label}", partial(ours, *qkv), partial(theirs, *qkv)
    yield f"both {label}", partial(train, ours), partial(train, theirs)


def dense_attention_cases() -> Iterator[Case]:
    def theirs(*qkv: torch.Tensor) -> torch.Tensor:
        q, k, v = (tensor.transpose(1, 2) for tensor in qkv)
        return scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True).transpose(1, 2)

    ours = partial(flash_attn.flash_attn_func, causal=True)
    with sdpa_kernel(SDPBackend.FLASH_ATTENTION):  # For both sides, so that cuDNN does not flatter ours.
        for shape in ATTENTION_SHAPES:
            batch, tokens, heads, key_heads, size = shape
            qkv = draw(batch, tokens, heads, size), *draw(2, batch, tokens, key_heads, size)
            yield from with_and_without_backward(str(shape), ours, theirs, *qkv)


def packed_attention_cases() -> Iterator[Case]:
    def ours(bounds: tuple, *qkv: torch.Tensor) -> torch.Tensor:
        return flash_attn.flash_attn_varlen_func(*qkv, *bounds, causal=True)

    def theirs(bounds: tuple, *qkv: torch.Tensor) -> torch.Tensor:
        return torch.ops.aten._flash_attention_forward(*qkv, *bounds, 0.0, True, False)[0]

    for shape in ATTENTION_SHAPES:
        batch, tokens, heads, key_heads, size = shape
        lengths = [0, *(tokens - index * tokens // (2 * batch) for index in range(batch))]
        edges = torch.tensor(lengths, device="cuda").cumsum(0, dtype=torch.int32)
        bounds = edges, edges, tokens, tokens
        qkv = draw(sum(lengths), heads, size), *draw(2, sum(lengths), key_heads, size)
        yield from with_and_without_backward(str(shape), partial(ours, bounds), partial(theirs, bounds), *qkv)


def decoding_cases() -> Iterator[Case]:
    for batch, tokens, heads, key_heads, size in DECODING_SHAPES:
        q, cache = draw(batch, 1, heads, size), draw(2, batch, tokens, key_heads, size)
        lengths = torch.full((batch,), tokens, dtype=torch.int32, device="cuda")
        ours = partial(flash_attn.flash_attn_with_kvcache, q, *cache, cache_seqlens=lengths)
        theirs = partial(torch.ops.aten._flash_attention_forward, q, *cache, None, None, 1, tokens, 0.0, False, False)
        yield str((batch, tokens, heads, key_heads, size)), ours, theirs


def microseconds(call: Callable[[], object]) -> tuple[float, float]:
    """On the device, and in an eager loop."""
    torch.cuda.synchronize()
    began = time.perf_counter()
    for _ in range(CALLS):
        call()
    queued = time.perf_counter() - began
    torch.cuda.synchronize()
    eager = time.perf_counter() - began

    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    torch.cuda._sleep(int(queued * 4e9))  # In clock cycles: long enough for every launch to be queued behind it.
    start.record()
    for _ in range(CALLS):
        call()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) * 1e3 / CALLS, eager * 1e6 / CALLS


def compare(title: str, cases: Iterator[Case], target: float) -> None:
    print(f"{title:48}{'device: ours, theirs (us)':>30}{'eager':>24}")
    ratios = []
    for label, *calls in cases:
        for call in calls:
            call()
        rounds = torch.tensor([[microseconds(call) for call in calls] for _ in range(ROUNDS)])
        device, eager = rounds.median(0).values.T.tolist()
        ratios.append((device[0] / device[1], eager[0] / eager[1]))
        print(f"  {label:48}" + "".join(f"{a:10.0f}{b:8.0f}{a / b:8.2f}" for a, b in (device, eager)))
    device, eager = map(statistics.geometric_mean, zip(*ratios, strict=True))
    print(f"  geometric mean: device {device:.2f}, eager {eager:.2f}; target at most {target}")


def main() -> None:
    if not torch.cuda.is_available():
        print("ops: not run, since the peers need an NVIDIA GPU")
        return
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, bfloat16")
    for title, peer, cases, target in (
        ("causal convolution", "causal_conv1d_cuda", conv_cases, 1.0),
        ("selective scan", "selective_scan_cuda", scan_cases, 1.0),
        ("attention, by SDPA", "torch", dense_attention_cases, 1.1),
        ("attention of varying lengths, by Triton", "torch", packed_attention_cases, 1.1),
        ("decoding from a cache, by Triton", "torch", decoding_cases, 1.1),
    ):
        if importlib.util.find_spec(peer):
            compare(title, cases(), target)
        else:
            print(f"{title}: not run, since {peer} is not installed")


if __name__ == "__main__":
    main()
