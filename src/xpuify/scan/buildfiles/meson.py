"""meson.build, and Bazel's BUILD and `.bzl` files: both are written much like Python."""

import re
from collections.abc import Iterable, Iterator

from xpuify.scan.buildfiles import words
from xpuify.scan.facts import Fact, Hit
from xpuify.scan.source import Source

_QUOTED = rb"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')"""
_PROSE = re.compile(
    rb"""(\"{3}|'{3}).*?(?:\1|\Z)
       | \b(?:(?:message|warning|error|summary|print|fail)\(|description\s*:|doc\s*=)\s*%b
       | (?P<kept>%b) | \#[^\n]*"""
    % (_QUOTED, _QUOTED),
    re.VERBOSE | re.DOTALL,
)
_TOOLKIT = re.compile(
    rb"\b(?:cuda_(?:library|binary|test|configure|args|std)|if_cuda\w*)\b(?=\s*[(:=])"
    rb"|@(?:local_config_cuda|local_cuda|rules_cuda)\b"
)
_NAMES_LIBRARIES = re.compile(rb"\b(project|add_languages|get_compiler|dependency|find_library)\([^()]*+")
_NAME = re.compile(rb"'([\w-]+)'")


def read(source: Source) -> Iterable[Fact]:
    if not words.may_use_cuda(source):
        return []
    code = _PROSE.sub(lambda match: match["kept"] or words.blanked(match), source.text)
    return words.first_of_each_line([*_calls(code), *words.find(code)], source)


def _calls(code: bytes) -> Iterator[Hit]:
    for match in _TOOLKIT.finditer(code):
        yield words.toolkit(match.span(), match[0].decode())
    for call in _NAMES_LIBRARIES.finditer(code):
        for name in _NAME.finditer(code, *call.span()):
            if name[1] == b"cuda":
                yield words.toolkit(name.span(), "CUDA")
            else:
                yield from words.library(name.span(), words.named(name[1].decode()))
