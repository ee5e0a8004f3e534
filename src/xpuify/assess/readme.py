"""The `python SCRIPT ARGS` lines of a README."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from xpuify.scan.secrets import masked

_COMMAND = re.compile(r"^[ \t]*(?:[$>] +)?(?:\w+=\S* +)*python[\d.]* +(?:-u +)?(\S+\.py\b(?:.*\\\r?\n)*.*)", re.M)
# Up to a comment, a redirection or the next command, where those are not quoted.
_OWN_WORDS = re.compile(r"""(?:'[^']*'|"(?:[^"\\]|\\.)*+"|\\.|(?!\s(?:#|\d>))[^|&;>])*+""")
# What the reader is to fill in, or what only a shell would expand. `1280*720` is a size.
PLACEHOLDER = re.compile(
    r"[<$`{}\[\]…]|(?<!\d)\*|\*(?!\d)|\.\.\.|(?i:path.to|your[_-])|[ =](~|[A-Z]+_[A-Z_]+(?!\S))|\\$"
)


class Command(NamedTuple):
    script: str
    arguments: tuple[str, ...] = ()
    has_gaps: bool = False  # Then its arguments are left out.


def commands(readme: str) -> Iterator[Command]:
    for match in _COMMAND.finditer(readme):
        own = _OWN_WORDS.match(re.sub(r"\\\r?\n", " ", match[1]))
        try:
            script, *arguments = shlex.split(own[0] if own else "")
        except ValueError:
            continue
        if arguments in (["-h"], ["--help"]):
            continue
        line = " ".join(["", *arguments])
        is_whole = line.isprintable() and masked(line) == line and not PLACEHOLDER.search(line)
        yield Command(script.removeprefix("./"), tuple(arguments) if is_whole else (), not is_whole)
