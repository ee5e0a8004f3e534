"""Cut one kernel out of its module, with all that it can reach."""

import math
import re

from xpuify.errors import InputError
from xpuify.translate import segment
from xpuify.translate.boundary import demangle
from xpuify.translate.ir.module import Module
from xpuify.translate.ir.printer import escape
from xpuify.translate.ir.types import Space
from xpuify.translate.lower.kernel import Kernel
from xpuify.translate.refusal import Refusal

DYNAMIC_SHARED = "__xpuify_dynamic_shared"


def run(kernel: Kernel) -> None:
    if not kernel.name.isascii():
        kernel.name = f'"{escape(kernel.name.encode())}"'
    if kernel.name not in kernel.module:
        raise InputError(f"the device image has no kernel {kernel.name}; is it defined only in the host pass?")
    module = kernel.module = kernel.module.subset(kernel.module.reachable([kernel.name]))
    if bound := re.search(r'"nvvm.maxntid"="([\d,]+)"', module.attributes(kernel.name)):
        kernel.max_threads = math.prod(map(int, bound[1].split(",")))
    module.drop_attributes("noinline", "optnone")
    _merge_dynamic_shared(module)
    _disown_variables(module)


def _merge_dynamic_shared(module: Module) -> None:
    """Every `extern __shared__` array starts at the same address, but LLVM takes two names for two objects."""
    names = [each.name for each in module.variables() if each.space == Space.SHARED and each.initial is None]
    if names:
        module.substitute(dict.fromkeys(names, f"@{DYNAMIC_SHARED}"), module.definitions())
        module.add(f"@{DYNAMIC_SHARED} = external addrspace(3) global [0 x i8], align 16")


def _disown_variables(module: Module) -> None:
    """Leave to the runtime what kernels and the host share. What is the kernel's own, LLVM may reshape."""
    for variable in module.variables():
        if variable.initial is None:
            if variable.space != Space.SHARED:
                construct = f"the variable {demangle(variable.name)}, which has no device definition,"
                raise Refusal(construct, "define it in this file, or build with -rdc=true")
            continue
        if variable.space == Space.SHARED or segment.is_embedded(variable):
            module.set_linkage(variable.name, "internal")
        elif segment.is_fixed(variable):
            module.set_linkage(variable.name, "available_externally")
        else:
            kind = "constant" if variable.space == Space.CONSTANT else "global"
            declaration = f"external addrspace({variable.space:d}) {kind} {variable.type}, align {variable.align}"
            module.add(f"@{variable.name} = {declaration}")
