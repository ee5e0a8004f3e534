"""torch.compile. Inductor's XPU code needs Intel's Triton and a card, so XPU graphs run on aot_eager instead."""

from functools import wraps
from types import ModuleType
from typing import Any

import torch

from xpuify.rehearsal.shim import notify, unavailable


def describe_device(interfaces: ModuleType) -> None:
    """Correct what Dynamo believes of XPU: it may have been imported first, and it looks for Intel's Triton."""
    interfaces.XpuInterface.Stream = torch.xpu.Stream
    interfaces.XpuInterface.Event = torch.xpu.Event
    interfaces.XpuInterface.raise_if_triton_unavailable = staticmethod(lambda device=None: None)


def install(inductor: ModuleType) -> None:
    compile_fx = inductor.compile_fx

    @wraps(compile_fx)
    def compile_or_trace(graph: torch.fx.GraphModule, inputs: list[Any], *arguments: Any, **options: Any) -> Any:
        if not _uses_xpu(graph, inputs):
            return compile_fx(graph, inputs, *arguments, **options)
        if inductor.V.aot_compilation is True:
            unavailable("AOTInductor for XPU")()
        detail = "runs XPU graphs on aot_eager in rehearsal: tracing is checked, and Inductor's kernels are not"
        notify("compile-backend", "torch.compile", detail)
        return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    vars(inductor)["compile_fx"] = compile_or_trace


def _uses_xpu(graph: torch.fx.GraphModule, inputs: list[Any]) -> bool:
    values = [node.meta.get("example_value", node.meta.get("val")) for node in graph.graph.nodes]
    leaves = torch.utils._pytree.tree_leaves([inputs, values])
    return any(isinstance(leaf, torch.Tensor) and leaf.is_xpu for leaf in leaves)
