"""Commands in a document: the steps of a CI job, a task, or what a container runs."""

import re
from collections.abc import Iterator
from dataclasses import replace

from xpuify.scan.facts import Fact, unedited
from xpuify.scan.launch import images, serving
from xpuify.scan.launch.shell import Shell
from xpuify.scan.parsing.tree import Kind, Node, indent_of
from xpuify.scan.parsing.words import Command, Word
from xpuify.scan.source import Source

_SCRIPT = re.compile(
    r"(?:^|_)(?:run|scripts?|commands?|cmds?|entrypoint|args|arguments|options|setup|install|shell|bash|before_all"
    r"|before_build)$"
)
_ARGUMENT_LIST = re.compile(r"(?:^|_)(?:command|cmd|entrypoint|args|arguments)$")
_SHELL = re.compile(r"(?:.*/)?(?:ba|z|da)?sh")
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s\\])+""")


def holds_commands(node: Node, key: str) -> bool:
    is_task = node.kind is Kind.SCALAR and node.parent is not None and node.parent.name in ("scripts", "tasks")
    return node.key is not None and node.kind is not Kind.MAP and (is_task or bool(_SCRIPT.search(key)))


def read(source: Source, node: Node, key: str) -> Iterator[Fact]:
    assert node.parent
    served = images.engine_of(node.parent.value("image"))
    shell = Shell(source, release=served[1] if served else None)
    program, arguments = _program_and_arguments(node.parent)
    if served and served[0].image_runs_server and node is arguments and program is None:
        if command := _command(source, node):
            yield from serving.launch(command, served[0], 0, 0, served[1])
    elif program and arguments and node in (program, arguments):
        yield from _run(shell, [program, arguments]) if node is program else ()
    elif _is_argument_list(node, key):
        yield from _run(shell, [node])
    else:
        for line in node.scalars():
            yield from _script(shell, line)


def _program_and_arguments(container: Node) -> tuple[Node | None, Node | None]:
    """Compose runs `entrypoint` followed by `command`; Kubernetes, `command` followed by `args`."""
    is_service = container.parent is not None and container.parent.name == "services"
    if container.get("entrypoint") or is_service or container.name.startswith("x-"):
        return container.get("entrypoint"), container.get("command")
    return container.get("command"), container.get("args")


def _is_argument_list(node: Node, key: str) -> bool:
    if node.kind is not Kind.LIST or not node.children or not _ARGUMENT_LIST.search(key):
        return False
    first = node.children[0].text
    return first.startswith("-") or " " not in first.strip()


def _run(shell: Shell, parts: list[Node]) -> Iterator[Fact]:
    commands = [command for part in parts if (command := _command(shell.source, part))]
    words = [word for command in commands for word in command.words]
    if len(words) > 2 and _SHELL.fullmatch(words[0].text):
        for part in parts:
            for item in part.scalars():
                yield from _script(shell, item)
    elif len(commands) == 2 and not serving.find(replace(commands[1], words=words)):
        yield from shell.command(replace(commands[1], words=words, whole=False))
    elif commands:
        yield from shell.command(replace(commands[-1], words=words))


def _command(source: Source, node: Node) -> Command | None:
    if node.kind is Kind.SCALAR:
        words = list(node.word.find(_WORD))
        return Command(source, words, whole=not node.shared) if words else None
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
