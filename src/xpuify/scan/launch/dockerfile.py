"""Dockerfiles, and Apptainer's definition files."""

import re
from collections.abc import Iterator
from dataclasses import replace

from xpuify.scan.facts import Fact, Hit
from xpuify.scan.launch import images, settings, settle, toolkit, variables
from xpuify.scan.launch.shell import Shell
from xpuify.scan.parsing.words import Command, Word, blank, masked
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
    arguments: dict[str, Word] = {}
    stages: set[str] = set()
    for verb, rest in _instructions(source):
        if verb == "FROM":
            yield from _base(rest, arguments, stages)
        elif verb in ("ENV", "ARG"):
            for name, value in _assignments(rest, verb):
                arguments |= {name.text: value} if verb == "ARG" and value else {}
                yield from settings.read(source, name, value)
            for reference in _REFERENCE.finditer(rest.text):
                if reference[1] in ("CUDA_VISIBLE_DEVICES", "PYTORCH_CUDA_ALLOC_CONF"):
                    yield from variables.referenced(rest.group(reference, 1))
        elif verb in ("RUN", "CMD", "ENTRYPOINT"):
            yield from _command(source, verb, rest)
        elif verb in ("COPY", "ADD"):
            for word in rest.find(_WORD):
                is_image = word.text.startswith("--from=") and "/" in word.text
                yield from images.named(word.part(len("--from="))) if is_image else toolkit.argument(word)


@settle.reader
def read_definition(source: Source) -> Iterator[Fact]:
    text = Word(0, masked(source.text))
    for base in re.finditer(r"^From:[ \t]*(\S+)", text.text, re.M | re.I):
        yield from images.named(text.group(base, 1))
    for section in _SECTION.finditer(text.text):
        yield from Shell(source).read(Word(section.start(1), section[1]))


def _instructions(source: Source) -> Iterator[tuple[str, Word]]:
    """Docker lets comments and empty lines interrupt an instruction; here they become one long continuation."""
    text = _CONTINUED.sub(lambda match: "\\\n".rjust(len(match[0])), masked(source.text))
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


def _base(rest: Word, arguments: dict[str, Word], stages: set[str]) -> Iterator[Hit]:
    words = [word for word in rest.find(_WORD) if not word.text.startswith("--")]
    if not words or words[0].text.lower() in stages:
        return
    written = words[0]
    stages.update(word.text.lower() for word in words[2:3])
    resolved = _REFERENCE.sub(lambda match: arguments.get(match[1], Word(0, match[0])).text, written.text)
    whole_argument = _REFERENCE.fullmatch(written.text)
    if whole_argument and whole_argument[1] in arguments:
        yield from (hit for hit in images.named(arguments[whole_argument[1]]) if hit.rule is images.ENGINE_IMAGE)
    # Build arguments may spell the name. Their defaults say what it is, and the edit goes over what is written.
    for hit in images.named(Word(written.start, resolved), driver_at=rest.end):
        if resolved == written.text:
            yield hit
        elif hit.rule is images.CUDA_IMAGE or not whole_argument:
            edits = [edit._replace(end=written.end) for edit in hit.edits[:1]]
            yield replace(hit, end=written.end, edits=(*edits, *hit.edits[1:]))


def _command(source: Source, verb: str, rest: Word) -> Iterator[Fact]:
    flags = _RUN_FLAGS.match(rest.text) if verb == "RUN" else None
    code = Word(rest.start + flags.end(), rest.text[flags.end() :]) if flags else rest
    if _EXEC_FORM.fullmatch(code.text):
        return Shell(source).command(Command(source, list(code.find(_STRING)), ", ", '"'))
    return Shell(source).read(code)
