"""The requirements that a project declares, read without running it."""

import ast
import configparser
import email
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from xpuify.errors import InputError
from xpuify.scan.source import as_utf8

_INCLUDE = re.compile(r"(?:-r|--requirement)[ =]*(.+)")
_COMMENT_OR_HASH = re.compile(r"(^|\s)#.*|\s--hash[ =]\S+")


def requirements(path: Path) -> list[str]:
    """Lines as in a requirements file, from such a file or from each of a folder's usual ones."""
    readers = {"pyproject.toml": _pyproject, "PKG-INFO": _metadata, "setup.cfg": _setup_cfg, "setup.py": _setup_script}
    try:
        if path.is_file():
            return list(readers.get(path.name, _listed)(path))
        files = [path / name for name in (*readers, "requirements.txt") if (path / name).is_file()]
        lines = [line for file in files for line in readers.get(file.name, _listed)(file)]
    except (tomllib.TOMLDecodeError, configparser.Error, SyntaxError, RecursionError) as error:
        raise InputError(f"cannot read the requirements of {path}: {error}") from None
    if not lines:
        raise InputError(f"{path} lists no requirements that can be read without running it; name a requirements file")
    return list(dict.fromkeys(lines))


def _text(path: Path) -> str:
    return as_utf8(path.read_bytes()).decode(errors="replace")


def _listed(path: Path) -> Iterator[str]:
    for raw in re.sub(r"\\\r?\n", " ", _text(path)).splitlines():
        line = _COMMENT_OR_HASH.sub("", raw).strip()
        if included := _INCLUDE.fullmatch(line):
            yield from _listed(path.parent / included[1])
        elif line:
            yield line


def _pyproject(path: Path) -> list[str]:
    return list(tomllib.loads(_text(path)).get("project", {}).get("dependencies", []))


def _metadata(path: Path) -> list[str]:
    return email.message_from_string(_text(path)).get_all("Requires-Dist", [])


def _setup_cfg(path: Path) -> list[str]:
    settings = configparser.ConfigParser(interpolation=None)
    settings.read_string(_text(path))
    lines = settings.get("options", "install_requires", fallback="").splitlines()
    return [line for line in lines if line and not line.startswith("file:")]


def _setup_script(path: Path) -> Iterator[str]:
    nodes = list(ast.walk(ast.parse(_text(path))))
    variables = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
    for node in nodes:
        if isinstance(node, ast.keyword) and node.arg == "install_requires":
            listed = variables.get(ast.unparse(node.value), node.value)
            items = listed.elts if isinstance(listed, ast.List | ast.Tuple) else []
            yield from (item.value for item in items if isinstance(item, ast.Constant) and isinstance(item.value, str))
