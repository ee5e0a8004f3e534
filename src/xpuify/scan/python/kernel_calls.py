"""Where a file reaches code that only CUDA can run, and which of its own names lead there."""

import re
from typing import NamedTuple

from xpuify.catalog.terms import Handling
from xpuify.scan.facts import Guard, Hit
from xpuify.scan.python.module import Module
from xpuify.scan.python.syntax import field, text
from xpuify.scan.source import Style

_KERNEL_RULES = ("cuda-package", "compiled-module", "cuda-extension")
_CUSTOM_OPERATOR = re.compile(rb"torch\.ops\.(?!aten\.|torchvision\.)\w+\.")
_TELLING_NAME = re.compile(rb"(?i)(?<![.\w])(?!(?:is|has|to|use|on|move|get|set)_)(?:\w+cuda|cuda\w)\w*(?:\.\w+)*\(")


class KernelCalls(NamedTuple):
    offsets: list[int]
    wrappers: set[str]  # Top-level functions, classes and variables that always lead to one.


def find(module: Module, hits: list[Hit]) -> KernelCalls:
    source, context = module.source.text, module.source.context
    # `xpuify run` supplies substituted packages, and the extensions that were built.
    is_redirected = context.style == Style.REDIRECT
    supplied = (Handling.RUN, Handling.BUILD) if is_redirected else ()
    pending = [hit.start for hit in hits if hit.rule.name in _KERNEL_RULES and hit.handling not in supplied]
    imported = (each.local for each in module.imports if each.member in context.wrappers)
    pending += [use.start_byte for name in imported for use in module.occurrences(name)]
    offsets, wrappers = set[int](), set[str]()
    if context.has_kernels and not is_redirected:
        pending += [call.start() for call in _CUSTOM_OPERATOR.finditer(source)]
        offsets |= {call.start() for call in _TELLING_NAME.finditer(source)}
    while pending:
        offsets.add(offset := pending.pop())
        name = _wrapper_around(module, offset)
        if name.isidentifier() and name not in wrappers:
            wrappers.add(name)
            pending += [use.start_byte for use in module.occurrences(name)]
    return KernelCalls(sorted(offsets), wrappers)


def _wrapper_around(module: Module, offset: int) -> str:
    use = module.node_at(offset)
    top = module.ancestors(use)[-2:][0]
    if top.type == "expression_statement":
        return text(top.children[0].child_by_field_name("left"))
    is_unconditional = module.guard(use)[0] == Guard.FUNCTION
    return text(field(top, "definition").child_by_field_name("name")) if is_unconditional else ""
