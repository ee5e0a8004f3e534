"""What CUDA-only code is told about its GPU. The ledger notes each answer."""

from typing import Any, TypeVar

import torch
from torch.xpu._utils import _get_device_index

from xpuify.run import ledger
from xpuify.run.standin.tracing import constant

CUDA_VERSION = "12.8"  # That of the headers which `xpuify build` compiles against.
CUDNN_VERSION = 90800
WARP_SIZE = 32

Answer = TypeVar("Answer")


@constant
def _noted(question: str, answer: Answer) -> Answer:
    ledger.note("stand-in", question, repr(answer))
    return answer


def cuda_version() -> str:
    return _noted("torch.version.cuda", CUDA_VERSION)


def is_built() -> bool:
    return _noted("torch.backends.cuda.is_built()", True)


def has_cudnn() -> bool:
    return _noted("torch.backends.cudnn.is_available()", True)


def cudnn_version() -> int:
    return _noted("torch.backends.cudnn.version()", CUDNN_VERSION)


def _capability(card: Any) -> tuple[int, int]:
    """8.0 brought bf16 matrix engines. Nothing later is claimed: code would then ask for fp8 or Hopper's features."""
    return (8, 0) if card.has_subgroup_matrix_multiply_accumulate and card.has_bfloat16_conversions else (6, 0)


@constant
def get_device_capability(device: Any = None) -> tuple[int, int]:
    return _noted("torch.cuda.get_device_capability()", _capability(torch.xpu.get_device_properties(device)))


@constant
def get_arch_list() -> list[str]:
    major, minor = _capability(torch.xpu.get_device_properties())
    return _noted("torch.cuda.get_arch_list()", [f"sm_{major}{minor}"])


class DeviceProperties:
    """The card's own properties, and CUDA's, derived from them."""

    def __init__(self, index: int) -> None:
        self._index = index

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _property(self._index, name)

    def __repr__(self) -> str:
        return repr(torch.xpu.get_device_properties(self._index))


@constant
def _property(index: int, name: str) -> Any:
    card = torch.xpu.get_device_properties(index)
    if name in _DERIVED:
        return _noted(f"torch.cuda.get_device_properties().{name}", _DERIVED[name](card))
    return getattr(card, name)


@constant
def _checked_index(device: Any) -> int:
    torch.xpu.get_device_properties(device)
    return _get_device_index(device, optional=True)


_DERIVED: dict[str, Any] = {
    "major": lambda card: _capability(card)[0],
    "minor": lambda card: _capability(card)[1],
    "multi_processor_count": lambda card: card.gpu_subslice_count,
    "warp_size": lambda card: WARP_SIZE,
    "max_threads_per_block": lambda card: card.max_work_group_size,
    "max_threads_per_multi_processor": lambda card: card.max_work_group_size,
    "shared_memory_per_block": lambda card: card.local_mem_size,
    "shared_memory_per_block_optin": lambda card: card.local_mem_size,
    "shared_memory_per_multiprocessor": lambda card: card.local_mem_size,
    "L2_cache_size": lambda card: card.last_level_cache_size,
    "is_integrated": lambda card: int(card.is_integrated_gpu),
    "is_multi_gpu_board": lambda card: 0,
    "gcnArchName": lambda card: card.name,
}


def get_device_properties(device: Any = None) -> DeviceProperties:
    return DeviceProperties(_checked_index(device))
