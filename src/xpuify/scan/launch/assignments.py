"""Files that set variables a line at a time: .env files, systemd units, batch files and PowerShell."""

import re
from collections.abc import Iterator

from xpuify.scan.facts import Fact, Hit, unedited
from xpuify.scan.launch import containers, settings, settle, variables
from xpuify.scan.launch.shell import Shell
from xpuify.scan.parsing.words import Command, Word, blank, masked
from xpuify.scan.source import Source

_VALUE = r"""(?P<value>"[^"\n]*"|'[^'\n]*'|[^\r\n]*?)[ \t]*(?:[ \t]\#.*)?\r?$"""
_DOTENV = re.compile(rf"^[ \t]*(?:export[ \t]+)?(?P<name>\w+)[ \t]*=[ \t]*{_VALUE}", re.M)
_BATCH_SET = re.compile(
    r"""(?:^|[&(])[ \t@]*set[ \t]+"?(?P<name>\w+)=(?P<value>[^"&\r\n]*?)[ \t]*(?=["&\r\n]|\Z)""", re.M | re.I
)
_POWERSHELL_SET = re.compile(r"""\$(?:env:)?(?P<name>\w+)[ \t]*=[ \t]*(?P<value>"[^"\n]*"|'[^'\n]*'|[^;\s]*)""", re.I)
_WINDOWS_REFERENCE = re.compile(r"(?:%|\$\{?env:)(\w+)", re.I)
_WINDOWS_COMMENT = re.compile(r"^[ \t@]*(?:rem\b|::).*|<#(?s:.*?)(?:#>|\Z)|(?:^|(?<=\s))#.*", re.M | re.I)
_WINDOWS_MESSAGE = re.compile(r"[ \t@]*(?:echo|title|write-\w+|throw)\b", re.I)
_WINDOWS_LINE = re.compile(r"(?:[`^]\r?\n|[^\r\n])+")
_WINDOWS_WORD = re.compile(r"""(?:"[^"\n]*"|'[^'\n]*'|[^\s`^&|;<>()])+""")
_UNIT = re.compile(r"^[ \t]*(?:Environment|Exec\w+)=-?((?:\\\r?\n|[^\r\n])*)", re.M)


def _settings(source: Source, text: Word, pattern: re.Pattern[str]) -> Iterator[Fact]:
    for match in pattern.finditer(text.text):
        yield from settings.read(source, text.group(match, "name"), text.group(match, "value"))


@settle.reader
def read_dotenv(source: Source) -> Iterator[Fact]:
    text = Word(0, masked(source.text))
    yield from _settings(source, text, _DOTENV)
    for match in _DOTENV.finditer(text.text):
        for name in text.group(match, "value").find(r"(?:(?<=\$)|(?<=\$\{))\w+"):
            yield from variables.referenced(name)


@settle.reader
def read_unit(source: Source) -> Iterator[Fact]:
    text = Word(0, masked(source.text))
    for match in _UNIT.finditer(text.text):
        yield from Shell(source, whole=False).read(Word(match.start(1), match[1]))


@settle.reader
def read_windows(source: Source) -> Iterator[Fact]:
    text = Word(0, _WINDOWS_COMMENT.sub(blank, masked(source.text)))
    for match in _WINDOWS_LINE.finditer(text.text):
        line, in_message = Word(match.start(), match[0]), bool(_WINDOWS_MESSAGE.match(match[0]))
        if not in_message:
            assigned = [*_settings(source, line, _BATCH_SET), *_settings(source, line, _POWERSHELL_SET)]
            yield from assigned or _windows_command(source, line)
        for reference in _WINDOWS_REFERENCE.finditer(line.text):
            yield from variables.referenced(line.group(reference, 1), in_message=in_message)


def _windows_command(source: Source, line: Word) -> Iterator[Fact]:
    """Python's indexes and devices carry over to Windows. `/dev/dri` and the engines' XPU builds do not."""
    words = list(line.find(_WINDOWS_WORD))
    facts = Shell(source, whole=False).command(Command(source, words, whole=False))
    return (unedited(fact) if isinstance(fact, Hit) and fact.rule is containers.GPU_FLAG else fact for fact in facts)
