"""The Python reader. A word search finds the places worth a look, and the syntax tree says what each one is."""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick
from tree_sitter import Node

from xpuify.catalog.terms import Handling
from xpuify.scan.facts import EntryPoint, Fact, Hit, Import, unedited
from xpuify.scan.python import guards, imports, outline, rules
from xpuify.scan.python.module import Module
from xpuify.scan.python.rules import cuda_imports, packages, setup_script
from xpuify.scan.python.site import Site, on_attribute, on_definition, on_keyword, on_name, on_property, on_string
from xpuify.scan.python.syntax import descendants, field, literal, text
from xpuify.scan.source import Source, Unreadable

rules.register_all()

_MAIN = re.compile(rb"\nif __name__ *== *['\"]__main__")


class _Mentions(NamedTuple):
    imports: list[int]
    names: list[int]
    in_strings: list[tuple[int, str]]


def read(source: Source) -> Iterator[Fact]:
    mentions = _mentions(source.text)
    offsets = sorted([*mentions.imports, *mentions.names, *(offset for offset, _ in mentions.in_strings)])
    is_setup = source.path.name == "setup.py"
    if not offsets and not is_setup:
        return
    module = Module(source, outline.parse_around(source.text, offsets), mentions.imports)
    if is_setup or _watched_names(module):
        module = Module(source, outline.parse(source.text), mentions.imports)

    yield from _import_facts(module)
    if main := _MAIN.search(source.text):
        yield EntryPoint(main.start() + 1, main.end(), "")
    facts = list(dict.fromkeys(_apply_rules(module, mentions, is_setup)))
    yield from (fact for fact in facts if not isinstance(fact, Hit))
    yield from _settled(module, sorted((fact for fact in facts if isinstance(fact, Hit)), key=lambda hit: hit.start))

    if module.root.has_error and (broken := [each for each in offsets if _in_error(module, each)]):
        raise Unreadable(f"a syntax error near line {source.line_at(broken[0])} may hide findings")


@cache
def _words() -> tuple[BytesAhoCorasick, list[str], frozenset[bytes]]:
    # A call under a watched module is found by that module's name, so only the last part of each name is needed.
    names = {name.rpartition(".")[2] for name in (*on_name, *on_attribute, *on_keyword, *on_definition)}
    words = sorted({"import", *on_string, *map(str.lower, names)})
    return BytesAhoCorasick([word.encode() for word in words]), words, frozenset(name.encode() for name in names)


def _mentions(source: bytes) -> _Mentions:
    automaton, words, names = _words()
    found = _Mentions([], [], [])
    lowered = source.lower()
    for index, start, end in automaton.find_matches_as_indexes(lowered, overlapping=True):
        word = words[index]
        if word == "import":
            if imports.could_be_keyword(source, start):
                found.imports.append(start)
            continue
        if word in on_string:
            found.in_strings.append((start, word))
        if source[start:end] in names and _is_whole_word(source, start, end) and _could_be_ours(source, start, end):
            found.names.append(start)
    return found


def _is_whole_word(source: bytes, start: int, end: int) -> bool:
    return not re.search(rb"\w", source[max(start - 1, 0) : start] + source[end : end + 1])


def _could_be_ours(source: bytes, start: int, end: int) -> bool:
    """Spare the parser the commonest words, in files that never name the package that they would belong to."""
    package = _COMMON.get(source[start:end])
    return package is None or package in source


_COMMON = {
    b"load": b"cpp_extension",
    b"Config": b"triton",
    b"jit": b"triton",
    b"Trainer": b"ightning",
    b"nvidia": b"triton",
}


def _watched_names(module: Module) -> set[str]:
    """Local names that stand for something of interest, and that the word search would not find."""
    context, (_, _, words) = module.source.context, _words()
    hidden = (each for each in module.imports if each.local.encode(errors="replace") not in words)
    names = {each.local for each in hidden if _rule_key(each.target)}
    names |= {each.local for each in module.imports if packages.is_watched(each, context)}
    if b"cuda" in module.source.text or b"cudnn" in module.source.text:
        names |= {each.local for each in module.bind_aliases()}
    return names - {"*"}


@cache
def _rule_key(name: str) -> str:
    return name if name in on_name or not name else _rule_key(name.rpartition(".")[0])


