"""The body of a report, in the order and under the labels of Intel's migration report."""

from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest

from xpuify.assess.model import Assessment, Blocker, Provider, Step
from xpuify.catalog.terms import Handling
from xpuify.report import terms
from xpuify.report.conclusions import work
from xpuify.report.grouping import Part, grouped, part, skill
from xpuify.report.outline import Item, Line, Section, code, faint, item, joined, line, listed, place, sentence, strong
from xpuify.report.text import counted
from xpuify.scan.findings import Finding


@dataclass(frozen=True)
class Room:
    """How much of a long list is shown. The rest is counted."""

    files: int
    examples: int


_SUBJECTS_SHOWN = 3
_USES_SHOWN = 6
_EXAMPLES_WITHOUT_WORK = 2


def sections(assessment: Assessment, room: Room) -> list[Section]:
    parts = grouped(assessment.findings, part)
    blockers = [_blocker(blocker) for blocker in assessment.blockers]
    providers = _first([_provider(provider) for provider in assessment.providers], room.files)
    by_rule = {each: _by_rule(parts.get(each, []), each, room) for each in Part if each is not Part.PORTABLE}
    return [
        Section(Part.PORTABLE, _by_file(parts.get(Part.PORTABLE, []), room)),
        Section(Part.REVIEW, by_rule[Part.REVIEW]),
        Section(Part.NON_NAMESPACE, by_rule[Part.NON_NAMESPACE]),
        Section(Part.BLOCKED, blockers + by_rule[Part.BLOCKED]),
        *([Section("Provider swap", providers)] if providers else []),
        Section("Not assessed", _not_assessed(assessment, room)),
        Section("Next steps", [_step(step) for step in assessment.next_steps], numbered=True),
    ]


def _by_file(findings: list[Finding], room: Room) -> list[Item]:
    files = list(grouped(findings, lambda finding: finding.path).items())
    items = [_file(place(path), found) for path, found in files[: room.files]]
    if rest := files[room.files :]:
        items.append(_file(line(counted(len(rest), "more file")), [each for _, found in rest for each in found]))
    return items


def _file(name: Line, findings: list[Finding]) -> Item:
    return item(name, ": ", _work(findings), " (", _subjects(findings), "). ", _next_skill(findings))


def _by_rule(findings: list[Finding], section: Part, room: Room) -> list[Item]:
    """What needs a person comes first, then what is most common. What a compiler deals with is only summed up."""
    compiled = [finding for finding in findings if finding.handling is Handling.BUILD]
    groups = grouped((each for each in findings if each.handling is not Handling.BUILD), _rule_name).values()
    ordered = sorted(groups, key=lambda found: -sum(each.handling is Handling.MANUAL for each in found))
    return [*(_rule(found, section, room) for found in ordered), *([_compiled(compiled)] if compiled else [])]


def _rule_name(finding: Finding) -> str:
    return finding.rule.name


def _rule(findings: list[Finding], section: Part, room: Room) -> Item:
    rule = findings[0].rule
    by_hand = any(finding.handling is Handling.MANUAL for finding in findings)
    examples = _examples(findings, room.examples if by_hand else _EXAMPLES_WITHOUT_WORK)
    details = [item(rule.why), item("Fix: ", rule.fix), *map(_example, examples), *_more(len(findings) - len(examples))]
    next_skill = "" if section is Part.BLOCKED else _next_skill(findings)
    return item(strong(rule.title), " (", code(rule.name), ")", _extent(findings), next_skill, details=details)


def _compiled(findings: list[Finding]) -> Item:
    details = [
        item(found[0].rule.title, f": {len(found):,} (", _subjects(found), "), first at ", _place(found[0]))
        for found in grouped(findings, _rule_name).values()
    ]
    return item(strong("CUDA source and its build"), _extent(findings), details=details)


def _extent(findings: list[Finding]) -> Line:
    files = counted(len({finding.path for finding in findings}), "file")
    routes = joined(grouped(findings, lambda finding: finding.route.value))
    return line(f", in {files}: ", _work(findings), ". Route: ", routes, ". ")


def _subjects(findings: list[Finding]) -> Line:
    return listed([code(subject) for subject in grouped(findings, lambda finding: finding.subject)], _SUBJECTS_SHOWN)


def _place(finding: Finding) -> Line:
    return line(place(finding.path, finding.line), "" if finding.cell is None else f" (cell {finding.cell})")


def _examples(findings: list[Finding], limit: int) -> list[Finding]:
    """As varied as possible: one for each subject, before a second for any."""
    by_hand_first = sorted(findings, key=lambda finding: finding.handling is not Handling.MANUAL)
    rounds = zip_longest(*grouped(by_hand_first, lambda finding: finding.subject).values())
    varied = []
    for each_round in rounds:
        varied += [finding for finding in each_round if finding]
        if len(varied) >= limit:
            break
    return sorted(varied[:limit], key=lambda finding: (finding.path, finding.line))


def _example(finding: Finding) -> Item:
    note = [item(faint(finding.note))] if finding.note else []
    return Item(line(_place(finding), " ", code(finding.snippet or finding.subject)), note, quotation=True)


def _work(findings: list[Finding]) -> Line:
    count = Counter(finding.handling for finding in findings)
    return joined(line(f"{number:,} ", work(handling)) for handling, number in count.most_common())


def _next_skill(findings: list[Finding]) -> Line:
    return faint(f"Next skill: {', '.join(grouped(findings, skill))}")


def _blocker(blocker: Blocker) -> Item:
    version = line(" ", code(blocker.version)) if blocker.version else ""
    fields = {
        "Required" if blocker.required else "Optional": line(sentence(blocker.reason)),
        "Avoided by": line(blocker.switch),
        "Reached by": joined(map(place, blocker.chain), " → ") or place(blocker.path, blocker.line),
        "Uses": listed([code(name) for name in blocker.uses], _USES_SHOWN),
        "Route": line(f"{blocker.route}, ", work(blocker.handling), ". ", blocker.advice),
    }
    details = [item(f"{label}: ", text) for label, text in fields.items() if text]
    operation = f": {blocker.operation}" if blocker.operation else ""
    where = line(" (", place(blocker.path, blocker.line), ")") if blocker.path else ""
    return item(strong(blocker.name), version, operation, where, details=details)


def _provider(provider: Provider) -> Item:
    others = f" and {counted(provider.count - 1, 'other place')}" if provider.count > 1 else ""
    where = line(place(provider.path, provider.line), others)
    return item(f"{provider.kind.capitalize()} ", code(provider.value), " (", where, "): ", provider.change)


def _not_assessed(assessment: Assessment, room: Room) -> list[Item]:
    skipped = [item(place(each.path), ": ", each.reason) for each in assessment.skipped]
    unread = [item(f"Skipped ({len(skipped):,}):", details=_first(skipped, room.files))] if skipped else []
    shortened = len(assessment.findings) > _EXAMPLES_WITHOUT_WORK
    rest = [item("Long lists are cut short here: `--format html` and `--format json` hold every finding.")]
    return [item(terms.NOT_ASSESSED), *unread, *(rest if shortened else [])]


def _step(step: Step) -> Item:
    intel = faint(f" Intel's skill: {step.skill}") if step.skill else ""
    return item(sentence(step.purpose), intel, details=[item(code(step.command))] if step.command else [])


def _first(items: list[Item], limit: int) -> list[Item]:
    return [*items[:limit], *_more(len(items) - limit)]


def _more(count: int) -> list[Item]:
    return [item(faint(f"and {count:,} more"))] if count > 0 else []
