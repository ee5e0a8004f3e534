"""Files that list one requirement a line: requirements.txt, setup.cfg and conda environments."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from xpuify.scan.dependencies import builds, declared, system
from xpuify.scan.facts import Edit, EntryPoint, Fact, unedited
from xpuify.scan.parsing import toml, tree, yaml
from xpuify.scan.parsing.words import Word, blank, masked, removing_lines
from xpuify.scan.source import Source

_COMMENT = re.compile(r"(?:^|(?<=\s))#.*", re.M)
_LOGICAL_LINE = re.compile(r"\S(?:\\\r?\n|[^\r\n])*")
_REQUIREMENT = re.compile(r"(?:(?:-e|--editable)[ =]+)?(?P<text>(?!-).*?)(?=\s+--\w|\s*\\\r?\n|\s*$)")
_COMPILED_FROM = re.compile(rb"(?:[ \t]+#[^\n]*\n)*")
_MAIN_LISTS = frozenset({"", "base", "common", "core", "main", "prod", "production", "runtime", "default", "install"})
_FILLER = re.compile(r"requirements?|reqs|environment|conda|env|pip|(?<![a-z])lock|^[-_.]+|[-_.]+$")


def group_of(path: PurePosixPath) -> str:
    """Only the list at the top of a project, with no qualifier in its name, is always installed."""
    parts = [_FILLER.sub("", part.lower()).strip("-_.") for part in (*path.parent.parts, path.stem)]
    named = [part for part in parts if part not in _MAIN_LISTS]
    return "constraints" if "constraint" in path.stem else "/".join(named)


def read_requirements(source: Source) -> Iterator[Fact]:
    group = group_of(source.path)
    for line in Word(0, _COMMENT.sub(blank, masked(source.text))).find(_LOGICAL_LINE):
        removal = removing_lines(source, line.start, line.end)
        origins = _COMPILED_FROM.match(source.text, removal.end)
        yield from _line(source, line, group, removal._replace(end=origins.end() if origins else removal.end))


def _line(source: Source, line: Word, group: str, removal: Edit | None) -> Iterator[Fact]:
    if match := _REQUIREMENT.match(line.text):
        yield from declared.requirement(source, line.group(match, "text"), group, removal)
    for option in line.find(r"(?<!\S)-(?:i|f|-index-url|-extra-index-url|-find-links)[ =]+\S+"):
        yield from builds.wheel_addresses(source, option)


def read_setup_cfg(source: Source) -> Iterator[Fact]:
    root = toml.parse_ini(source)
    lists = [(node, "") for node in root.select("options", "install_requires")]
    lists += [(node, "tests") for node in root.select("options", "tests_require")]
    lists += [(node, node.name) for node in root.select("options.extras_require", "*")]
    for node, group in lists:
        for line in node.word.find(r"\S[^\r\n]*"):
            alone = "\n" in node.text[: line.start - node.word.start]
            yield from _line(source, line, group, removing_lines(source, line.start, line.end) if alone else None)
    for node in root.select("options.entry_points", "*"):
        if node.name.endswith("_scripts"):
            for match in re.finditer(r"=\s*([\w.]+)", node.text):
                module = node.word.group(match, 1)
                yield EntryPoint(module.start, module.end, module.text)


def read_conda(source: Source) -> Iterator[Fact]:
    """An environment file or a recipe. Any other YAML file gives nothing."""
    if not re.search(rb"^(?:dependencies|requirements):", source.text, re.M):
        return
    group = group_of(source.path)
    for document in yaml.parse(source).children:
        for channel in document.select("channels", "*"):
            yield from system.conda_channel(channel.word)
        for item in document.select("dependencies", "*"):
            if item.key is None:
                yield from system.conda_package(item.word, group, _removing(source, item))
        for item in document.select("dependencies", "*", "pip", "*"):
            yield from _line(source, item.word, group, _removing(source, item))
        for item in document.select("requirements", "*", "*") if document.get("package") else ():
            yield from system.conda_package(item.word, "recipe", None)


def _removing(source: Source, item: tree.Node) -> Edit | None:
    """An emptied block list would read as null, which conda rejects; so the first item stays if all might go."""
    assert item.parent
    goes = (system.is_needless(each.word) for each in item.parent.children)
    return None if item is item.parent.children[0] and all(goes) else tree.removing(source, item)


def read_metadata(source: Source) -> Iterator[Fact]:
    """A wheel's only list of its requirements. It is generated, so it is never rewritten."""
    headers = re.split(rb"\r?\n\r?\n", source.text, maxsplit=1)[0]
    for line in re.finditer(rb"(?m)^Requires-Dist: *([^\r\n]+)", headers):
        extra = re.search(rb"extra *== *.([\w.-]+)", line[1])
        word = Word(line.start(1), masked(line[1]))
        yield from map(unedited, declared.requirement(source, word, extra[1].decode() if extra else ""))