def _import_facts(module: Module) -> Iterator[Import]:
    statements: dict[tuple[Node, str], list[str]] = {}
    for binding in module.imports:
        if binding.module.partition(".")[0] not in sys.stdlib_module_names:
            statements.setdefault((binding.statement, binding.module), []).append(binding.member)
    for (statement, name), members in statements.items():
        yield Import(
            statement.start_byte, statement.end_byte, name, tuple(filter(None, members)), *module.guard(statement)
        )


def _apply_rules(module: Module, mentions: _Mentions, is_setup: bool) -> Iterator[Fact]:
    for binding in module.imports:
        site = Site(module, binding.statement, binding.imported)
        yield from packages.check_import(site, binding)
        if binding.imported.startswith("triton.") and (key := _rule_key(binding.imported)).count(".") > 1:
            yield from on_name.apply(key, site)

    names = [node for node in map(module.node_at, mentions.names) if node.type == "identifier"]
    watched = _watched_names(module) | (set(on_property) if b"get_device_properties" in module.source.text else set())
    names += [node for name in sorted(watched) for node in module.occurrences(name)]
    for node in names:
        yield from _check_name(module, node)

    strings = {
        (string, check): None
        for at, word in mentions.in_strings
        if (string := _string_at(module, at))
        for check in on_string[word]
    }
    if is_setup:
        strings |= {(string, setup_script.check_string): None for string in descendants(module.root, "string")}
    for string, check in strings:
        if string not in module.claimed:
            yield from check(Site(module, string, literal(string) or ""))


def _check_name(module: Module, identifier: Node) -> Iterable[Fact]:
    word, outer = text(identifier), module.ancestors(identifier)[0]
    is_attribute = outer.type == "attribute" and field(outer, "attribute") == identifier
    if not (is_attribute or module.is_reference(identifier)):
        registry = {"keyword_argument": on_keyword, "function_definition": on_definition}.get(outer.type)
        node = outer if outer.type == "keyword_argument" else identifier
        return registry.apply(word, Site(module, node, word)) if registry else ()

    whole = start = identifier
    for around in module.ancestors(identifier):
        if around.type != "attribute":
            break
        whole = around
    name = module.resolve(whole)
    if not name:
        registry = on_property if word in on_property else on_attribute
        return registry.apply(word, Site(module, outer, word)) if is_attribute else ()

    while start.type == "attribute" or (start == identifier and is_attribute):
        start = field(whole if start == identifier else start, "object")
    bindings = module.bindings_of(start)
    site = Site(module, whole, name)
    if key := _rule_key(name):
        # A name that is imported twice, or assigned as well, may be something else by the time it is used.
        rebound = len({each.target for each in bindings}) > 1 or (
            bindings and bindings[0].member and module.assignments(text(start))
        )
        return map(unedited, on_name.apply(key, site)) if rebound else on_name.apply(key, site)
    if bindings and packages.is_watched(bindings[0], module.source.context):
        return packages.check_use(site, bindings[0])
    is_own = name.partition(".")[0] in ("", *module.source.context.own_modules)
    return on_attribute.apply(word, Site(module, outer, word)) if is_own and is_attribute else ()


def _string_at(module: Module, offset: int) -> Node | None:
    """The string whose text holds `offset`, unless it is a docstring."""
    node = module.node_at(offset)
    if node.type != "string_content":
        return None
    string, outer, *_ = module.ancestors(node)
    return None if outer.type in ("expression_statement", "module", "block") else string


def _settled(module: Module, hits: list[Hit]) -> Iterator[Fact]:
    hits = [hit for hit in hits if b"current_accelerator()" not in _line_of(module, hit)]
    if module.source.path.name == "setup.py" and any(hit.rule.name == "cuda-extension" for hit in hits):
        # `xpuify build` runs the script as it is, and answers its questions about CUDA.
        yield from (replace(hit, handling=Handling.BUILD, edits=()) if hit.rule.tier == 1 else hit for hit in hits)
        return
    hits = guards.settle(module, hits)
    hits += cuda_imports.check(module, hits)
    yield from map(unedited, hits) if module.root.has_error else hits


def _line_of(module: Module, hit: Hit) -> bytes:
    return module.source.line(module.source.line_at(hit.start)).encode()


def _in_error(module: Module, offset: int) -> bool:
    node = module.node_at(offset)
    return node.is_error or module.enclosing(node, "ERROR") is not None
