"""YAML, JSON, TOML and INI: settings, containers, and the commands that CI and orchestrators run."""

import re
from collections.abc import Iterator
from dataclasses import replace

from xpuify.scan import providers
from xpuify.scan.facts import Fact, unedited
from xpuify.scan.launch import compose, images, kubernetes, relevance, serving, settings, settle, variables
from xpuify.scan.launch.shell import Shell
from xpuify.scan.parsing import toml, yaml
from xpuify.scan.parsing.tree import Kind, Node, indent_of
from xpuify.scan.parsing.words import Command, Word, names
from xpuify.scan.source import Source

MAX_JSON_BYTES = 500_000  # Beyond this, JSON is data: a vocabulary, a data set or results.

_SCRIPT = re.compile(
    r"(?:^|_)(?:run|scripts?|commands?|cmds?|entrypoint|args|arguments|options|setup|install|shell|bash|before_all"
    r"|before_build)$"
)
_ARGUMENT_LIST = re.compile(r"(?:^|_)(?:command|cmd|entrypoint|args|arguments)$")
_PROSE = names("""
    description help doc docs summary title message keywords tags labels classifiers comment comments notes about
    examples example placeholder enum choices exclude paths paths_ignore branches nav
""")
_ENVIRONMENT = re.compile(r"(?:^|_)(?:env|envs|environment|variables|env_vars|setenv|set_env)$")
# A key and a value that could be a finding, tested before a large file is parsed.
_SETTING = re.compile(
    rb"(?i)[:=-][ \t\"'\[]*(?:cuda|nccl|nvidia|nvcr|multi_gpu|vllm|lmsysorg)|nvidia\.com|_visible_devices|\bimage:"
)


@settle.reader
def read_yaml(source: Source) -> Iterator[Fact]:
    if len(source.text) > MAX_JSON_BYTES and not _SETTING.search(source.text):
        return
    for document in yaml.parse(source).children:
        yield from compose.read(source, document)
        yield from _walk(source, document)


def read_json(source: Source) -> list[Fact]:
    """A file that is a list, or that has a record a line, is data."""
    if len(source.text) > MAX_JSON_BYTES or re.match(rb"\s*\[|\{[^\n]*\}\s*\n\s*\{", source.text):
        return []
    return _read_json(source)


@settle.reader
def _read_json(source: Source) -> Iterator[Fact]:
    for document in yaml.parse_json(source).children:
        yield from _walk(source, document)


@settle.reader
def read_toml(source: Source) -> Iterator[Fact]:
    return _walk(source, toml.parse(source))


@settle.reader
def read_ini(source: Source) -> Iterator[Fact]:
    return _walk(source, toml.parse_ini(source))


def _walk(source: Source, root: Node) -> Iterator[Fact]:
    pending = [root]
    while pending:
        node = pending.pop()
        key = settings.snake_case(node.name)
        if key in _PROSE:
            continue
        pending.extend(reversed(node.children))
        if node.kind is Kind.MAP:
            yield from _container(source, node)
        elif node.key and _SCRIPT.search(key):
            yield from _commands(source, node, key)
        if node.kind is Kind.SCALAR:
            yield from kubernetes.read(source, node)
            yield from _scalar(source, node)


def _scalar(source: Source, node: Node) -> Iterator[Fact]:
    parent, value = node.parent, node.word
    if parent is None:
        return
    for name in value.find(r"(?:(?<=\$)|(?<=\$[{(])|(?<=env\.)|(?<=env:))CUDA_VISIBLE_DEVICES"):
        if not _SCRIPT.search(settings.snake_case(node.name or parent.name)):
            yield from variables.referenced(name)
    if node.key is None:
        yield from _item(source, parent, value)
    elif node.name == "name" and _ENVIRONMENT.search(settings.snake_case(parent.parent.name if parent.parent else "")):
        given = parent.get("value")
        yield from settings.read(source, value, given.word if given else None)
    elif node.name in ("default", "value"):
        yield from settings.of_value(source, parent.name, value)
    elif "\n" in value.text and _ENVIRONMENT.search(settings.snake_case(node.name)):
        for line in value.find(r"\S[^\r\n]*"):
            yield from _item(source, node, line)
    elif node.name == "index-url" or node.name.endswith("index-url") or node.name in ("index", "find-links"):
        yield from () if source.path.suffix == ".toml" else settings.read(source, node.key, value)
    else:
        found = settings.read(source, node.key, value if value.text or value.quote else None)
        yield from map(settle.has_xpu_branch, found) if _is_one_of_several(parent) else found


