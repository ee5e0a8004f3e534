"""The last check before a change is offered: a file that parsed must still parse."""

import ast
import json
import tomllib
import warnings
from collections.abc import Callable
from pathlib import PurePosixPath

from xpuify.scan import notebook, python
from xpuify.scan.file import readers_for
from xpuify.scan.python import outline


def is_python(path: str, text: bytes) -> bool:
    return readers_for(PurePosixPath(path), text[:256].partition(b"\n")[0]) in ([python.read], [notebook.read])


def still_parses(path: str, before: bytes, after: bytes) -> bool:
    suffix = PurePosixPath(path).suffix.lower()
    if suffix not in _PARSERS and is_python(path, before):
        return _is_still_python(before, after)
    parse = _PARSERS.get(suffix)
    return parse is None or _parses(parse, after) or not _parses(parse, before)


def _is_still_python(before: bytes, after: bytes) -> bool:
    unchanged = set(outline.chunks(before))
    if _parses(ast.parse, b"".join(chunk for chunk in outline.chunks(after) if chunk not in unchanged)):
        return True
    if _parses(ast.parse, before):
        return _parses(ast.parse, after)
    # The syntax is older or newer than this interpreter's, and only the grammar can judge it.
    return not outline.parse(after).root_node.has_error


def _parse_yaml(text: str) -> None:
    import yaml  # Slow to import, and many projects have none.

    try:
        list(yaml.parse(text))
    except yaml.YAMLError as error:
        raise ValueError(error) from None


_PARSERS: dict[str, Callable[[str], object]] = {
    ".ipynb": json.loads,
    ".json": json.loads,
    ".toml": tomllib.loads,
    ".yaml": _parse_yaml,
    ".yml": _parse_yaml,
}


def _parses(parse: Callable[[str], object], text: bytes) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):  # Such as a project's invalid escapes.
            parse(text.decode(errors="replace"))
    except (SyntaxError, ValueError, RecursionError):
        return False
    return True
