"""The manual's page of supported CUDA: `python -m xpuify.translate.support_page > docs/cuda-support.md`."""

import re
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from xpuify.catalog.cuda_parts import Kind, Part, parts
from xpuify.translate import toolchain
from xpuify.translate.frontend.settings import Settings
from xpuify.translate.ptx.machine import FLOAT_INSTRUCTIONS, INSTRUCTIONS, KINDS, SPECIAL_REGISTERS

_INTRODUCTION = """\
<!-- Generated from the headers, the PTX tables and the catalog by `make docs`. -->

# Supported CUDA

What [`xpuify cc`](cc.md) supplies, and what it refuses with another route. Built-ins such as `__syncthreads` and
`threadIdx`, and members of classes and namespaces, are not listed. [The language](cuda-language.md) and
[the runtime](cuda-runtime.md) say where each area differs from NVIDIA's."""

_WITH_FUNCTIONS = """cuda.h cuda_profiler_api.h cuda_fp16.h cuda_bf16.h cuda_fp8.h cuComplex.h cuda_pipeline.h
curand.h curand_kernel.h cublas_v2.h nvToolsExt.h"""
_LINE_MARKER = re.compile(r'^# \d+ "(.*)".*\n', re.MULTILINE)
_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|\w+|\S')
_NO_FUNCTION = {"__attribute__", "decltype", "sizeof", "alignas", "static_assert", "noexcept"}


class _Function(NamedTuple):
    name: str
    header: Path  # Where it is declared, within include/.
    included_as: str
    refusal: str


def render() -> str:
    functions = [each for each in _functions() if "xpuify" not in each.name.lower()]
    supplied = [each for each in functions if not each.refusal]
    given = [each for each in supplied if each.included_as == "cuda_runtime.h"]
    on_host = [each for each in given if each.header.parent.name == "api"]
    sections = {
        "Libraries": _libraries(),
        "Headers": _names(_headers()),
        "Runtime functions": _table("Area", ((_area(each.header), each.name) for each in on_host)),
        "Device functions": _table("Area", ((_area(each.header), each.name) for each in given if each not in on_host)),
        "Functions of other headers": _table(
            "Header", ((f"`{each.included_as}`", each.name) for each in supplied if each not in given)
        ),
        "Inline PTX": _ptx(),
        "Refused libraries": _routes(each for each in parts().values() if each.kind == Kind.LIBRARY),
        "Refused features": _routes(each for each in parts().values() if each.kind != Kind.LIBRARY),
        "Refused calls": _table("Message", ((each.refusal, each.name) for each in functions if each.refusal)),
    }
    return "\n\n".join([_INTRODUCTION, *(f"## {title}\n\n{body}" for title, body in sections.items())]) + "\n"


def _libraries() -> str:
    supplied = (each for each in parts().values() if each.kind == Kind.LIBRARY and not each.instead)
    return _table("Library", ((each.name, header) for each in supplied for header in each.headers), "Headers")


def _headers() -> Iterator[str]:
    for path in toolchain.INCLUDE.rglob("*.h"):
        name = path.relative_to(toolchain.INCLUDE)
        if name.parts[0] not in ("xpuify", "cuda", "cub", "thrust") and not path.read_text().startswith("#error"):
            yield str(name)


def _ptx() -> str:
    translations = [*INSTRUCTIONS.items(), *FLOAT_INSTRUCTIONS.items()]
    rows = sorted((_area(Path(each.__module__.replace(".", "/"))), opcode) for opcode, each in translations)
    rows += [("Control", "bra"), *(("Types", each) for each in KINDS)]
    return _table("Family", rows + [("Special registers", each) for each in SPECIAL_REGISTERS])


def _routes(some: Iterable[Part]) -> str:
    rows = (
        f"| {each.name} | {_names(each.headers or each.names or each.opcodes)} | {each.instead} |"
        for each in some
        if each.instead
    )
    return "\n".join(["| What | Known by | Instead |", "|---|---|---|", *rows])


def _table(heading: str, pairs: Iterable[tuple[str, str]], listed: str = "Names") -> str:
    groups: dict[str, list[str]] = {}
    for group, name in pairs:
        groups.setdefault(group, []).append(name)
    rows = (f"| {group.replace('<<<...>>>', '`<<<...>>>`')} | {_names(names)} |" for group, names in groups.items())
    return "\n".join([f"| {heading} | {listed} |", "|---|---|", *rows])


def _names(names: Iterable[str]) -> str:
    return " ".join(f"`{name}`" for name in sorted(set(names)))


def _area(path: Path) -> str:
    return (path.parent.name if path.stem == "functions" else path.stem).replace("_", " ").capitalize()


def _functions() -> Iterator[_Function]:
    """Most are made by macros, so the headers are read after preprocessing."""
    source = "".join(f"#include <{header}>\n" for header in _WITH_FUNCTIONS.split())
    command = [*Settings().command("device", precompile=False), "-E", "-w", "-"]
    _, *pieces = _LINE_MARKER.split(subprocess.check_output(command, input=source, text=True))
    texts: dict[tuple[Path, str], str] = {}
    previous, included_as = "", "cuda_runtime.h"
    for file, text in zip(pieces[::2], pieces[1::2], strict=True):
        if Path(file).is_relative_to(toolchain.INCLUDE):
            header = Path(file).relative_to(toolchain.INCLUDE)
            included_as = str(header) if previous == "<stdin>" else included_as
            texts[header, included_as] = texts.get((header, included_as), "") + text
        previous = file
    for (header, included_as), text in texts.items():
        yield from (_Function(name, header, included_as, refusal) for name, refusal in _declared(text).items())


def _declared(text: str) -> Mapping[str, str]:
    """The functions outside all classes and namespaces, each with the reason why it is refused, if it is."""
    found = {}
    for declaration in _declarations(_TOKEN.findall(re.sub(r"(?m)^#.*", "", text))):
        outline = [token for token, depth in declaration if depth == 0]
        names = (name for name, after in pairwise(outline) if after == "(" and name not in _NO_FUNCTION)
        name, words = next(names, ""), " ".join(token for token, _ in declaration)
        if name.isidentifier() and not {"typedef", "using", "operator", "struct", ":"} & set(outline):
            refusal = re.search(r'\b(?:error|unavailable) \( "(.*?)" \)', words)
            found[name] = refusal[1].replace('" "', "") if refusal else ""
    return found


def _declarations(tokens: list[str]) -> Iterator[list[tuple[str, int]]]:
    """The tokens of each, with how deep they are in brackets."""
    declaration, depth = list[tuple[str, int]](), 0
    for token in tokens:
        if token == "{" and depth == 0 and declaration[:1] == [("extern", 0)] and len(declaration) == 2:
            declaration = []
            continue
        depth = max(0, depth - (token in ")}"))
        declaration.append((token, depth))
        depth += token in "({"
        if depth == 0 and token in ";}":
            yield declaration
            declaration = []


if __name__ == "__main__":
    sys.stdout.buffer.write(render().encode())
