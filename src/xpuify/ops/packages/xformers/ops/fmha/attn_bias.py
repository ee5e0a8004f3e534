"""xformers' masks. Each says which keys a query sees, in the terms of `Attention`, and is never materialised."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import torch
from torch import Tensor

from xpuify.ops.attention import Attention
from xpuify.ops.errors import ContractError, refuse

__all__ = [
    "AttentionBias",
    "BlockDiagonalCausalFromBottomRightMask",
    "BlockDiagonalCausalLocalAttentionFromBottomRightMask",
    "BlockDiagonalCausalLocalAttentionMask",
    "BlockDiagonalCausalMask",
    "BlockDiagonalCausalWithOffsetPaddedKeysMask",
    "BlockDiagonalMask",
    "BlockDiagonalPaddedKeysMask",
    "LocalAttentionFromBottomRightMask",
    "LowerTriangularFromBottomRightLocalAttentionMask",
    "LowerTriangularFromBottomRightMask",
    "LowerTriangularMask",
    "LowerTriangularMaskWithTensorBias",
]

Device = torch.device | str


class AttentionBias:
    _causal: ClassVar[bool] = False
    _top_left: ClassVar[bool] = False

    def to(self, device: Device) -> Self:
        """Masks hold plain numbers, and follow the queries to their device."""
        return self

    def materialize(self, shape: Sequence[int], dtype: torch.dtype = torch.float32, device: Device = "cpu") -> Tensor:
        left, right = self._window()
        mask = torch.full(tuple(shape[-2:]), -torch.inf, dtype=dtype, device=device)
        for rows, columns in self._blocks(shape[-2], shape[-1]):
            block = mask[slice(*rows), slice(*columns)]
            diagonal = 0 if self._top_left else block.shape[1] - block.shape[0]
            seen = torch.ones_like(block, dtype=torch.bool)
            seen = seen if left < 0 else seen.triu(diagonal - left)
            block.masked_fill_(seen if right < 0 else seen.tril(diagonal + right), 0)
        return mask.expand(shape)

    def _window(self) -> tuple[int, int]:
        size = getattr(self, "_window_size", None)
        if size is not None and size <= 0:
            raise ContractError(f"the window must hold at least one key, not {size}")
        return -1 if size is None else size - 1, 0 if self._causal else -1

    def _blocks(self, queries: int, keys: int) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
        yield (0, queries), (0, keys)

    def _apply_to(self, a: Attention) -> Attention:
        own_rule = type(self).materialize is not AttentionBias.materialize and not hasattr(self, "_bias")
        refuse("xformers", "pass its materialised tensor", **{type(self).__name__: own_rule})
        left, right = self._window()
        return a._replace(left=left, right=right, top_left=self._top_left)


class LowerTriangularMask(AttentionBias):
    _causal = _top_left = True

    def __init__(self, device: Device | None = None) -> None:
        """Takes a device, as the original does, and needs none."""

    def add_bias(self, bias: Tensor) -> "LowerTriangularMaskWithTensorBias":
        return LowerTriangularMaskWithTensorBias(bias)


class LowerTriangularMaskWithTensorBias(LowerTriangularMask):
    def __init__(self, bias: Tensor) -> None:
        self._bias = bias

    def to(self, device: Device) -> Self:
        return type(self)(self._bias.to(device))

    def materialize(self, shape: Sequence[int], dtype: torch.dtype = torch.float32, device: Device = "cpu") -> Tensor:
        return super().materialize(shape, dtype, device) + self._bias

    def _apply_to(self, a: Attention) -> Attention:
        return super()._apply_to(a)._replace(bias=self._bias)


class LowerTriangularFromBottomRightMask(AttentionBias):
    _causal = True

    def make_local_attention(self, window_size: int) -> "LowerTriangularFromBottomRightLocalAttentionMask":
        return LowerTriangularFromBottomRightLocalAttentionMask(window_size)


@dataclass
class LowerTriangularFromBottomRightLocalAttentionMask(LowerTriangularFromBottomRightMask):
    _window_size: int


@dataclass
class LocalAttentionFromBottomRightMask(AttentionBias):
    window_left: int
    window_right: int

    def _window(self) -> tuple[int, int]:
        if min(self.window_left, self.window_right) < 0:
            raise ContractError(f"a window cannot be negative: {self.window_left}, {self.window_right}")
        return self.window_left, self.window_right


@dataclass
class _SeqLenInfo:
    """Sequences end to end, or one every `padding` tokens."""

    seqlen_py: list[int]
    padding: int | None = None
    _on_device: dict[torch.device, Tensor] = field(default_factory=dict, compare=False, repr=False)

    @property
    def seqstart_py(self) -> list[int]:
        return [0, *itertools.accumulate(self.padding or length for length in self.seqlen_py)]

    @property
    def seqstart(self) -> Tensor:
        return torch.tensor(self.seqstart_py, dtype=torch.int32, device=torch.accelerator.current_accelerator(True))

    @property
    def max_seqlen(self) -> int:
        return max(self.seqlen_py, default=0)

    @property
    def min_seqlen(self) -> int:
        return min(self.seqlen_py, default=0)

    def intervals(self) -> Iterator[tuple[int, int]]:
        return ((start, start + length) for start, length in zip(self.seqstart_py, self.seqlen_py, strict=False))

    def split(self, x: Tensor, batch_sizes: Sequence[int] | None = None) -> list[Tensor]:
        self._check(x)
        batch_sizes, starts = batch_sizes or [1] * len(self.seqlen_py), self.seqstart_py
        cuts = [starts[index] for index in itertools.accumulate(batch_sizes[:-1])]
        return [
            torch.unflatten(part[0], 0, (size, -1))
            for part, size in zip(x.tensor_split(cuts, 1), batch_sizes, strict=True)
        ]

    def _check(self, x: Tensor) -> None:
        if x.shape[:2] != (1, self.seqstart_py[-1]):
            raise ContractError(f"the mask is for one row of {self.seqstart_py[-1]} tokens, not {tuple(x.shape[:2])}")

    def _bounds(self, x: Tensor) -> tuple[Tensor, Tensor]:
        self._check(x)
        if x.device not in self._on_device:
            with torch.inference_mode(False):  # A mask is often kept, and may later serve in training.
                bounds = list(zip(*self.intervals(), strict=True))
                self._on_device[x.device] = torch.tensor(bounds, dtype=torch.int32, device=x.device)
        begin, end = self._on_device[x.device]
        return begin, end


@dataclass
class _Sequences(AttentionBias):
    q_seqinfo: _SeqLenInfo
    k_seqinfo: _SeqLenInfo

    def _blocks(self, queries: int, keys: int) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
        return zip(self.q_seqinfo.intervals(), self.k_seqinfo.intervals(), strict=True)

    def _apply_to(self, a: Attention) -> Attention:
        (q_begin, q_end), (k_begin, k_end) = self.q_seqinfo._bounds(a.q), self.k_seqinfo._bounds(a.k)
        a = a._replace(longest_q=self.q_seqinfo.max_seqlen, longest_k=self.k_seqinfo.max_seqlen)
        return super()._apply_to(a)._replace(q_begin=q_begin, q_end=q_end, k_begin=k_begin, k_end=k_end)


@dataclass
class BlockDiagonalMask(_Sequences):
    _batch_sizes: Sequence[int] | None = None

    @classmethod
    def from_seqlens(
        cls, q_seqlen: Sequence[int], kv_seqlen: Sequence[int] | None = None, *, device: Device | None = None
    ) -> Self:
        queries = _SeqLenInfo(list(map(int, q_seqlen)))
        return cls(queries, queries if kv_seqlen is None else _SeqLenInfo(list(map(int, kv_seqlen))))

    @classmethod
    def from_tensor_list(cls, tensors: Sequence[Tensor]) -> tuple[Self, Tensor]:
        lengths = _lengths(tensors)
        return cls(lengths, lengths, [len(tensor) for tensor in tensors]), _end_to_end(tensors)

    @classmethod
    def from_tensor_lists_qkv(
        cls, tensors_q: Sequence[Tensor], tensors_k: Sequence[Tensor], tensors_v: Sequence[Tensor] | None = None
    ) -> tuple[Self, Tensor, Tensor, Tensor | None]:
        mask = cls(_lengths(tensors_q), _lengths(tensors_k), [len(tensor) for tensor in tensors_q])
        return mask, _end_to_end(tensors_q), _end_to_end(tensors_k), _end_to_end(tensors_v) if tensors_v else None

    def split_queries(self, tensor: Tensor) -> list[Tensor]:
        return self.q_seqinfo.split(tensor, self._batch_sizes)

    def split_kv(self, tensor: Tensor) -> list[Tensor]:
        return self.k_seqinfo.split(tensor, self._batch_sizes)

    split = split_queries

    def make_causal(self) -> "BlockDiagonalCausalMask":
        return BlockDiagonalCausalMask(*self._parts())

    def make_causal_from_bottomright(self) -> "BlockDiagonalCausalFromBottomRightMask":
        return BlockDiagonalCausalFromBottomRightMask(*self._parts())

    def make_local_attention(self, window_size: int) -> "BlockDiagonalCausalLocalAttentionMask":
        return BlockDiagonalCausalLocalAttentionMask(*self._parts(), window_size)

    def make_local_attention_from_bottomright(
        self, window_size: int
    ) -> "BlockDiagonalCausalLocalAttentionFromBottomRightMask":
        return BlockDiagonalCausalLocalAttentionFromBottomRightMask(*self._parts(), window_size)

    def _parts(self) -> tuple[_SeqLenInfo, _SeqLenInfo, Sequence[int] | None]:
        return self.q_seqinfo, self.k_seqinfo, self._batch_sizes


class BlockDiagonalCausalMask(BlockDiagonalMask):
    _causal = _top_left = True


class BlockDiagonalCausalFromBottomRightMask(BlockDiagonalMask):
    _causal = True


@dataclass
class BlockDiagonalCausalLocalAttentionMask(BlockDiagonalCausalMask):
    _window_size: int = 0


@dataclass
class BlockDiagonalCausalLocalAttentionFromBottomRightMask(BlockDiagonalCausalFromBottomRightMask):
    _window_size: int = 0


class BlockDiagonalPaddedKeysMask(_Sequences):
    @classmethod
    def from_seqlens(
        cls,
        q_seqlen: Sequence[int],
        kv_padding: int,
        kv_seqlen: Sequence[int],
        causal_diagonal: Any = None,
        *,
        device: Device | None = None,
    ) -> Self:
        refuse("xformers", "xformers itself no longer reads it", causal_diagonal=causal_diagonal)
        if max(kv_seqlen, default=0) > kv_padding:
            raise ContractError(f"a sequence of {max(kv_seqlen)} keys does not fit a padding of {kv_padding}")
        return cls(_SeqLenInfo(list(map(int, q_seqlen))), _SeqLenInfo(list(map(int, kv_seqlen)), kv_padding))


class BlockDiagonalCausalWithOffsetPaddedKeysMask(BlockDiagonalPaddedKeysMask):
    _causal = True


def _lengths(tensors: Sequence[Tensor]) -> _SeqLenInfo:
    return _SeqLenInfo([tensor.shape[1] for tensor in tensors for _ in range(len(tensor))])


def _end_to_end(tensors: Sequence[Tensor]) -> Tensor:
    return torch.cat([tensor.flatten(0, 1) for tensor in tensors])[None]
