"""Docker Bake's files, whose build arguments and contexts override what a Dockerfile says.

They are never rewritten: a ported copy would push its images under the original's tags.
"""

import re
from collections.abc import Iterator

from xpuify.scan.facts import Fact, unedited
from xpuify.scan.launch import images, settings, settle
from xpuify.scan.parsing.words import Word, blank, masked
from xpuify.scan.source import Source

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|(?:#|//).*|/\*(?s:.*?)(?:\*/|\Z)")
_ENTRY = re.compile(
    rf"""\bvariable\s+"?(?P<variable>[\w-]+)"?
       | (?P<name>(?<![\w-])[\w-]++|{_STRING}) [ \t]*=[ \t]* (?P<value>{_STRING}|\[(?:[\s,]*+{_STRING})++)
       | {_STRING}""",
    re.VERBOSE,
)
_IMAGE = "docker-image://"
# What describes the image that is made, and does not go into it.
_OUTPUT = re.compile(r"tags|description|annotations|cache-(?:from|to)|output|targets|inherits|\w+\..*")


@settle.reader
def read(source: Source) -> Iterator[Fact]:
    text = Word(0, _STRING_OR_COMMENT.sub(lambda match: match[1] or blank(match), masked(source.text)))
    variable = None
    for match in _ENTRY.finditer(text.text):
        if match["variable"]:
            variable = text.group(match, "variable")
        elif match["name"] and not _OUTPUT.fullmatch(match["name"].strip('"')):
            name = variable if variable and match["name"] == "default" else text.group(match, "name")
            for value in Word(match.start("value"), match["value"]).find(_STRING):
                is_image = value.text.startswith(_IMAGE)
                found = images.named(value.part(len(_IMAGE))) if is_image else settings.read(source, name, value)
                yield from map(unedited, found)
