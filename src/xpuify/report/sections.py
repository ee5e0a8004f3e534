"""The body of a report, in the order and under the labels of Intel's migration report."""

from collections import Counter
from dataclasses import dataclass

from xpuify.assess.layout import is_aside
from xpuify.assess.model import Assessment, Blocker, Evidence, Provider, Step
from xpuify.catalog.terms import Handling
from xpuify.report import evidence, terms
from xpuify.report.conclusions import work
from xpuify.report.grouping import Part, grouped, part, provider_changes, skill
from xpuify.report.outline import Item, Line, Section, code, faint, item, joined, line, listed, place, sentence, strong
from xpuify.report.text import counted
from xpuify.scan.findings import Finding


@dataclass(frozen=True)
class Room:
    """How much of a long list is shown. The rest is counted."""

    files: int
    examples: int


_SUBJECTS_SHOWN = 3
_USES_SHOWN = 4
_EXAMPLES_WITHOUT_WORK = 2


def sections(assessment: Assessment, room: Room) -> list[Section]:
    parts = grouped(assessment.findings, part)
    providers = [_provider_change(group, room) for group in provider_changes(assessment.providers)]
    return [
        Section(Part.PORTABLE, _by_file(parts.get(Part.PORTABLE, []), room)),
        Section(Part.REVIEW, _by_rule(parts.get(Part.REVIEW, []), room)),
        Section(Part.NON_NAMESPACE, _by_rule(parts.get(Part.NON_NAMESPACE, []), room)),
        Section(Part.BLOCKED, _blocked(assessment.blockers, parts.get(Part.BLOCKED, []), room)),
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


def _blocked(blockers: list[Blocker], findings: list[Finding], room: Room) -> list[Item]:
    """Each use of a blocker is counted under it, and what one build deals with is summed up, so the rest stands out."""
    by_subject = grouped(findings, lambda finding: finding.subject)
    items = [_blocker(blocker, by_subject.get(blocker.name, []), room) for blocker in blockers]
    names = {blocker.name for blocker in blockers}
    rest = [finding for finding in findings if finding.subject not in names]
    compiled = [finding for finding in rest if finding.handling is Handling.BUILD]
    items += _by_rule([finding for finding in rest if finding.handling is not Handling.BUILD], room)
    return [*items, _compiled(compiled)] if compiled else items


def _by_rule(findings: list[Finding], room: Room) -> list[Item]:
    """What needs a person comes first, then what is most common."""
    groups = grouped(findings, _rule_name).values()
    ordered = sorted(groups, key=lambda found: -sum(each.handling is Handling.MANUAL for each in found))
    return [_rule(found, room) for found in ordered]


def _rule_name(finding: Finding) -> str:
    return finding.rule.name


def _rule(findings: list[Finding], room: Room) -> Item:
    rule = findings[0].rule
    by_hand = [finding for finding in findings if finding.handling is Handling.MANUAL]
    examples = _examples(by_hand, room.examples) or _examples(findings, _EXAMPLES_WITHOUT_WORK)
    details = [item(rule.why), item("Fix: ", rule.fix)]
    for note, alike in grouped(examples, lambda finding: finding.note).items():
        details += [*map(_quotation, alike[:-1]), _quotation(alike[-1], note)]
    details += _more(len(findings) - len(examples))
    next_skill = "" if part(findings[0]) is Part.BLOCKED else _next_skill(findings)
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
    """As telling as possible: the project's main code before its tests, and one of each subject before a second."""
    repeats: Counter[tuple[bool, str]] = Counter()
    ranks = {}
    for index, finding in enumerate({(each.path, each.line): each for each in findings}.values()):
        aside = is_aside(finding.path)
        repeats[aside, finding.subject] += 1
        ranks[aside, repeats[aside, finding.subject], index] = finding
    return sorted((ranks[rank] for rank in sorted(ranks)[:limit]), key=lambda finding: (finding.path, finding.line))


def _quotation(finding: Finding, note: str = "") -> Item:
    quoted = line(_place(finding), " ", code(finding.snippet or finding.subject))
    return Item(quoted, [item(faint(note))] if note else [], quotation=True)


def _work(findings: list[Finding]) -> Line:
    count = Counter(finding.handling for finding in findings)
    return joined(line(f"{number:,} ", work(handling)) for handling, number in count.most_common())


def _next_skill(findings: list[Finding]) -> Line:
    return faint(f"Next skill: {', '.join(grouped(findings, skill))}")


def _blocker(blocker: Blocker, findings: list[Finding], room: Room) -> Item:
    version = line(" ", code(blocker.version)) if blocker.version else ""
    files = counted(len({finding.path for finding in findings}), "file")
    extent = f" ({counted(len(findings), 'finding')} in {files})" if findings else ""
    by_hand = ", by hand" if blocker.handling is Handling.MANUAL else ""
    fields = {
        "Required" if blocker.required else "Optional": line(sentence(blocker.reason)),
        "To avoid it": line(blocker.switch),
        "Reached by": joined(map(place, blocker.chain), " → ") or place(blocker.path, blocker.line),
        "Uses": line(listed([code(name) for name in blocker.uses], _USES_SHOWN), extent) if blocker.uses else [],
        "Route": line(f"{blocker.route}{by_hand}. ", blocker.advice),
    }
    details = [item(f"{label}: ", text) for label, text in fields.items() if text]
    details += [_evidence(blocker.evidence, room)] if blocker.evidence else []
    where = line(", at ", place(blocker.path, blocker.line)) if blocker.path else ""
    return item(strong(blocker.name), version, blocker.operation and f": {blocker.operation}", where, details=details)


def _evidence(recorded: Evidence, room: Room) -> Item:
    calls = [
        item(code(evidence.signature(call)), " at ", place(call.site), " ", faint(f"({evidence.extent(call)})"))
        for call in recorded.calls
    ]
    return item(evidence.heading(recorded), ":" if calls else ".", details=_first(calls, room.examples))


def _provider_change(providers: list[Provider], room: Room) -> Item:
    details = [
        item(
            code(each.value),
            " at ",
            place(each.path, each.line),
            f" and {each.count - 1:,} more" if each.count > 1 else "",
        )
        for each in providers
    ]
    kind, change = providers[0].kind, providers[0].change
    return item(strong(f"Change the {kind} to:"), " ", change, details=_first(details, room.examples))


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
