"""Dockerfiles, and Apptainer's definition files."""

import re
from collections.abc import Iterator
from dataclasses import replace

from xpuify.scan.dependencies.builds import pins_old_torch
from xpuify.scan.facts import Edit, Fact, Hit
from xpuify.scan.launch import commands, images, serving, settings, settle, toolkit, variables
from xpuify.scan.launch.shell import Shell
from xpuify.scan.parsing.words import Command, Word, blank, masked, without_templates
from xpuify.scan.source import Source

_INSTRUCTION = re.compile(r"^[ \t]*(?:ONBUILD[ \t]+)?(?P<verb>[A-Z]+)[ \t]+(?P<rest>(?:\\\r?\n|[^\n])*)", re.M | re.I)
_CONTINUED = re.compile(r"\\[ \t]*\r?\n(?:[ \t]*(?:#[^\n]*)?\r?\n)*")
_HERE_DOCUMENT = re.compile(r"""<<-?["']?([A-Za-z_]\w*)["']?""")
_WORD = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\[^\r\n]|[^\s\\])+""", re.S)
_EXEC_FORM = re.compile(r'\[(?:[\s\\,]*+"(?:[^"\\]|\\.)*+")++[\s\\]*\]\s*')
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_RUN_FLAGS = re.compile(r"(?:[\s\\]*--\S+)*")
_REFERENCE = re.compile(r"\$\{?(\w+)\}?")
_SECTION = re.compile(r"^%(?:post|environment|runscript|startscript|test)\b.*\n((?:(?!%).*\n?)*)", re.M)


@settle.reader
def read(source: Source) -> Iterator[Fact]:
    instructions = list(_instructions(source))
    verbs = {verb for verb, _ in instructions}
    arguments: dict[str, Word] = {}
    served = None
    for verb, rest in instructions:
        if verb == "FROM":
            for written in [word for word in rest.find(_WORD) if not word.text.startswith("--")][:1]:
                served = images.engine_of(_resolved(written, arguments))
                yield from _base(written, arguments, None if pins_old_torch(source.text) else rest.end)
        elif verb in ("ENV", "ARG"):
            assignments = list(_assignments(rest, verb))
            arguments.update((name.text, value) for name, value in assignments if value and verb == "ARG")
            yield from _variables(source, rest, assignments)
        elif verb == "CMD" and served and served[0].image_runs_server and (command := _arguments(source, rest)):
            yield from serving.launch(command, served[0], 0, 0, served[1])
        elif verb in ("RUN", "CMD", "ENTRYPOINT", "HEALTHCHECK"):
            yield from _command(Shell(source, whole=verb != "ENTRYPOINT" or "CMD" not in verbs), rest)
        elif verb in ("COPY", "ADD"):
            yield from _copied(rest)


@settle.reader
def read_definition(source: Source) -> Iterator[Fact]:
    text = Word(0, masked(source.text))
    for base in re.finditer(r"^From:[ \t]*(\S+)", text.text, re.M | re.I):
        yield from images.named(text.group(base, 1))
    for section in _SECTION.finditer(text.text):
        yield from Shell(source).read(Word(section.start(1), section[1]))


def _instructions(source: Source) -> Iterator[tuple[str, Word]]:
    """Docker lets comments and empty lines interrupt an instruction; here they become one long continuation."""
    text = _CONTINUED.sub(lambda match: "\\\n".rjust(len(match[0])), without_templates(masked(source.text)))
    text = re.sub(r"(?m)^[ \t]*#.*", blank, text)
    position = 0
    while match := _INSTRUCTION.search(text, position):
        start, position = match.span("rest")
        if opening := _HERE_DOCUMENT.search(match["rest"]):
            closing = re.compile(rf"^\t*{opening[1]}\r?$", re.M).search(text, position)
            if closing and match["rest"].rstrip().endswith(opening[0]) and _is_bare(match["rest"], opening):
                yield match["verb"].upper(), Word(position, text[position : closing.start()])
                position = closing.end()
                continue
            position = closing.end() if closing else position
        yield match["verb"].upper(), Word(start, text[start:position].rstrip())


def _is_bare(rest: str, opening: re.Match[str]) -> bool:
    """Whether a here-document is the whole of its instruction, and so a script."""
    return not _RUN_FLAGS.sub("", rest[: opening.start()]).strip(" \t\\\n")


def _assignments(rest: Word, verb: str) -> Iterator[tuple[Word, Word | None]]:
    words = list(rest.find(_WORD))
    if verb == "ENV" and len(words) > 1 and not words[0].assignment():
        yield words[0], rest.part(words[1].outer[0] - rest.start)
    else:
        yield from (word.assignment() or (word, None) for word in words)


def _variables(source: Source, rest: Word, assignments: list[tuple[Word, Word | None]]) -> Iterator[Fact]:
    for name, value in assignments:
        yield from settings.read(source, name, value)
    for reference in _REFERENCE.finditer(rest.text):
        yield from variables.referenced(rest.group(reference, 1))


def _resolved(written: Word, arguments: dict[str, Word]) -> str:
    return _REFERENCE.sub(lambda match: arguments.get(match[1], Word(0, match[0])).text, written.text)


def _base(written: Word, arguments: dict[str, Word], driver_at: int | None) -> Iterator[Hit]:
    """Build arguments may spell the name. Their defaults say what it is, and the edit goes over what is written."""
    reference = _REFERENCE.fullmatch(written.text)
    default = arguments.get(reference[1]) if reference else None
    if default and images.engine_of(default.text):
        yield from images.named(default)
        return
    if not re.search("[/:$]", written.text):
        return  # An earlier stage, or one of Docker's own images.
    for hit in images.named(Word(written.start, _resolved(written, arguments)), driver_at=driver_at):
        name = [_still_varying(edit._replace(end=written.end), written, arguments) for edit in hit.edits[:1]]
        yield replace(hit, end=written.end, edits=(*name, *hit.edits[1:]))


def _still_varying(edit: Edit, written: Word, arguments: dict[str, Word]) -> Edit:
    """Where a new image's tag has the same value in it, `--build-arg` goes on choosing it."""
    name, _, tag = edit.text.partition(":")
    for reference in _REFERENCE.finditer(written.text.partition(":")[2]):
        value = arguments.get(reference[1])
        if value and "." in value.text and tag.count(value.text) == 1:
            tag = tag.replace(value.text, f"${{{reference[1]}}}")
    return edit._replace(text=f"{name}:{tag}") if images.engine_of(edit.text) else edit


def _copied(rest: Word) -> Iterator[Hit]:
    for word in rest.find(_WORD):
        is_image = word.text.startswith("--from=") and "/" in word.text
        yield from images.named(word.part(len("--from="))) if is_image else toolkit.argument(word)


def _exec_form(source: Source, code: Word, *, whole: bool = True) -> Command | None:
    return Command(source, list(code.find(_STRING)), ", ", '"', whole) if _EXEC_FORM.fullmatch(code.text) else None


def _arguments(source: Source, code: Word) -> Command | None:
    """A `CMD` that starts no program of its own, and so goes to the entry point."""
    command = _exec_form(source, code)
    return command if command and command.options and not commands.is_program(command.words[0]) else None


def _command(shell: Shell, rest: Word) -> Iterator[Fact]:
    flags = _RUN_FLAGS.match(rest.text)
    code = Word(rest.start + flags.end(), rest.text[flags.end() :]) if flags else rest
    command = _exec_form(shell.source, code, whole=shell.whole)
    return shell.command(command) if command else shell.read(code)
