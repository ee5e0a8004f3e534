"""YAML, Helm and Jinja templates of it, and JSON with or without comments."""

import re
from typing import TYPE_CHECKING, Any

from xpuify.scan.parsing.tree import Kind, Node, check_size, collection, scalar
from xpuify.scan.parsing.words import Word, blank, masked, without_templates
from xpuify.scan.source import Source, Unreadable

if TYPE_CHECKING:  # It is slow to import, and most projects have no YAML or JSON that mentions CUDA.
    import yaml

_TEMPLATE_LINE = re.compile(r"\{\{-? ?/\*(?s:.{0,4000}?)\*/ ?-?\}\}|^[ \t]*(?:\{\{.*\}\}|\{%.*%\})[ \t\r]*$", re.M)
_JSON_TOKEN = re.compile(r'(?P<string>"(?:[^"\\\n]|\\.)*+"?)|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|\t')
_PROPERTIES = re.compile(r"(?:[&!]\S*\s*)*")


def parse(source: Source) -> Node:
    """A list of the file's documents."""
    check_size(source)
    text = masked(source.text)
    if "{{" not in text and "{%" not in text:
        return _parse(text, 0, "YAML")
    text = without_templates(_TEMPLATE_LINE.sub(blank, text))
    try:
        return _parse(text, 0, "YAML")
    except Unreadable:
        return _lines(text)


def parse_json(source: Source) -> Node:
    def plain(match: re.Match[str]) -> str:
        return match[0].replace("\\u", "\\t") if match["string"] else blank(match)

    return _parse(_JSON_TOKEN.sub(plain, masked(source.text)), 0, "JSON")


def _lines(text: str) -> Node:
    """A template need not be YAML until it is rendered, but most of its lines are, each by itself."""
    root = collection(Kind.LIST, 0)
    for line in re.finditer(r"^.*:.*", text, re.M):
        try:
            documents = _parse(line[0], line.start(), "YAML").children
        except Unreadable:
            continue
        for document in documents:
            root.add(document)
    return root


def _parse(text: str, offset: int, language: str) -> Node:
    import yaml

    root = parent = collection(Kind.LIST, offset)
    key: Word | None = None
    try:
        for event in yaml.parse(text, yaml.CSafeLoader):
            if isinstance(event, yaml.CollectionEndEvent):
                last = parent.children[-1].end if parent.children else parent.end
                parent.end = offset + _span(event)[1] if parent.inline else last
                parent = parent.parent or root
            elif isinstance(event, yaml.NodeEvent):
                node = _node(event, text, offset)
                if parent.kind is Kind.MAP and key is None and node.kind is Kind.SCALAR:
                    key = node.word
                    continue
                parent.add(node, key)
                parent, key = parent if node.kind is Kind.SCALAR else node, None
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise Unreadable(f"not valid {language}{line}: {error.problem}") from None
    return root


def _span(event: Any) -> tuple[int, int]:
    return event.start_mark.index, event.end_mark.index


def _node(event: "yaml.NodeEvent", text: str, offset: int) -> Node:
    import yaml

    start, end = _span(event)
    if isinstance(event, yaml.CollectionStartEvent):
        kind = Kind.MAP if isinstance(event, yaml.MappingStartEvent) else Kind.LIST
        node = collection(kind, offset + start, inline=bool(event.flow_style))
    elif isinstance(event, yaml.ScalarEvent):
        properties = _PROPERTIES.match(text, start, end)
        start = properties.end() if properties else start
        if event.style in ("|", ">"):
            start = text.find("\n", start, end) + 1 or end
            node = scalar(Word(offset + start, text[start:end].rstrip()))
        else:
            quote = event.style or ""
            node = scalar(Word(offset + start + len(quote), text[start + len(quote) : end - len(quote)], quote))
        node.folded = event.style != "|"
    else:
        node = scalar(Word(offset + start, text[start:end]))
    node.shared = event.anchor is not None
    return node
