"""Code that must stay as it is: a CUDA branch that has an XPU sibling, and the guard of what only CUDA can run."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto

from tree_sitter import Node

from xpuify.catalog.terms import Handling, Risk
from xpuify.scan.facts import Guard, Hit
from xpuify.scan.python.module import Module
from xpuify.scan.python.siblings import has_xpu_sibling
from xpuify.scan.python.syntax import SCOPES, children, field, following, holds, last_name, text
from xpuify.scan.source import Style

Span = tuple[int, int]

_TESTS = ("device-availability", "is-cuda", "device-test")
_PLACEMENTS = ("device-string", "cuda-method", "tensor-type")
_KERNELS = ("cuda-package", "compiled-module", "cuda-extension")
_HARMLESS = ("variable-", "indirect-", "autocast-", "own-cuda", "conditional-", "cuda-toolkit", *_TESTS)
_KERNEL_CALL = re.compile(rb"(?<![.\w])(?!(?:is|has|to|use|on|move|get|set)_)(?:\w+cuda|cuda\w)\w*(?:\.\w+)*\(", re.I)

_GUARD = "It guards code that only CUDA can run, so it stays."
_MIXED = "It guards both the move to the GPU and code that only CUDA can run: separate the two."


class _Guarding(Enum):
    BRANCH = auto()  # The span runs only if the test is true.
    REMAINDER = auto()  # The span is what is left when the other case has been dealt with.
    REFUSAL = auto()  # The program stops before the span if the test is false.


def settle(module: Module, hits: list[Hit]) -> list[Hit]:
    nodes = [module.root.named_descendant_for_byte_range(hit.start, hit.end) or module.root for hit in hits]
    settled = _keep_guards(module, hits, nodes) if any(hit.rule.name in _TESTS for hit in hits) else hits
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


def _keep_guards(module: Module, hits: list[Hit], nodes: list[Node]) -> list[Hit]:
    # `xpuify run` answers for torch's own calls, for substituted packages and for extensions that were built.
    is_redirected = module.source.context.style == Style.REDIRECT
    supplied = (Handling.RUN, Handling.BUILD) if is_redirected else ()
    pairs = zip(hits, nodes, strict=True)
    kernels = _kernel_offsets(
        module, [node for hit, node in pairs if hit.rule.name in _KERNELS and hit.handling not in supplied]
    )
    unported = [hit for hit in hits if hit.handling in (Handling.MANUAL, Handling.RUN) and not is_redirected]
    unported = [hit for hit in unported if not hit.rule.name.startswith(_HARMLESS)]
    calls = [hit.start for hit in unported]
    immovable = sorted([*kernels, *(hit.start for hit in unported if hit.rule.name in _PLACEMENTS)])
    placements = [hit.start for hit in hits if hit.rule.name in _PLACEMENTS]
    starts = [hit.start for hit in hits]

    settled = list(hits)
    for index, (hit, node) in enumerate(zip(hits, nodes, strict=True)):
        if hit.rule.name not in _TESTS or hit.handling != Handling.PORT:
            continue
        for span, kind in _guarded(module, node):
            # Keeping a guard around the move to the GPU keeps the work on the CPU, so a lone call does not justify it.
            moves = kind != _Guarding.REFUSAL and _any_within(placements, span)
            holds_call = kind != _Guarding.REFUSAL and not moves and _any_within(calls, span)
            if holds_call or _any_within(kernels if kind == _Guarding.REFUSAL else immovable, span):
                handling = Handling.MANUAL if moves else Handling.NONE
                settled[index] = _kept(hit, handling, _MIXED if moves else _GUARD)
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
                yield _rest(outer), _Guarding.REFUSAL
            else:
                end = _rest(outer)[1] if last == "return_statement" else outer.end_byte
                yield (block.end_byte, end), _Guarding.REMAINDER
        elif outer.type == "conditional_expression":
            yield children(outer)[0].byte_range, _Guarding.BRANCH
        elif outer.type == "boolean_operator" and text(field(outer, "operator")) == "and":
            yield outer.byte_range, _Guarding.BRANCH
        elif outer.type == "decorated_definition":
            yield outer.byte_range, _Guarding.REMAINDER
        elif outer.type == "assert_statement":
            yield _rest(outer), _Guarding.REFUSAL
        elif outer.type == "assignment" and through_variable:
            scope = module.enclosing(outer, *SCOPES) if field(outer, "left").type == "identifier" else None
            for use in module.occurrences(last_name(field(outer, "left"))):
                if use.start_byte > outer.end_byte and holds(scope or module.root, use):
                    yield from _guarded(module, use, through_variable=False)
        if outer.type.endswith(("_statement", "elif_clause", "block")):
            return


def _rest(statement: Node) -> Span:
    """The rest of a block, up to its next definition."""
    end = statement.end_byte
    for later in following(statement):
        if later.type.endswith("definition"):
            break
        end = later.end_byte
    return statement.end_byte, end


def _kernel_offsets(module: Module, uses: list[Node]) -> list[int]:
    """Where CUDA-only code is reached: at once, through this file's own definitions, or by a telling name."""
    offsets, seen = set(), set()
    while uses:
        use = uses.pop()
        offsets.add(use.start_byte)
        top = module.ancestors(use)[-2:][0]
        if top.type == "expression_statement":
            name = text(top.children[0].child_by_field_name("left"))
        else:
            always = module.guard(use)[0] == Guard.FUNCTION
            name = text(field(top, "definition").child_by_field_name("name")) if always else ""
        if name.isidentifier() and name not in seen:
            seen.add(name)
            uses += module.occurrences(name)
    if module.source.context.has_kernels and module.source.context.style != Style.REDIRECT:
        offsets |= {call.start() for call in _KERNEL_CALL.finditer(module.source.text)}
    return sorted(offsets)


def _any_within(offsets: list[int], span: Span) -> bool:
    return bisect_left(offsets, span[0]) < bisect_left(offsets, span[1])
