"""Finding the tensors in a value, and summarising each on its own device without waiting for that device."""

import dataclasses
from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np
import torch
from torch import Tensor

from xpuify import rehearsal
from xpuify.verify.trace import EPSILON, EXACT, LARGEST, MASKED, SKETCH_SIZE

_ROWS_AT_ONCE = 1 << 15  # Keeps temporary copies to 16 MiB.
_DEEPEST = 4


def leaves(value: object, label: str, depth: int = 0) -> Iterator[tuple[str, Tensor]]:
    if isinstance(value, Tensor):
        yield label, value
    elif depth < _DEEPEST:
        if isinstance(value, tuple | list):
            for index, item in enumerate(value):
                yield from leaves(item, f"{label}[{index}]", depth + 1)
        elif isinstance(value, Mapping):
            for name, item in value.items():
                if isinstance(name, str | int):
                    yield from leaves(item, f"{label}.{name}", depth + 1)
        elif dataclasses.is_dataclass(value) and not isinstance(value, type):
            for each in dataclasses.fields(value):
                yield from leaves(getattr(value, each.name, None), f"{label}.{each.name}", depth + 1)


def is_plain(tensor: Tensor) -> bool:
    """Whether it is a dense tensor with elements of its own."""
    return (
        tensor.layout is torch.strided
        and not (tensor.is_meta or tensor.is_nested or tensor.is_quantized or torch.nn.parameter.is_lazy(tensor))
        and not torch._C._dispatch_keys(tensor).has(torch._C.DispatchKey.Python)
        and not torch._C._functorch.is_functorch_wrapped_tensor(tensor)
    )


@cache
def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


@cache
def precision(dtype: torch.dtype) -> str:
    if not (dtype.is_floating_point or dtype.is_complex):
        return EXACT
    name = dtype_name(dtype.to_real())
    return name if name in EPSILON else "float8"


def unseen(tensor: Tensor) -> Tensor:
    """For reading. The rehearsal device reports a race once, and that must be at the program's own use."""
    return rehearsal.host(tensor.detach()) if tensor.is_xpu and rehearsal.setup() else tensor.detach()


def summarised(tensor: Tensor) -> Tensor:
    """The numbers of its `Summary`. A wait for the device here would hide the races that a check looks for."""
    with torch._C.DisableTorchFunction(), torch._C._DisableAutocast():
        flat = unseen(tensor)
        flat = (torch.view_as_real(flat.resolve_conj()) if flat.is_complex() else flat).reshape(-1)
        wide = torch.float64 if flat.dtype == torch.float64 else torch.float32
        wide = wide if flat.is_floating_point() else torch.int64
        if len(flat) <= SKETCH_SIZE:
            return flat.to(wide, copy=True)
        if len(flat) <= _ROWS_AT_ONCE * SKETCH_SIZE:
            return _sketch(flat.to(wide), 0)
        pieces = torch.split(flat, _ROWS_AT_ONCE * SKETCH_SIZE)
        parts = torch.stack([_sketch(piece.to(wide), number) for number, piece in enumerate(pieces)])
        norm = parts[:, 2].norm() if flat.is_floating_point() else parts[0, 2]
        return torch.cat([torch.stack([parts[:, 0].min(), parts[:, 1].max(), norm]), parts[:, 3:].sum(0)])


def _sketch(flat: Tensor, piece: int) -> Tensor:
    low, high = torch.aminmax(flat)
    rows, rest = divmod(len(flat), SKETCH_SIZE)
    weights = _weights(flat.device, flat.dtype)[piece % _ROWS_AT_ONCE :]
    is_float = flat.is_floating_point()
    if is_float and not (flat.is_cpu and low.item() > MASKED and high.item() < LARGEST):
        flat = flat.masked_fill(flat <= MASKED, -1).nan_to_num_(0, 0).clamp_(max=LARGEST)
    table = flat[: rows * SKETCH_SIZE].view(rows, SKETCH_SIZE)
    sketch = weights[:rows] @ table if is_float else (weights[:rows, None] * table).sum(0)
    if rest:
        sketch[:rest] += flat[-rest:]
    norm = torch.linalg.vector_norm(flat) if is_float else torch.zeros_like(low)
    return torch.cat([torch.stack([low, high, norm]), sketch])


@cache
def _weights(device: torch.device, dtype: torch.dtype) -> Tensor:
    """Part of the recording format. Sizes vary as well as signs, so that equal rows never cancel."""
    bits = hashed(2 * _ROWS_AT_ONCE)
    signs = 1 - 2 * (bits & 1)
    weights = signs * (0.75 + (bits >> 16) / 2**17) if dtype.is_floating_point else signs * (1 + (bits >> 16))
    with torch.inference_mode(False):
        return torch.from_numpy(weights).to(dtype).to(device)


def hashed(count: int) -> np.typing.NDArray[np.int64]:
    """32 scrambled bits for each number below `count` (SplitMix64), the same with any release of any library."""
    bits = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.array(bits >> np.uint64(32), np.int64)
