"""YAML, JSON, TOML and INI: settings, containers, and the commands that CI and orchestrators run."""

import re
from collections.abc import Iterator

from xpuify.scan import providers
from xpuify.scan.dependencies import declared
from xpuify.scan.facts import Fact, unedited
from xpuify.scan.launch import compose, images, kubernetes, relevance, settings, settle, steps, variables
from xpuify.scan.parsing import toml, yaml
from xpuify.scan.parsing.tree import Kind, Node
from xpuify.scan.parsing.words import Word, names
from xpuify.scan.source import Source, Style, Unreadable

DATA_BYTES = 500_000  # Beyond this, a file is taken for data: a vocabulary, a data set or results.

_PROSE = names("""
    description help doc docs summary title message keywords tags labels classifiers comment comments notes about
    examples example placeholder enum choices exclude paths_ignore branches nav
""")
_ENVIRONMENT = re.compile(r"(?:^|_)(?:env|envs|environment|variables|env_vars|setenv|set_env|args)$")
_VARIABLE = re.compile(r"(?P<name>[A-Z_][A-Z\d_]*)(?:\s*=\s*(?P<value>.*))?")
_REFERENCE = re.compile(r"(?:(?<=\$)|(?<=\$[{(])|(?<=env[.:]))(?:CUDA_VISIBLE_DEVICES|PYTORCH_CUDA_ALLOC_CONF)\b")
_MANIFEST = re.compile(rb"^(?:apiVersion|services):", re.M)
_RECORDS = re.compile(rb"\s*\[|\{[^\n]*\}\s*\n\s*\{")
_SURE_WORDS = (b"cuda", b"nvidia", b"nccl", b"vllm", b"sglang")
_RUN_BY_FOLDER = re.compile(r"(?:^|/)(?:\.github/workflows|templates)/")


@settle.reader
def read_yaml(source: Source) -> Iterator[Fact]:
    if not _MANIFEST.search(source.text) and _is_data(source):
        return
    # GitHub and Helm use every file in these folders, so a ported sibling would take effect beside its original.
    editable = source.context.style is Style.XPU or not _RUN_BY_FOLDER.search(str(source.path))
    for document in yaml.parse(source).children:
        facts = (*compose.read(source, document), *_walk(source, document))
        yield from facts if editable else map(unedited, facts)


def read_json(source: Source) -> list[Fact]:
    """A file that is a list, or that has a record a line, is data."""
    return [] if _RECORDS.match(source.text) or _is_data(source) else _read_json(source)


def _is_data(source: Source) -> bool:
    if len(source.text) <= DATA_BYTES:
        return False
    if any(word in block for block in relevance.lowered_blocks(source.text) for word in _SURE_WORDS):
        raise Unreadable(f"over {DATA_BYTES // 1000} kB, so taken for data, though it mentions CUDA; if so, exclude it")
    return True


@settle.reader
def _read_json(source: Source) -> Iterator[Fact]:
    return _walk(source, yaml.parse_json(source))


@settle.reader
def read_toml(source: Source) -> Iterator[Fact]:
    return _walk(source, toml.parse(source))


@settle.reader
def read_ini(source: Source) -> Iterator[Fact]:
    return _walk(source, toml.parse_ini(source))


def _walk(source: Source, root: Node) -> Iterator[Fact]:
    pending = [(root, False, False)]
    while pending:
        node, in_matrix, beside_xpu = pending.pop()
        key = settings.snake_case(node.name)
        if key in _PROSE:
            continue
        found = _facts_of(source, node, key)
        # The entries of a CI matrix are labels, which conditions and scripts elsewhere compare with.
        yield from map(settle.has_xpu_branch, found) if beside_xpu else map(unedited, found) if in_matrix else found
        in_matrix |= key == "matrix"
        beside_xpu |= node.kind is Kind.LIST and _offers_xpu(node, in_matrix)
        pending.extend((child, in_matrix, beside_xpu) for child in reversed(node.children))


def _offers_xpu(choices: Node, in_matrix: bool) -> bool:
    if in_matrix:
        return any(settle.MENTIONS_XPU.search(node.text) for node in choices.walk())
    return any(node.text in ("xpu", "xccl") for node in choices.children)


def _facts_of(source: Source, node: Node, key: str) -> Iterator[Fact]:
    is_script = steps.holds_commands(node, key)
    if is_script:
        yield from steps.read(source, node, key)
    if key == "python_packages" or (key == "deps" and source.path.name == "tox.ini"):
        for line in (line for each in node.scalars() for line in each.word.find(r"\S[^\r\n]*")):
            yield from declared.requirement(source, line, str(source.path))
    if node.kind is not Kind.SCALAR or node.parent is None:
        return
    if relevance.is_relevant(f"{node.name or node.parent.name} {node.text}".encode()):
        yield from kubernetes.read(source, node)
        yield from _entry(source, node, node.key, node.parent) if node.key else _item(source, node.parent, node.word)
        if not is_script and " " not in node.text:
            for name in node.word.find(_REFERENCE):
                yield from variables.referenced(name)


def _entry(source: Source, node: Node, key: Word, parent: Node) -> Iterator[Fact]:
    value, outer = node.word, parent.parent.name if parent.parent else ""
    if key.text == "name" and _ENVIRONMENT.search(settings.snake_case(outer)):
        given = parent.get("value")
        yield from settings.read(source, value, given.word if given else None)
    elif key.text in ("default", "value"):
        yield from settings.of_value(source, parent.name, value)
    elif key.text == "repository" and re.search("image|spec", f"{outer} {parent.name}", re.I):
        tag = parent.get("tag")
        yield from images.named(value, tag.word if tag and tag.text else None)
    elif "\n" in value.text and _ENVIRONMENT.search(settings.snake_case(key.text)):
        for line in value.find(r"\S[^\r\n]*"):
            yield from _item(source, node, line)
    else:
        yield from settings.read(source, key, value if value.text or value.quote else None)


def _item(source: Source, holder: Node, item: Word) -> Iterator[Fact]:
    key = settings.snake_case(holder.name)
    if _ENVIRONMENT.search(key) and (variable := _VARIABLE.fullmatch(item.text)):
        value = None if variable["value"] is None else item.group(variable, "value")
        yield from settings.read(source, item.group(variable, "name"), value)
    elif steps.holds_commands(holder, key):
        yield from providers.in_text(source, item.start, item.end)
    else:
        yield from settings.of_value(source, holder.name, item)
