"""The Python reader. A word search finds the places worth a look, and the syntax tree says what each one is."""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from xpuify.catalog.terms import Area, Handling
from xpuify.scan.facts import EntryPoint, Fact, Hit, Import, Wrapper, unedited
from xpuify.scan.python import dispatch, guards, kernel_calls, mentions, outline, rules
from xpuify.scan.python.module import Module
from xpuify.scan.python.rules import cuda_imports
from xpuify.scan.source import Source, Unreadable

rules.register_all()

_MAIN = re.compile(rb"\nif __name__ *== *['\"]__main__")
_NEUTRAL_ALREADY = "current_accelerator()"


def read(source: Source) -> Iterator[Fact]:
    found = mentions.find(source.text)
    offsets, is_setup = found.offsets, source.path.name == "setup.py"
    if not offsets and not is_setup:
        return
    module = Module(source, outline.parse_around(source.text, offsets), found.imports)
    aliases = dispatch.aliases(module)
    if aliases or is_setup:
        module = Module(source, outline.parse(source.text), found.imports)
        aliases = dispatch.aliases(module)

    yield from _imports(module)
    if main := _MAIN.search(source.text):
        yield EntryPoint(main.start() + 1, main.end(), "")
    facts = dict.fromkeys(dispatch.apply_rules(module, found, aliases))
    yield from (fact for fact in facts if not isinstance(fact, Hit))
    if hits := sorted((fact for fact in facts if isinstance(fact, Hit)), key=lambda hit: hit.start):
        yield from _settled(module, hits)
    elif b"cuda" in source.text:
        yield from cuda_imports.check(module, [])

    broken = [offset for offset in offsets if module.root.has_error and module.is_unparsed(offset)]
    if broken:
        raise Unreadable(f"a syntax error near line {source.line_at(broken[0])} may hide findings")


def _imports(module: Module) -> Iterator[Import]:
    for (statement, name), bindings in groupby(module.imports, lambda each: (each.statement, each.module)):
        if name.partition(".")[0] not in sys.stdlib_module_names:
            members = tuple(each.member for each in bindings if each.member)
            yield Import(statement.start_byte, statement.end_byte, name, members, *module.guard(statement))


def _settled(module: Module, hits: list[Hit]) -> Iterator[Fact]:
    """The hits, once each has been weighed against the code around it."""
    source = module.source
    hits = [hit for hit in hits if _NEUTRAL_ALREADY not in source.line(source.line_at(hit.start))]
    if source.path.name == "setup.py" and any(hit.rule.name == "cuda-extension" for hit in hits):
        # `xpuify build` runs the script as it is, and answers its questions about CUDA.
        for hit in hits:
            is_probe = hit.rule.area != Area.DEPENDENCY and hit.handling != Handling.NONE
            yield replace(hit, handling=Handling.BUILD, edits=()) if is_probe else hit
        return
    calls = kernel_calls.find(module, hits)
    yield from (Wrapper(0, 0, name) for name in sorted(calls.wrappers))
    hits = guards.settle(module, hits, calls.offsets)
    hits += cuda_imports.check(module, hits)
    yield from map(unedited, hits) if module.root.has_error else hits
