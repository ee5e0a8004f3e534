"""The steps that LLVM itself does, through llvmlite."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding as binding  # type: ignore[import-untyped]

from xpuify.translate.ir.module import Module


@cache
def _machine() -> Any:
    binding.initialize_all_targets()
    # Whole loops are unrolled here, which frees arrays from memory. Unrolling in part is the device compiler's call.
    for option in ("-unroll-runtime=false", "-unroll-allow-partial=false", "-unroll-allow-peeling=false"):
        binding.set_option("xpuify", option)
    # Unasked, only as far as -O2 would. More makes Intel's GPUs spill, as they have fewer registers for each lane.
    binding.set_option("xpuify", "-unroll-threshold-aggressive=150")
    return binding.Target.from_triple("nvptx64-nvidia-cuda").create_target_machine(cpu="sm_80")


def link(codes: Sequence[str]) -> str:
    return str(_linked(codes))


def run(modules: Sequence[Module], keep: str, passes: Sequence[str], optimise: bool = False) -> Module:
    """Link, hide every function but `keep`, and run LLVM's whole optimiser if asked, then the passes named."""
    module = _linked(modules)
    for function in module.functions:
        if not function.is_declaration and function.name != keep:
            function.linkage = "internal"
            function.add_function_attribute("alwaysinline")
    module.verify()
    tuning = binding.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_interleaving = False
    builder = binding.create_pass_builder(_machine(), tuning)
    manager = builder.getModulePassManager() if optimise else binding.create_new_module_pass_manager()
    for name in passes:
        getattr(manager, f"add_{name}_pass")()
    with _quiet():
        manager.run(module, builder)
    return Module(str(module))


@contextmanager
def _quiet() -> Iterator[None]:
    """LLVM warns of each `#pragma unroll` that it could not follow, and would do so on the running program's stderr."""
    with Path(os.devnull).open("wb") as nowhere, os.fdopen(os.dup(2)) as stderr:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr.fileno(), 2)


def _linked(modules: Sequence[Module | str]) -> Any:
    context = binding.create_context()  # A shared one would rename each type that it had seen before.
    first, *others = (binding.parse_assembly(str(module), context) for module in modules)
    for other in others:
        first.link_in(other)
    return first
