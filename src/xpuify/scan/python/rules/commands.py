"""Environment variables, shell commands and cloud addresses, as Python strings."""

import re
from collections.abc import Iterator
from dataclasses import replace

from xpuify.catalog.terms import Handling
from xpuify.scan import providers
from xpuify.scan.facts import Fact, Hit, moved, unedited
from xpuify.scan.launch import shell, variables
from xpuify.scan.python.site import Site, inserting, on_string
from xpuify.scan.python.syntax import SEQUENCES, content, field, literal, text
from xpuify.scan.source import Source

_VARIABLE = re.compile(r"[A-Z][A-Z0-9_]+")
_LIST_PUNCTUATION = bytes.maketrans(b"[](),'\"\r\n", b" " * 9)


@on_string(*shell.FRAGMENT_WORDS, "cuda", "nccl", "cublas", "cudnn", "nvidia_", "nvte_", "vllm_")
def check_command(site: Site) -> Iterator[Fact]:
    if site.in_message:
        return
    source = site.module.source
    start, end = content(site.node)
    if _VARIABLE.fullmatch(site.name):
        if hit := variables.hit(site.name, start, end):
            yield _variable(site, hit)
        return
    if site.parent.type == "comparison_operator":
        return  # Text that is looked for is not run.
    command = source.text[start:end]
    if site.parent.type in SEQUENCES and " " not in site.name and site.parent.named_child_count < 200:
        # An argument list reads as a command once its punctuation is blanked, and keeps its offsets.
        if site.parent in site.module.claimed:
            return
        site.module.claimed.add(site.parent)
        start, command = site.parent.start_byte, source.text[site.parent.start_byte : site.parent.end_byte]
        is_run = re.match(r"(subprocess|os)\.", text(site.module.enclosing(site.node, "call")))
        if b"#" in command or not (is_run or re.search(rb"""["']-""", command)):
            return
        command = command.translate(_LIST_PUNCTUATION)
    elif re.fullmatch(r"[\w-]+", site.name) and (site.name[0] == "-" or site.parent.type != "argument_list"):
        return  # Such a word is a key, or the name of one of the program's own options.
    for fact in shell.read_fragment(Source(source.path, command, source.context)):
        yield unedited(moved(fact, lambda offset: start + offset))


def _variable(site: Site, hit: Hit) -> Hit:
    target = site.at(site.parent)
    is_set = site.parent.type == "subscript" and target.is_assigned and target.parent.type == "assignment"
    value = field(target.parent, "right")
    if hit.edits and is_set and "VISIBLE" in site.name and literal(value) in ("", " ", "-1"):
        note = "Intel's driver may crash on a value that names no device; choose the CPU in the code instead."
        return replace(hit, handling=Handling.MANUAL, edits=(), note=note)
    if not (site.spelling.neutral and hit.edits):
        return hit
    if not is_set:
        return replace(hit, handling=Handling.MANUAL, edits=())
    # Renaming the variable would take it from NVIDIA's users, so neutral code sets both.
    twin = text(site.parent).replace(site.name, hit.edits[0].text)
    if twin in text(site.statement):
        return replace(hit, handling=Handling.NONE, edits=(), note="Its XPU counterpart is set too.")
    return replace(hit, edits=(inserting(value.start_byte, f"{twin} = "),))


@on_string(*providers.WORDS)
def check_provider(site: Site) -> Iterator[Fact]:
    if not site.in_message:
        yield from providers.in_text(site.module.source, *content(site.node))
