"""What PyTorch does not run natively on an Intel GPU: CPU fallbacks, and attention that takes quadratic memory."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from xpuify.catalog import load
from xpuify.catalog.gpus import Gpu


@cache
def _table() -> dict[str, Any]:
    return load("fallbacks")


def releases() -> list[str]:
    """The releases of torch that the catalog describes, oldest first."""
    return list(_table()["releases"])


def release_of(torch_version: str) -> str:
    return ".".join(torch_version.split(".")[:2])


def _holds(span: dict[str, str], torch_version: str) -> bool:
    def number(version: str) -> list[int]:
        return [int(part) for part in release_of(version).split(".")]

    return number(span.get("since", "0.0")) <= number(torch_version) < number(span.get("before", "99.0"))


def _operators(section: str, torch_version: str) -> frozenset[str]:
    return frozenset(f"aten::{name}" for name, span in _table()[section].items() if _holds(span, torch_version))


def cpu_fallbacks(torch_version: str) -> frozenset[str]:
    """Operators, such as `aten::_linalg_svd`, that always run on the CPU."""
    return _operators("cpu", torch_version)


def unbatched_cpu_fallbacks(torch_version: str) -> frozenset[str]:
    """Operators that run on the CPU, with no signal from torch, when given a single matrix."""
    return _operators("cpu_unless_batched", torch_version)


def missing_operators(torch_version: str) -> frozenset[str]:
    """Operators that work on the CPU, and raise on an XPU."""
    return _operators("missing", torch_version)


def fuses_3d_attention(torch_version: str) -> bool:
    """Whether torch gives 3-D inputs a fourth axis before it chooses a back end."""
    return _holds(_table()["attention"]["fuses_3d"], torch_version)


@dataclass(frozen=True)
class Attention:
    """What decides the back end of one call to scaled_dot_product_attention."""

    dtype: str
    head_size: int
    training: bool = False  # An input needs a gradient.
    masked: bool = False
    dropout: bool = False
    causal: bool = False
    square: bool = True  # As many queries as keys.
    dimensions: int = 4
    deterministic: bool = False

    def onednn_obstacle(self) -> str | None:
        limits = _table()["attention"]
        return self._first(
            (self.training, "training"),
            (self.dtype not in limits["onednn_dtypes"], self.dtype),
            (self.head_size > limits["onednn_head_size"], f"heads larger than {limits['onednn_head_size']}"),
        )

    def flash_obstacle(self, gpu: Gpu) -> str | None:
        limits = _table()["attention"]
        return self._first(
            (not gpu.flash_attention, f"the {gpu.name}"),
            (self.dtype not in limits["flash_dtypes"], self.dtype),
            (self.masked, "a mask"),
            (self.causal and not self.square, "causal attention that is not square"),
            (self.head_size > limits["flash_head_size"], f"heads larger than {limits['flash_head_size']}"),
            (self.deterministic, "deterministic mode"),
        )

    def why_quadratic(self, gpu: Gpu) -> str | None:
        """Why neither fused back end takes this call, or None if one does."""
        onednn, flash = self.onednn_obstacle(), self.flash_obstacle(gpu)
        if onednn is None or flash is None:
            return None
        if onednn == flash:
            return f"no fused attention supports {flash}"
        return f"oneDNN attention does not support {onednn}, and flash attention does not support {flash}"

    def _first(self, *obstacles: tuple[bool, str]) -> str | None:
        shared = (self.dimensions != 4, "inputs that are not 4-D"), (self.dropout, "dropout")
        return next((name for applies, name in (*shared, *obstacles) if applies), None)
