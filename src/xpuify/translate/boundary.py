"""What cannot be translated, found at build time.

A quick look at the whole module finds suspects. Only kernels that can reach one are lowered there and then, since
the optimiser may yet prove the suspect dead, as it often does in templates.
"""

import ctypes
import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from xpuify.translate import library, primitives, ptx, segment
from xpuify.translate.ir.module import Module
from xpuify.translate.ir.syntax import plain
from xpuify.translate.ir.types import Space
from xpuify.translate.ir.values import Function, Instruction, Symbol, Value
from xpuify.translate.lower import externals, intrinsics
from xpuify.translate.refusal import MARKER, Refusal

# Each pattern is slow, and is tried only on text that has its hint.
_UNUSUAL = {
    "= alloca ": re.compile(r"= alloca [^\n]*, i\d+ %"),
    "= va_arg ": re.compile("= va_arg "),
    " i128": re.compile(r"\batomic[^\n]* i128"),
    **{f"{name} ": re.compile(rf"{name}(?<!\w{name}) [%0]") for name in ("bfloat", "fp128", "x86_fp80")},
}
_ROUTES = {
    r"cudaLaunchDevice|cudaGetParameterBuffer|__cudaCDP|cuda[A-Z]": (
        "dynamic parallelism (a call of {} from device code)",
        "launch the child kernel from the host",
    ),
    r"llvm\.nvvm\.(wmma|mma|wgmma|tcgen05)": ("the tensor-core builtin {}", "use oneMKL or torch.matmul"),
    r"llvm\.(va_|stack)": ("a variadic function or variable-length array", "use a template or a fixed size"),
    r"llvm\.|__nv_": ("the builtin {}", "use the documented CUDA function instead"),
    r"": ("a call of {}, which has no device definition,", "define it in this file, or build with -rdc=true"),
}


def is_built_in(name: str) -> bool:
    return bool(primitives.name(name) or primitives.opencl_instruction(name))


def suspect_kernels(module: Module) -> list[str]:
    references = {name: set(module.references(name)) for name in module}
    suspects = {*_undefined(module), *_unusual(module), *_recursive(module, references)}
    users: dict[str, list[str]] = {}
    for name, used in references.items():
        for each in used:
            users.setdefault(each, []).append(name)
    pending = list(suspects)
    while pending:
        new = set(users.get(pending.pop(), ())) - suspects
        suspects |= new
        pending += new
    return [name for name in module.kernels() if name in suspects]


def refuse_remains(module: Module, entry: Function) -> None:
    """Refuse whatever is still called, or still undefined, once all that can be has been inlined."""
    defined = set(module.definitions())
    for it in entry.instructions():
        if it.callee == MARKER:
            construct, route = (_string(module, each) for each in it.arguments)
            raise Refusal(construct, route, it)
        if it.callee in defined:
            name = "" if plain(it.callee).startswith("dispatch ") else f" of {demangle(it.callee)}"
            construct = f"the recursive call{name}, with a barrier or a warp function inside it,"
            raise Refusal(construct, "make it a loop, or a template over the depth", it)
        if it.op == "call" and not (is_built_in(it.callee) or intrinsics.is_known(it.callee)):
            construct, route = next(entry for pattern, entry in _ROUTES.items() if re.match(pattern, it.callee))
            raise Refusal(construct.format(demangle(it.callee)), route, it)
        if it.type.scalar.kind == "float" and it.type.scalar.name not in ("half", "float", "double"):
            raise Refusal(f"arithmetic on the type {it.type}", "use float, double, __half or __nv_bfloat16", it)


def demangle(name: str) -> str:
    name = plain(name)
    function = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    function.restype = ctypes.c_char_p
    readable = function(name.encode(), None, None, None) if name.startswith("_Z") else None
    return str(readable.decode()) if readable else name


def _undefined(module: Module) -> Iterator[str]:
    for name in module.declarations():
        known = is_built_in(name) or intrinsics.is_known(name) or name in externals.C_LIBRARY or name in ptx.INTRINSICS
        if not (known or name in library.PUBLIC):
            yield name
    yield from (each.name for each in module.variables() if each.initial is None and each.space != Space.SHARED)


def _unusual(module: Module) -> Iterator[str]:
    translator = ptx.Translator(module.subset(set()))
    for name in module.definitions():
        text = module.text(name)
        if any(hint in text and pattern.search(text) for hint, pattern in _UNUSUAL.items()):
            yield name
        elif ptx.MARKS[0] in text:
            snippets = filter(None, map(ptx.snippet, module.instructions_with(name, ptx.MARKS[0])))
            if not all(map(translator.accepts, snippets)):
                yield name


def _recursive(module: Module, references: dict[str, set[str]]) -> Iterator[str]:
    """One function of each cycle of calls."""
    calls = {name: references[name] for name in module.definitions()}
    while True:
        try:
            return TopologicalSorter(calls).prepare()
        except CycleError as error:
            yield error.args[1][0]
            del calls[error.args[1][0]]


def _string(module: Module, value: Value) -> str:
    while isinstance(value, Instruction):
        value = value.operands[0]
    assert isinstance(value, Symbol)
    return segment.contents(module.variable(value.name)).data.rstrip(b"\0").decode()
