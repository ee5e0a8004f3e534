"""Noise of the size of rounding. How far it moves each later value shows how far honest rounding can move it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from xpuify.verify.capture.tensors import hashed, is_plain
from xpuify.verify.capture.tensors import precision as precision_of
from xpuify.verify.trace import EPSILON, EXACT

# In units of epsilon. Kernels for narrow types sum in float32 and round once; wider types round at every addition.
_AMPLITUDE = {"float64": 8.0, "float32": 8.0, "float16": 0.5, "bfloat16": 0.5, "float8": 0.0}
_OF_ONE_ROUNDING = 1 / 8  # As a share of that, for what elementwise code has made.
_POOL = 65_521


class Jitter:
    """Probes 2n and 2n + 1 get opposite noise, so that one of them pushes any near tie the other way."""

    def __init__(self, probe: int) -> None:
        self._place = probe // 2 * 7_919
        self._sign = 1 - 2 * (probe % 2)
        self._pools: dict[torch.device, Tensor] = {}

    def applied(self, value: Any, precision: str, known: list[Tensor]) -> Any:
        """`value` with noise in its tensors, other than the `known` ones, and in their gradients."""
        if type(value) in (tuple, list):
            return type(value)(self.applied(item, precision, known) for item in value)
        if not isinstance(value, Tensor) or not self.can_move(value) or any(value is each for each in known):
            return value
        moved: Any = value + self.noise(value, precision)
        if moved.requires_grad:
            moved.register_hook(lambda grad: grad if grad is None else grad + self.noise(grad, precision))
        return moved

    def shake(self, tensor: Tensor, precision: str, share: float = 1.0) -> None:
        if self.can_move(tensor):
            tensor.data.add_(self.noise(tensor, precision, share))

    @contextmanager
    def shaken(self, inputs: Iterable[Tensor]) -> Iterator[None]:
        """Noise in what a call is given, for as long as it lasts. It goes in place, since the call may write there."""
        changes = []
        for tensor in {id(each): each for each in inputs}.values():
            if self.can_move(tensor) and tensor.is_contiguous() and not tensor.is_inference():
                data = tensor.data
                noise = self.noise(data, precision_of(data.dtype), _OF_ONE_ROUNDING)
                before = data.clone()
                data.add_(noise * (data != data.round()))  # A whole number may be an index.
                changes.append((data, before, data.clone()))
        try:
            yield
        finally:
            for data, before, during in reversed(changes):
                data.copy_(torch.where(data == during, before, data))

    @staticmethod
    def can_move(tensor: Tensor) -> bool:
        return is_plain(tensor) and tensor.is_floating_point() and tensor.element_size() > 1 and tensor.numel() > 0

    def noise(self, tensor: Tensor, precision: str, share: float = 1.0) -> Tensor | float:
        if precision == EXACT or not self.can_move(tensor):
            return 0.0
        with torch._C._DisableAutocast():
            exact = tensor.detach().to(torch.promote_types(tensor.dtype, torch.float32)).nan_to_num(0, 0, 0)
            low, high = torch.aminmax(exact)
            size = exact.abs()
            # A sum of mixed signs errs by the size of its terms, however small it is itself.
            typical = size.reshape(-1)[:: 1 + size.numel() // 251].median() * (low < 0) * (high > 0)
            amplitude = self._sign * share * _AMPLITUDE[precision] * EPSILON[precision]
            noise = (size + typical) * (size > 0) * (amplitude * self._uniform(tensor))
            if tensor.numel() > 1:  # Probabilities and masks stay in range.
                noise = noise.clamp(low - exact, high - exact)
            return noise.to(tensor.dtype)

    def _uniform(self, tensor: Tensor) -> Tensor:
        if tensor.device not in self._pools:
            with torch.inference_mode(False):
                self._pools[tensor.device] = torch.from_numpy(hashed(_POOL) / 2**31 - 1).float().to(tensor.device)
        count = tensor.numel()
        self._place = start = (self._place * 31 + 1_009) % _POOL
        pool = self._pools[tensor.device]
        pool = pool if start + count <= _POOL else pool.repeat(2 + count // _POOL)
        return pool[start : start + count].view(tensor.shape)
