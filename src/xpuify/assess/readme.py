"""The `python SCRIPT ARGS` lines of a README."""

import posixpath
import re
import shlex
from collections.abc import Container, Iterator
from typing import NamedTuple

from xpuify.scan.secrets import masked

_LONGEST_COMMAND = 10_000
_COMMAND = re.compile(
    r"""^[ \t]*(?:[$>][ ]+)?
        (?: cd[ ]+ (?P<folder>[\w./-]+) [ \t]* (?:&&[ ]*|\r?$) )?
        (?: (?:\w+=\S*[ ]+)* python[\d.]*[ ]+ (?:-u[ ]+)? (?P<line>\S+\.py\b (?:.*\\\r?\n)* .*) )?""",
    re.MULTILINE | re.VERBOSE,
)
# Up to a comment, a redirection or the next command, where those are not quoted.
_OWN_WORDS = re.compile(r"""(?:'[^']*'|"(?:[^"\\]|\\.)*+"|\\.|(?!\s(?:#|\d>))[^|&;>])*+""")
# What the reader is to fill in, or what only a shell would expand. `1280*720` is a size.
PLACEHOLDER = re.compile(
    r"[<$`{}\[\]…]|(?<!\d)\*|\*(?!\d)|\.\.\.|(?i:path.to|your[_-])|[ =](~|[A-Z]+_[A-Z_]+(?!\S))|\\$"
)


class Command(NamedTuple):
    script: str  # From the project's root.
    arguments: tuple[str, ...] = ()
    has_gaps: bool = False  # Then its arguments are left out.
    folder: str = ""  # Where it is started. It ends in a slash, or is empty at the root.

    @property
    def words(self) -> tuple[str, ...]:
        return (self.script.removeprefix(self.folder), *self.arguments)


def commands(readme: str, files: Container[str]) -> Iterator[Command]:
    """Those whose script is among `files`."""
    entered = ""
    for match in _COMMAND.finditer(readme):
        entered = posixpath.normpath(match["folder"]) + "/" if match["folder"] else entered
        if not match["line"] or len(match["line"]) > _LONGEST_COMMAND:
            continue
        own = _OWN_WORDS.match(re.sub(r"\\\r?\n", " ", match["line"]))
        try:
            script, *arguments = shlex.split(own[0] if own else "")
        except ValueError:
            continue
        if arguments in (["-h"], ["--help"]):
            continue
        line = " ".join(["", *arguments])
        is_whole = line.isprintable() and masked(line) == line and not PLACEHOLDER.search(line)
        # The last `cd` may begin with the clone's own name, or belong to another example.
        for folder in entered, entered.partition("/")[2], "":
            if (path := folder + script.removeprefix("./")) in files:
                yield Command(path, tuple(arguments) if is_whole else (), not is_whole, folder)
                break
