"""Keeping a probe on the port's path where a program makes choices, as in sampling tokens.

Noise may tip a near tie, after which the probe would compute something else and say nothing about rounding. So the
integers that it passes to a model are put back to the port's, and the place is noted as one that could go either way.
"""

import torch
from torch import Tensor

from xpuify.verify.capture.tensors import is_plain, precision, unseen
from xpuify.verify.trace import EXACT, Choices, Key

_MOST_BYTES = 32 << 20


class Steering:
    def __init__(self, path: Choices | None) -> None:
        """With no `path` to follow, it keeps the one that this run takes."""
        self._path = path
        self._taken: dict[tuple[Key, str], Tensor] = {}
        self._bytes = 0
        self.ties: dict[Key, int] = {}

    def steer(self, key: Key, turn: int, inputs: list[tuple[str, Tensor]]) -> None:
        for label, tensor in inputs:
            if not is_plain(tensor) or precision(tensor.dtype) != EXACT:
                continue
            if self._path is None:
                self._bytes += max(tensor.nbytes, 512)
                if self._bytes <= _MOST_BYTES:
                    self._taken[key, label] = unseen(tensor).clone()
            elif (key, label) in self._path:
                wanted = torch.as_tensor(self._path[key, label], device=tensor.device)
                if (wanted.shape, wanted.dtype) == (tensor.shape, tensor.dtype) and not wanted.equal(tensor):
                    self.ties[key] = turn
                    if 0 not in tensor.stride():
                        tensor.data.copy_(wanted)

    def taken(self) -> Choices:
        return {place: tensor.cpu().numpy() for place, tensor in self._taken.items()}