def _item(source: Source, holder: Node, value: Word) -> Iterator[Fact]:
    key = settings.snake_case(holder.name)
    if _ENVIRONMENT.search(key) or key in ("args", "build_args"):
        pair = value.assignment() or (value, None)
        if not value.text.startswith("-") and (pair[1] is None or pair[0].text.isupper()):
            yield from settings.read(source, *pair)
    elif not _SCRIPT.search(key) and not (source.path.suffix == ".toml" and re.search("index|links", key)):
        found = settings.of_value(source, holder.name, value) if relevance.is_relevant(value.text.encode()) else ()
        for fact in found:
            beside_xpu = any(settle.MENTIONS_XPU.search(each.text) for each in holder.children)
            yield settle.has_xpu_branch(fact) if beside_xpu else fact
    else:
        yield from providers.in_text(source, value.start, value.end)


def _is_one_of_several(entry: Node) -> bool:
    """Whether it is an entry of a CI matrix that has an entry for XPU too."""
    matrix = entry.parent
    if matrix is None or matrix.name != "include":
        return False
    return any(settle.MENTIONS_XPU.search(node.text) for node in matrix.walk())


def _container(source: Source, node: Node) -> Iterator[Fact]:
    """An image whose name is split, as Helm charts have it."""
    repository = node.get("repository")
    if repository and re.search("image|spec", f"{node.name} {node.parent.name if node.parent else ''}", re.I):
        tag = node.get("tag")
        yield from images.named(repository.word, tag.word if tag and tag.text else None)


def _commands(source: Source, node: Node, key: str) -> Iterator[Fact]:
    holder = node.parent
    assert holder
    served = images.engine_of(holder.value("image"))
    shell = Shell(source, release=served[1] if served else None)
    runs_server = served is not None and served[0].image_runs_server and _is_arguments(node)
    if node.kind is Kind.SCALAR and not runs_server:
        yield from _script(shell, node)
    elif node.kind is Kind.LIST and not _is_argument_list(node, key):
        for line in node.scalars():
            yield from _script(shell, line)
    elif command := _command(source, node):
        if served and runs_server:
            yield from serving.launch(command, served[0], 0, 0, served[1])
        else:
            yield from _joined(shell, node, command)


def _is_arguments(node: Node) -> bool:
    """Whether it goes to the image's own entry point: `args` in Kubernetes, `command` in Compose."""
    assert node.parent
    in_compose = any(each.name == "services" for each in node.ancestors())
    name, override = ("command", "entrypoint") if in_compose else ("args", "command")
    return node.name == name and not node.parent.get(override)


def _is_argument_list(node: Node, key: str) -> bool:
    first = node.children[0].text if node.children else ""
    return bool(_ARGUMENT_LIST.search(key)) and (first.startswith("-") or " " not in first.strip())


def _joined(shell: Shell, node: Node, command: Command) -> Iterator[Fact]:
    """Kubernetes runs `command` followed by `args`, so the two are read as one."""
    assert node.parent
    program, arguments = node.parent.get("command") or node.parent.get("entrypoint"), node.parent.get("args")
    arguments = arguments or (node.parent.get("command") if node.parent.get("entrypoint") else None)
    start, rest = (_command(shell.source, each) if each else None for each in (program, arguments))
    if start and rest and node is program:
        return
    if start and rest and node is arguments:
        command = replace(rest, words=[*start.words, *rest.words])
    scripts = [item for item in node.scalars() if item.word in command.words and _is_script(item, command)]
    for item in scripts:
        yield from _script(shell, item)
    if not scripts:
        yield from shell.command(command)


def _is_script(item: Node, command: Command) -> bool:
    index = command.words.index(item.word)
    is_shell = bool(re.fullmatch(r"(?:.*/)?(?:ba|z|da)?sh", command.words[0].text))
    return is_shell and index > 0 and bool(re.fullmatch(r"-\w*c\w*", command.words[index - 1].text))


def _command(source: Source, node: Node) -> Command | None:
    if node.kind is Kind.SCALAR:
        words = list(Word(node.word.start, node.text).find(r"""(?:"[^"]*"|'[^']*'|[^\s\\])+"""))
        return Command(source, words) if words else None
    items = node.scalars()
    if not items:
        return None
    words = [item.word for item in items]
    if node.inline:
        return Command(source, words, ", ", '"')
    prefix = indent_of(source, items[-1])
    is_plain = prefix.strip() == "-" and "\n" not in words[-1].text
    return Command(source, words, f"\n{prefix}", words[-1].quote, whole=is_plain)


def _script(shell: Shell, node: Node) -> Iterator[Fact]:
    text = _unfolded(node.text) if node.folded else node.text
    if node.word.quote == '"' and "\\" in text:
        unescaped = text.replace("\\n", " \n").replace('\\"', '" ').replace("\\\\", " \\")
        return map(unedited, shell.read(Word(node.word.start, unescaped)))
    return shell.read(Word(node.word.start, text))


def _unfolded(text: str) -> str:
    """YAML joins lines with a space, unless a blank line or a backslash shows that the break is meant."""
    return re.sub(r"(?<=[^\\\s])([ \t]*\r?\n)(?=[ \t]*\S)", lambda match: " " * len(match[1]), text)
