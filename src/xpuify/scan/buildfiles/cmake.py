"""CMakeLists.txt and `.cmake` files."""

import re
from collections.abc import Iterable, Iterator

from xpuify.scan.buildfiles import words
from xpuify.scan.facts import Fact, Hit
from xpuify.scan.source import Source

_QUOTED = rb'"(?:[^"\\]++|\\.)*+"?'
_COMMENT = re.compile(rb"(?P<kept>%b|\\.)|#\[(=*)\[.*?(?:\]\2\]|\Z)|#[^\n]*" % _QUOTED, re.DOTALL)
_ARGUMENTS = rb'(?:[^()"]++|%b|\([^()]*+\))*+' % _QUOTED
_MESSAGE = re.compile(rb"\bmessage[ \t]*\(%b" % _ARGUMENTS, re.DOTALL | re.IGNORECASE)
_DESCRIPTION = re.compile(
    rb"((?:(?i:option)[ \t]*\(\s*+[^\s()]{1,100}+|\b(?:CACHE\s+[A-Z]+|DOC|COMMENT|DESCRIPTION|echo))\s+)(%b)" % _QUOTED,
    re.DOTALL,
)
_NAMES_LIBRARIES = re.compile(
    rb"\b(find_package|find_dependency|find_library|(?:target_)?link_libraries|FetchContent_Declare)[ \t]*\((%b)"
    % _ARGUMENTS,
    re.DOTALL | re.IGNORECASE,
)
_BARE_ARGUMENT = re.compile(rb'(?<![^\s"(;])[\w-]+(?![^\s");])')


def read(source: Source) -> Iterable[Fact]:
    if not words.may_use_cuda(source):
        return []
    code = _COMMENT.sub(lambda match: match["kept"] or words.blanked(match), source.text)
    code = _MESSAGE.sub(words.blanked, code)
    code = _DESCRIPTION.sub(lambda match: match[1] + words.blanked(match)[len(match[1]) :], code)
    return words.first_of_each_line([*_libraries(code), *words.find(code)], source)


def _libraries(code: bytes) -> Iterator[Hit]:
    for command in _NAMES_LIBRARIES.finditer(code):
        for argument in _BARE_ARGUMENT.finditer(code, *command.span(2)):
            yield from words.library(argument.span(), words.named(argument[0].decode()))
