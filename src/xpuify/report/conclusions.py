"""The first screen of a report, which is as short for 5,000 findings as for five."""

import re
from collections import Counter

from xpuify.assess.model import Assessment, Blocker
from xpuify.catalog.terms import Handling, Route
from xpuify.report import terms
from xpuify.report.outline import Item, Line, code, joined, labelled, line, listed, place, sentence
from xpuify.report.text import counted

_NAMES_SHOWN = 6
_RULES_SHOWN = 3

_COMMAND = re.compile(r"(?:^|&& |\$\()(xpuify \w+)")


def repo_class(assessment: Assessment) -> str:
    kind = f"mixed, mostly {assessment.repo_class}" if assessment.mixed else assessment.repo_class
    return f"Repo class: {kind} ({terms.REPO_CLASSES[assessment.repo_class]})"


def conclusions(assessment: Assessment) -> list[Item]:
    revision = line(" at ", code(assessment.revision)) if assessment.revision else ""
    commands = dict.fromkeys(name for step in assessment.next_steps for name in _COMMAND.findall(step.command))
    fields = {
        "Assessed": line(place(assessment.path), revision),
        "Decided by": line(sentence(assessment.decided_by)),
        "Found": line(extent(assessment)),
        "Work": _work(assessment),
        "Most work by hand": _most_by_hand(assessment),
        "Required blockers": _blockers([each for each in assessment.blockers if each.required]),
        "Optional blockers": _blockers([each for each in assessment.blockers if not each.required]),
        "Provider swap": _providers(assessment),
        "Commands, in order": joined(map(code, commands)),
    }
    return labelled(fields)


def extent(assessment: Assessment) -> str:
    read = counted(assessment.files_read, "file")
    touched = len({finding.path for finding in assessment.findings})
    found = (
        f"{counted(len(assessment.findings), 'finding')} in {touched:,} of {read}" if touched else f"no CUDA in {read}"
    )
    return f"{found}; {len(assessment.skipped):,} skipped." if assessment.skipped else f"{found}."


def work(handling: Handling) -> Line:
    """Who deals with something, to follow a count or a route."""
    words = terms.HANDLINGS[handling]
    if handling is Handling.NONE:
        return line(f"with {words}")
    return line(words) if handling is Handling.MANUAL else line("by ", code(words))


def _work(assessment: Assessment) -> Line:
    count = Counter(finding.handling for finding in assessment.findings)
    return joined(line(f"{count[each]:,} ", work(each)) for each in Handling if count[each])


def _most_by_hand(assessment: Assessment) -> Line:
    blockers = {each.name: "" if each.required else ", optional" for each in assessment.blockers}
    count = Counter(
        finding.subject if finding.subject in blockers else finding.rule.name
        for finding in assessment.findings
        if finding.handling is Handling.MANUAL
    )
    return joined(line(code(name), f" ({n:,}{blockers.get(name, '')})") for name, n in count.most_common(_RULES_SHOWN))


def _blockers(blockers: list[Blocker]) -> Line:
    names = [
        line(code(each.name), " (no route)" if each.route is Route.BOUNDARY else f" ({each.route})")
        for each in sorted(blockers, key=lambda each: each.route is not Route.BOUNDARY)
    ]
    return listed(names, _NAMES_SHOWN)


def _providers(assessment: Assessment) -> Line:
    uses = sum(provider.count for provider in assessment.providers)
    return line(f"{counted(uses, 'use')} of NVIDIA's cloud APIs.") if uses else []
