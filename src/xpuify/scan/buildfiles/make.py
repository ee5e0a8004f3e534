"""Makefiles. Their recipes are shell, and often launch the project as well as build it."""

import re
from collections.abc import Iterable, Iterator

from xpuify.catalog.terms import Area
from xpuify.scan.buildfiles import words
from xpuify.scan.facts import Fact, Hit, ProviderUse, unedited
from xpuify.scan.launch import settings, settle, variables
from xpuify.scan.launch.shell import Shell
from xpuify.scan.parsing.words import Word, masked
from xpuify.scan.source import Source

_REST_OF_LINE = rb"(?:[^\n\\]++|\\\r?\n?)*+"
_QUOTED = rb"""(?:"(?:[^"\\\n]|\\\r?\n|\\.)*+"|'[^'\n]*+')"""
_COMMENT = re.compile(rb"(?P<kept>%b|[\\$]#)|#%b" % (_QUOTED, _REST_OF_LINE))
_MESSAGE = re.compile(
    rb"\$\((?:info|warning|error)\s(?:[^()\n]++|\([^()\n]*+\))*+|\b(?:echo|printf)\b(?:%b|[^\n;&|>)])*+" % _QUOTED
)
_LINE = re.compile(rb"(?P<tab>\t[ \t@+-]*+)?(?P<rest>%b)" % _REST_OF_LINE)
_EXPANSION = re.compile(rb"\$\$|\$\((?:[^()\n]++|\([^()\n]*+\))*+\)")
_ASSIGNMENT = re.compile(
    rb"(?m)^(?:[^\s:=]++:)? *+(?:(?:export|override) ++)*+([\w.-]++)[ \t]*+[:?+!]{0,2}=[ \t]*+(%b)" % _REST_OF_LINE
)
_CAPITALS = re.compile(rb"\b[A-Z][A-Z0-9_]++\b")


def read(source: Source) -> Iterable[Fact]:
    launched = [_safe_in_make(fact) for fact in _launch_facts(source)]
    if not words.may_use_cuda(source):
        return launched

    # A launch script can drop its nvcc and toolkit paths but a Makefile cannot, so there the build's rules come first.
    built = list(words.find(_MESSAGE.sub(words.blanked, _uncommented(source))))
    building = {source.line_at(hit.start) for hit in built}
    launched = [fact for fact in launched if not (_is_toolkit(fact) and source.line_at(fact.start) in building)]
    return [*launched, *words.first_of_each_line(built, source)]


@settle.reader
def _launch_facts(source: Source) -> Iterator[Fact]:
    yield from Shell(source).read(Word(0, masked(_LINE.sub(_as_recipe, source.text))))

    text = _uncommented(source)
    for assignment in _ASSIGNMENT.finditer(text):
        value = Word.at(assignment.start(2), masked(_as_shell(assignment[2].rstrip())))
        yield from settings.read(source, Word(assignment.start(1), assignment[1].decode()), value)
        yield from Shell(source, whole=False).read_if_code(value)

    code = _MESSAGE.sub(words.blanked, text)
    for name in _CAPITALS.finditer(text):
        in_message = not code.startswith(name[0], name.start())
        if not in_message or text.endswith((b"$(", b"${"), 0, name.start()):
            yield from variables.referenced(Word(name.start(), name[0].decode()), in_message=in_message)


def _uncommented(source: Source) -> bytes:
    return _COMMENT.sub(lambda match: match["kept"] or words.blanked(match), source.text)


def _is_toolkit(fact: Fact) -> bool:
    return isinstance(fact, Hit) and not fact.edits and (fact.rule.area is Area.BUILD or fact.subject == "nvcc")


def _safe_in_make(fact: Fact) -> Fact:
    """Make would expand a new `$` itself, and would run a new line in another shell."""
    edits = fact.edits if isinstance(fact, Hit | ProviderUse) else ()
    return unedited(fact) if any("$" in edit.text or "\n" in edit.text for edit in edits) else fact


def _as_recipe(line: re.Match[bytes]) -> bytes:
    return b" " * len(line["tab"]) + _as_shell(line["rest"]) if line["tab"] else words.blanked(line)


def _as_shell(text: bytes) -> bytes:
    """Make's expansions in the shell's spelling, at the same offsets."""

    def respelled(match: re.Match[bytes]) -> bytes:
        if match[0].startswith(b"$(shell "):
            return b"$(      " + _as_shell(match[0].removeprefix(b"$(shell "))
        return b"_$" if match[0] == b"$$" else b"${%b}" % re.sub(rb"\W", b"_", match[0][2:-1])

    return _EXPANSION.sub(respelled, text)
