"""What only NVIDIA's back end of Triton accepts: some launch options, and inline PTX."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

import triton.language as tl
from triton.runtime.jit import JITFunction

from xpuify.run import ledger
from xpuify.run.errors import CudaOnlyError

# Hints for NVIDIA's assembler and scheduler. Intel's back end fails a launch that names one.
_HINTS = frozenset({"launch_pdl", "maxnreg", "ptx_options", "ptx_version"})
_PTX_CONSTRAINTS = re.compile(r"(=?&?[bcdfhlr](,|$))+")  # Intel's own assembly asks for `rw`.


def install() -> None:
    JITFunction.run = _without_hints(JITFunction.run)
    tl.inline_asm_elementwise = tl.core.inline_asm_elementwise = _portable(tl.core.inline_asm_elementwise)


def _without_hints(launch: Callable[..., Any]) -> Callable[..., Any]:
    def run(kernel: Any, *arguments: Any, **options: Any) -> Any:
        if not _HINTS.isdisjoint(options):
            unwanted = _HINTS.difference(kernel.arg_names)
            options = {name: value for name, value in options.items() if name not in unwanted}
        return launch(kernel, *arguments, **options)

    return run


def _portable(as_written: Callable[..., Any]) -> Callable[..., Any]:
    """It acts as the kernel is traced, so the assembly may come from anywhere, as when a function composes it."""

    @wraps(as_written)
    def inline_asm_elementwise(
        asm: Any, constraints: Any, args: Any, dtype: Any, is_pure: Any, pack: Any, _semantic: Any = None
    ) -> Any:
        from xpuify.run.triton_dialect import elementwise
        from xpuify.run.triton_dialect.machine import Unportable

        plain = tl.core._unwrap_if_constexpr
        if _semantic is None or not _PTX_CONSTRAINTS.fullmatch("".join(plain(constraints).split())):
            return as_written(asm, constraints, args, dtype, is_pure, pack, _semantic=_semantic)
        is_one = isinstance(plain(dtype), tl.dtype)
        dtypes = [plain(each) for each in ([dtype] if is_one else dtype)]
        try:
            results = elementwise.run(_semantic, plain(asm), [*map(_semantic.to_tensor, args)], dtypes, plain(pack))
        except Unportable as error:
            raise CudaOnlyError(
                f"{error} in inline PTX has no portable form; write that step with triton.language"
            ) from None
        ledger.note("stand-in", "inline PTX", "portable Triton")
        return results[0] if is_one else tuple(results)

    return inline_asm_elementwise
