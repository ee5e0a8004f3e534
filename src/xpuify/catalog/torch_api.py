"""The names under `torch.cuda`, and what each becomes."""

import re
from dataclasses import dataclass, field
from functools import cache

from xpuify.catalog import load

MINIMUM_TORCH = "2.9"  # On an Intel GPU.
MINIMUM_FOR_PORTED_CODE = "2.7"  # Before it, `current_accelerator()` raised in a build with no GPU.
XPU_INDEX = "https://download.pytorch.org/whl/xpu"

# These submodules only repeat names that `torch.cuda` itself exports.
_SUBMODULE = re.compile(r"(?<=^torch\.cuda)\.(memory|random|streams|graphs)(?=\.)")


@dataclass(frozen=True)
class Api:
    name: str
    rule: str
    xpu: str = ""
    neutral: str = ""
    note: str = ""
    rejects: list[str] = field(default_factory=list)  # Keywords that the twin does not take.
    most_positional: int | None = None


@cache
def apis() -> dict[str, Api]:
    table = {}
    for group in load("torch_api")["group"]:
        for name in group.pop("names"):
            parts = {"name": name.rpartition(".")[2], "module": "torch.get_device_module(ACCELERATOR)"}
            spellings = {style: group.get(style, "").format(**parts) for style in ("xpu", "neutral")}
            table[f"torch.cuda.{name}"] = Api(f"torch.cuda.{name}", **group | spellings)
    return table


def api(dotted: str) -> Api | None:
    return apis().get(_SUBMODULE.sub("", dotted))
