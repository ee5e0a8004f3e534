"""The catalog's patterns of names."""

import re
from fnmatch import fnmatchcase
from functools import cache


@cache
def stem(glob: str) -> str:
    """The literal text that everything matching `glob` starts with."""
    return re.split(r"[*?\[]", glob, maxsplit=1)[0]


def matches(name: str, glob: str) -> bool:
    """Most are told apart by their stem. Compiling them all would take longer than a small project's scan."""
    return name == glob or (name.startswith(stem(glob)) and stem(glob) != glob and fnmatchcase(name, glob))
