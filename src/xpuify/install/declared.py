"""The requirements that a project declares, read without running it."""

import ast
import configparser
import email
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from xpuify.errors import InputError
from xpuify.scan.source import as_utf8

CONSTRAINT = "constraint: "  # Begins each line that a file of constraints gave.

_INCLUDE = re.compile(r"(?:-r|--requirement)[ =]*(.+)")
_CONSTRAINTS = re.compile(r"(?:-c|--constraint)[ =]*(?!.*://)(.+)")
_LINKS = re.compile(r"(?:-f|--find-links)[ =]*(?!.*://)(.+)")
_COMMENT_OR_HASH = re.compile(r"(^|\s)#.*|\s--hash[ =]\S+")


def requirements(path: Path) -> list[str]:
    """Lines as in a requirements file, from such a file or from each of a folder's usual ones."""
    readers = {"pyproject.toml": _pyproject, "PKG-INFO": _metadata, "setup.cfg": _setup_cfg, "setup.py": _setup_script}
    try:
        if path.is_file():
            return list(readers.get(path.name, _listed)(path))
        files = [path / name for name in (*readers, "requirements.txt") if (path / name).is_file()]
        lines = [line for file in files for line in readers.get(file.name, _listed)(file)]
    except (tomllib.TOMLDecodeError, configparser.Error, SyntaxError, RecursionError, OSError) as error:
        raise InputError(f"cannot read the requirements of {path}: {error}") from None
    if not lines:
        raise InputError(f"{path} lists no requirements that can be read without running it; name a requirements file")
    return list(dict.fromkeys(lines))


def computes_requirements(path: Path) -> bool:
    """Whether a `setup.py` here works out requirements that `requirements` could not read."""
    script = path / "setup.py" if path.is_dir() else path
    return script.name == "setup.py" and script.is_file() and None in _setup_entries(script)


def is_package(path: Path) -> bool:
    return any((path / name).is_file() for name in ("setup.py", "pyproject.toml"))


def _text(path: Path) -> str:
    return as_utf8(path.read_bytes()).decode(errors="replace")


def _listed(path: Path) -> Iterator[str]:
    for raw in re.sub(r"\\\r?\n", " ", _text(path)).splitlines():
        line = _COMMENT_OR_HASH.sub("", raw).strip()
        if included := _INCLUDE.fullmatch(line):
            yield from _listed(path.parent / included[1])
        elif constraints := _CONSTRAINTS.fullmatch(line):
            for each in _listed(path.parent / constraints[1]):
                yield each if each.startswith(("-", CONSTRAINT)) else CONSTRAINT + each
        elif links := _LINKS.fullmatch(line):
            yield f"--find-links {(path.parent / links[1]).resolve().as_uri()}"  # uv reads a copy, from elsewhere.
        elif line:
            yield line


def _in_files(folder: Path, names: list[str]) -> list[str]:
    return [line for name in names for line in _listed(folder / name.strip())]


def _pyproject(path: Path) -> list[str]:
    document = tomllib.loads(_text(path))
    if dynamic := document.get("tool", {}).get("setuptools", {}).get("dynamic", {}).get("dependencies", {}).get("file"):
        return _in_files(path.parent, [dynamic] if isinstance(dynamic, str) else dynamic)
    poetry = document.get("tool", {}).get("poetry", {}).get("dependencies", {})
    tables = {name: each if isinstance(each, dict) else {"version": each} for name, each in poetry.items()}
    listed = (
        _from_poetry(name, each) for name, each in tables.items() if name != "python" and not each.get("optional")
    )
    return list(document.get("project", {}).get("dependencies") or listed)


def _from_poetry(name: str, entry: dict[str, Any]) -> str:
    version = entry.get("version")
    if (
        not isinstance(version, str)
        or "|" in version
        or not entry.keys() <= {"version", "extras", "markers", "optional"}
    ):
        raise InputError(f"Poetry's entry for {name} has no plain form; run `poetry export`, and name the file")
    extras = f"[{','.join(entry['extras'])}]" if "extras" in entry else ""
    marker = f"; {entry['markers']}" if "markers" in entry else ""
    return name + extras + ",".join(map(_poetry_clause, version.replace(" ", "").split(","))) + marker


def _poetry_clause(clause: str) -> str:
    if ranged := re.fullmatch(r"([~^])(\d+(?:\.\d+)*)(.*)", clause):
        # A caret fixes the numbers up to the first that is not zero; a tilde, the first two.
        numbers = ranged[2].split(".")
        first = next((index for index, each in enumerate(numbers) if int(each)), len(numbers) - 1)
        fixed = numbers[: first + 1 if ranged[1] == "^" else 2]
        return f">={clause[1:]},=={'.'.join(fixed)}.*"
    return "" if clause == "*" else f"=={clause}" if clause[:1].isdigit() else clause


def _metadata(path: Path) -> list[str]:
    return email.message_from_string(_text(path)).get_all("Requires-Dist", [])


def _setup_cfg(path: Path) -> list[str]:
    settings = configparser.ConfigParser(interpolation=None)
    settings.read_string(_text(path))
    listed = settings.get("options", "install_requires", fallback="").strip()
    if listed.startswith("file:"):
        return _in_files(path.parent, listed.removeprefix("file:").split(","))
    return [line for line in listed.splitlines() if line]


def _setup_script(path: Path) -> Iterator[str]:
    return filter(None, _setup_entries(path))


def _setup_entries(path: Path) -> Iterator[str | None]:
    """None stands for whatever only running the script would tell."""
    nodes = list(ast.walk(ast.parse(_text(path))))
    variables = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
    mentions = Counter(node.id for node in nodes if isinstance(node, ast.Name))
    for node in nodes:
        if isinstance(node, ast.keyword) and node.arg == "install_requires":
            given = ast.unparse(node.value)
            listed = variables.get(given, node.value)
            for item in listed.elts if isinstance(listed, ast.List | ast.Tuple) else [None]:
                yield item.value if isinstance(item, ast.Constant) and isinstance(item.value, str) else None
            if mentions[given] > 2:  # More than its assignment and this use, so it may be added to.
                yield None
