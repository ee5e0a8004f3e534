"""Reading line tables."""

import re

from xpuify.translate.ir.module import Module
from xpuify.translate.ir.syntax import unescape


def frames(module: Module, text: str) -> list[tuple[str, int]]:
    """The file and line of the `!dbg` in `text`, then those of each call through which it was inlined."""
    nodes = dict(line.split(" = ", 1) for line in module.preamble if line.startswith("!"))

    def field(node: str, name: str) -> str:
        match = re.search(rf'\b{name}: ("[^"]*"|[!\w]+)', nodes.get(node, ""))
        return match[1].strip('"') if match else ""

    found = []
    node = match[1] if (match := re.search(r"!dbg (!\d+)", text)) else ""
    while node:
        file = field(node, "file") or field(field(node, "scope"), "file")
        if line := int(field(node, "line") or 0):
            found.append((unescape(field(file, "filename")).decode(errors="replace"), line))
        node = field(node, "inlinedAt")
    return found
