"""What can be decided only once a whole file has been read."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, wraps

from xpuify.catalog.terms import Handling
from xpuify.scan.facts import Fact, Hit, ProviderUse, unedited
from xpuify.scan.launch import relevance, variables
from xpuify.scan.source import Source

Reader = Callable[[Source], Iterable[Fact]]

MENTIONS_XPU = re.compile(r"(?<![a-z])xpu(?![a-z])|xccl|ZE_AFFINITY_MASK|gpu\.intel\.com|/dev/dri|sycl", re.I)


def has_xpu_branch(fact: Fact) -> Fact:
    if isinstance(fact, Hit) and fact.note == variables.IN_MESSAGE:
        return replace(fact, edits=())
    if isinstance(fact, Hit):
        return replace(fact, handling=Handling.NONE, edits=(), note="The file already provides for XPU beside this.")
    return fact


def reader(find: Reader) -> Callable[[Source], list[Fact]]:
    """Make a reader that skips files with nothing relevant, and reports each place once."""

    @wraps(find)
    def read(source: Source) -> list[Fact]:
        if not relevance.is_relevant(source.text):
            return []
        first_at: dict[tuple[int, int, object], Fact] = {}
        for fact in find(source):
            first_at.setdefault((fact.start, fact.end, fact.rule.name if isinstance(fact, Hit) else type(fact)), fact)
        facts = sorted(first_at.values(), key=lambda fact: fact.start)
        return _without_clashes(_rename_consistently(source, facts))

    return read


def _without_clashes(facts: list[Fact]) -> list[Fact]:
    """Where two readings of the same words would both edit them, neither is to be trusted."""
    edits = sorted(
        (edit, index) for index, fact in enumerate(facts) if isinstance(fact, Hit | ProviderUse) for edit in fact.edits
    )
    clashing: set[int] = set()
    reach, owner = 0, 0
    for edit, index in edits:
        if edit.start < reach:
            clashing |= {owner, index}
        reach, owner = max((reach, owner), (edit.end, index))
    return [unedited(fact) if index in clashing else fact for index, fact in enumerate(facts)]


def _rename_consistently(source: Source, facts: list[Fact]) -> list[Fact]:
    """A variable keeps its name if the file sets the new one too. Otherwise its uses in messages follow it."""

    @cache
    def is_set(name: str) -> bool:
        return bool(re.search(rb"(?m)^[^#\n]*\b" + name.encode(), source.text))

    # Where one assignment must keep the old name, whatever reads the variable must keep it too.
    renames = [fact for fact in facts if isinstance(fact, Hit) and fact.rule is variables.RENAMED]
    kept = {hit.subject for hit in renames if hit.handling is Handling.MANUAL}
    kept = {name for name in kept if re.search(rb"[$%]\{?" + name.encode(), source.text)}
    settled: list[Fact] = []
    leader: dict[str, int] = {}
    followers: list[Hit] = []
    for fact in facts:
        if isinstance(fact, Hit) and fact.note == variables.IN_MESSAGE:
            followers.append(fact)
        elif not (isinstance(fact, Hit) and fact.rule is variables.RENAMED and fact.edits):
            settled.append(fact)
        elif fact.subject in kept:
            settled.append(unedited(fact))
        elif is_set(fact.edits[0].text):
            settled.append(has_xpu_branch(fact))
        else:
            leader.setdefault(fact.subject, len(settled))
            settled.append(fact)
    for name, index in leader.items():
        hit = settled[index]
        assert isinstance(hit, Hit)
        followed = (edit for each in followers if each.subject == name for edit in each.edits)
        settled[index] = replace(hit, edits=(*hit.edits, *followed))
    return settled
