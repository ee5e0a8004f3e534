"""What `setup.py` declares: requirements and commands."""

import re
from collections.abc import Iterator

from xpuify.scan import dependencies
from xpuify.scan.facts import EntryPoint, Fact, Guard, unedited
from xpuify.scan.python.roles import value_of
from xpuify.scan.python.site import Site
from xpuify.scan.python.syntax import SEQUENCES, content, field, last_name, literal, text

_COMMAND = re.compile(r"[\w.-]+ *= *([\w.]+):[\w.]+")
_REQUIREMENTS = re.compile(r"(?i)requir|reqs|dep|extra")


def check_string(site: Site) -> Iterator[Fact]:
    start, end = content(site.node)
    for command in _COMMAND.finditer(site.name):
        yield EntryPoint(start, end, command[1])
    if site.in_message or "\n" in site.name:
        return
    labels = _labels(site)
    appended = site.parent.type == "argument_list" and last_name(site.grandparent) == "append"
    if (site.parent.type in SEQUENCES or appended) and any(map(_REQUIREMENTS.search, labels)):
        guard, switch = site.module.guard(site.node)
        extra = any("extra" in label.lower() for label in labels) or re.search(r"(?i)test|dev|doc|opt", labels[0])
        group = labels[0] if extra else switch if guard == Guard.CONDITION else ""
        yield from map(unedited, dependencies.requirement(site.module.source, start, end, group))


def _labels(site: Site) -> list[str]:
    """The keys, keywords and variables that the string's list is filed under, innermost first."""
    labels = []
    for outer in site.module.ancestors(value_of(site.module, site.node)):
        if outer.type == "pair":
            labels.append(literal(field(outer, "key")) or "")
        elif outer.type == "keyword_argument":
            labels.append(text(field(outer, "name")))
        elif outer.type.endswith("assignment"):
            labels += [last_name(field(outer, "left")), text(field(outer, "left"))]
        elif outer.type == "call" and last_name(outer) in ("append", "extend"):
            labels.append(text(field(field(outer, "function"), "object")))
    return labels
