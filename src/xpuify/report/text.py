"""Words for reports, and the guard that keeps a project's own text from acting on whoever reads them."""

import os


def printable(text: str) -> str:
    """`text` on one line, with control characters, direction marks and undecodable bytes spelled out."""
    return text if text.isprintable() else "".join(map(_spelled, text))


def printable_lines(text: str) -> str:
    return "\n".join(printable(line.expandtabs(4)) for line in text.rstrip().split("\n"))


def _spelled(character: str) -> str:
    if character.isprintable():
        return character
    if character == "\t":
        return " "
    if "\udc80" <= character <= "\udcff":
        return f"\\x{os.fsencode(character).hex()}"
    return ascii(character)[1:-1]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
