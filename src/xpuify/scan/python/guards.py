"""Code that must stay as it is: a CUDA branch that has an XPU sibling, and the guard of what only CUDA can run."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto

from tree_sitter import Node

from xpuify.catalog.terms import Handling, Risk
from xpuify.scan.facts import Hit
from xpuify.scan.python.module import Module
from xpuify.scan.python.siblings import has_xpu_sibling
from xpuify.scan.python.syntax import SCOPES, children, field, last_name, text
from xpuify.scan.source import Style

Span = tuple[int, int]

TESTS = ("device-availability", "is-cuda", "device-test")
_PLACEMENTS = ("device-string", "cuda-method", "tensor-type")
_WANTED_ON_XPU = ("cuda-seed", "cuda-stream", "cuda-memory")
_HARMLESS = ("variable-", "indirect-", "autocast-", "own-cuda", "conditional-", "cuda-toolkit", *TESTS)
_FOREIGN_DEVICE = re.compile(rb"""(?:(?<=accelerator=)["']gpu["']|(?<!Activity)\.(?:CUDA|GPU)) if """)

_GUARD = "It guards code that only CUDA can run, so it stays."
_MIXED = "It guards both what XPU needs and code that only CUDA can run: separate the two."


class _Guarding(Enum):
    BRANCH = auto()  # The span runs only if the test is true.
    REMAINDER = auto()  # The span is what is left when the other case has been dealt with.
    REFUSAL = auto()  # The span is refused or skipped if the test is false.


def settle(module: Module, hits: list[Hit], kernels: list[int]) -> list[Hit]:
    nodes = [module.root.named_descendant_for_byte_range(hit.start, hit.end) or module.root for hit in hits]
    settled = _keep_guards(module, hits, nodes, kernels) if any(hit.rule.name in TESTS for hit in hits) else hits
    # A capability test is rewritten whole, so the calls inside it are then CUDA's own, or gone.
    for test in (hit for hit in hits if hit.rule.name == "compute-capability" and hit.edits):
        settled = [
            _kept(hit, Handling.NONE, "It is part of a test that is rewritten.")
            if test.start <= hit.start < test.end and hit.rule != test.rule
            else hit
            for hit in settled
        ]
    if not module.mentions_xpu:
        return settled
    return [
        _kept(hit, Handling.NONE, "XPU has a branch of its own here.", Risk.SAFE)
        if has_xpu_sibling(module, node)
        else hit
        for hit, node in zip(settled, nodes, strict=True)
    ]


def _kept(hit: Hit, handling: Handling, note: str, risk: Risk | None = None) -> Hit:
    return replace(hit, handling=handling, edits=(), note=note, risk=risk or hit.risk)


def _keep_guards(module: Module, hits: list[Hit], nodes: list[Node], kernels: list[int]) -> list[Hit]:
    is_redirected = module.source.context.style == Style.REDIRECT  # `xpuify run` answers for torch's own calls.
    unported = [hit for hit in hits if hit.handling in (Handling.MANUAL, Handling.RUN) and not is_redirected]
    unported = [hit for hit in unported if not hit.rule.name.startswith(_HARMLESS)]
    calls = [hit.start for hit in unported]
    foreign = [match.start() for match in _FOREIGN_DEVICE.finditer(module.source.text) if not is_redirected]
    immovable = sorted([*kernels, *foreign, *(hit.start for hit in unported if hit.rule.name in _PLACEMENTS)])
    placements = sorted([*foreign, *(hit.start for hit in hits if hit.rule.name in _PLACEMENTS)])
    wanted = [hit.start for hit in hits if hit.rule.name in _WANTED_ON_XPU or hit.subject.endswith("synchronize")]
    starts = [hit.start for hit in hits]

    settled = list(hits)
    for index, (hit, node) in enumerate(zip(hits, nodes, strict=True)):
        if hit.rule.name not in TESTS or hit.handling != Handling.PORT:
            continue
        for span, kind in _guarded(module, node):
            # Keeping a guard around the move to the GPU keeps the work on the CPU, so a lone call does not justify it.
            moves = kind != _Guarding.REFUSAL and _any_within(placements, span)
            holds_call = kind != _Guarding.REFUSAL and not moves and _any_within(calls, span)
            if holds_call or _any_within(kernels if kind == _Guarding.REFUSAL else immovable, span):
                is_mixed = moves or (holds_call and _any_within(wanted, span))
                handling = Handling.MANUAL if is_mixed else Handling.NONE
                settled[index] = _kept(hit, handling, _MIXED if is_mixed else _GUARD)
                inside = range(*(bisect_left(starts, end) for end in span)) if kind == _Guarding.BRANCH else ()
                for each in (each for each in inside if settled[each].handling == Handling.PORT):
                    settled[each] = _kept(hits[each], handling, "It is in a branch that stays CUDA's own.")
    return settled


def _guarded(module: Module, test: Node, through_variable: bool = True) -> Iterator[tuple[Span, _Guarding]]:
    """Each span whose running the test decides."""
    for outer in module.ancestors(test):
        if outer.type in ("if_statement", "elif_clause"):
            block = field(outer, "consequence")
            last = children(block)[-1].type if children(block) else ""
            if not re.search(r"\bnot\b|!=|== 0|< ", text(field(outer, "condition"))):
                yield block.byte_range, _Guarding.BRANCH
            elif last == "raise_statement":
                yield _rest(module, outer), _Guarding.REFUSAL
            else:
                end = _rest(module, outer)[1] if last == "return_statement" else outer.end_byte
                yield (block.end_byte, end), _Guarding.REMAINDER
        elif outer.type == "conditional_expression":
            yield children(outer)[0].byte_range, _Guarding.BRANCH
        elif outer.type == "boolean_operator" and text(field(outer, "operator")) == "and":
            yield outer.byte_range, _Guarding.BRANCH
        elif outer.type == "decorated_definition":
            yield outer.byte_range, _Guarding.REFUSAL
        elif outer.type == "assert_statement":
            yield _rest(module, outer), _Guarding.REFUSAL
        elif outer.type == "return_statement" and through_variable:
            predicate = module.enclosing(outer, *SCOPES) or outer
            for use in module.occurrences(text(predicate.child_by_field_name("name")) or "lambda"):
                if module.ancestors(use)[0] != predicate:
                    yield from _guarded(module, use, through_variable=False)
        elif outer.type == "assignment" and through_variable:
            scope = module.enclosing(outer, *SCOPES) if field(outer, "left").type == "identifier" else None
            uses = module.occurrences_in(scope or module.root, last_name(field(outer, "left")))
            for use in (each for each in uses if each.start_byte > outer.end_byte):
                if field(around := module.ancestors(use)[0], "left") == use and "cuda" in text(around):
                    break  # From here on, the variable holds another test.
                yield from _guarded(module, use, through_variable=False)
        if outer.type.endswith(("_statement", "elif_clause", "block")):
            return


def _rest(module: Module, statement: Node) -> Span:
    """The rest of a block, up to its next definition."""
    return statement.end_byte, module.remembered(_ends_of_runs, module.ancestors(statement)[0])[statement]


def _ends_of_runs(module: Module, block: Node) -> dict[Node, int]:
    ends, end = {}, 0
    for statement in reversed(children(block)):
        ends[statement] = end = end or statement.end_byte
        end = 0 if statement.type.endswith("definition") else end
    return ends


def _any_within(offsets: list[int], span: Span) -> bool:
    return bisect_left(offsets, span[0]) < bisect_left(offsets, span[1])
