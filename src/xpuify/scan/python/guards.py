"""Code that must stay as it is: a CUDA branch that has an XPU sibling, and the guard of what only CUDA can run."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from xpuify.catalog.terms import Handling, Risk
from xpuify.scan.facts import Guard, Hit
from xpuify.scan.python.module import Module
from xpuify.scan.python.syntax import SCOPES, SEQUENCES, children, field, following, holds, last_name, text
from xpuify.scan.source import Style

Span = tuple[int, int]

_XPU = re.compile(r"(?<![a-z])xpu(?![a-z])|xccl", re.IGNORECASE)
_CUDA = re.compile(r"cuda|nccl", re.IGNORECASE)
_TESTS = ("device-availability", "is-cuda", "device-test")
_PLACEMENTS = ("device-string", "cuda-method", "tensor-type")
_KERNELS = ("cuda-package", "compiled-module", "cuda-extension")
_HARMLESS = ("variable-", "indirect-", "autocast-", "own-cuda", "conditional-", "cuda-toolkit", *_TESTS)
_KERNEL_CALL = re.compile(rb"(?<![.\w])(?!(?:is|has|to|use|on|move|get|set)_)(?:\w+cuda|cuda\w)\w*(?:\.\w+)*\(", re.I)

_GUARD = "It guards code that only CUDA can run, so it stays."
_MIXED = "It guards both the move to the GPU and code that only CUDA can run: separate the two."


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
        if _has_xpu_sibling(module, node)
        else hit
        for hit, node in zip(settled, nodes, strict=True)
    ]


def _kept(hit: Hit, handling: Handling, note: str, risk: Risk | None = None) -> Hit:
    return replace(hit, handling=handling, edits=(), note=note, risk=risk or hit.risk)


def _has_xpu_sibling(module: Module, node: Node) -> bool:
    if listing := module.literal_type(node):
        return bool(_XPU.search(text(listing)))
    for outer in [node, *module.ancestors(node)]:
        is_or = outer.type == "boolean_operator" and text(field(outer, "operator")) == "or"
        if is_or or outer.type in ("conditional_expression", "dictionary", "union_pattern", *SEQUENCES):
            alternatives = children(outer)[:16]
            if any(_XPU.search(text(each)) for each in alternatives if not holds(each, node)):
                return True
        elif outer.type == "match_statement":
            if any(_XPU.search(text(case).partition(":\n")[0]) for case in children(field(outer, "body"))):
                return True
        elif outer.type == "if_statement" and _is_cuda_branch(outer, node):
            return True
        elif outer.type == "expression_statement":
            twin = text(outer).replace("cuda", "xpu")
            if twin != text(outer) and twin in map(text, _neighbours(outer)):
                return True
        elif outer.type == "function_definition":
            break
    return False


def _is_cuda_branch(choice: Node, node: Node) -> bool:
    """Whether `node` is in CUDA's part of an `if`, or of a run of them, that has a part for XPU."""
    branches = [choice, *choice.children_by_field_name("alternative")]
    conditions = [text(each.child_by_field_name("condition")) for each in branches]
    own = next(
        condition for each, condition in reversed([*zip(branches, conditions, strict=True)]) if holds(each, node)
    )
    if _XPU.search(own):
        return False
    if not _CUDA.search(own):
        return not own and any(map(_XPU.search, conditions)) and not any(map(_CUDA.search, conditions))
    nearby = (each for each in _neighbours(choice) if each.type == "if_statement")
    others = [*conditions, *(text(field(each, "condition")) for each in nearby)]
    return any(_XPU.search(each) and not _CUDA.search(each) and "ACCELERATOR" not in each for each in others)


def _neighbours(statement: Node) -> Iterator[Node]:
    for direction in ("prev_named_sibling", "next_named_sibling"):
        near: Node | None = statement
        for _ in range(6):
            if (near := getattr(near, direction)) is None:
                break
            yield near


def _keep_guards(module: Module, hits: list[Hit], nodes: list[Node]) -> list[Hit]:
    # `xpuify run` answers for torch's own calls, for substituted packages and for extensions that were built.
    is_redirected = module.source.context.style == Style.REDIRECT
    supplied = (Handling.RUN, Handling.BUILD) if is_redirected else ()
    pairs = zip(hits, nodes, strict=True)
    uses = [node for hit, node in pairs if hit.rule.name in _KERNELS and hit.handling not in supplied]
    kernels = _kernel_offsets(module, uses)
    stuck = [hit for hit in hits if hit.handling in (Handling.MANUAL, Handling.RUN) and not is_redirected]
    cuda_only = sorted([*kernels, *(hit.start for hit in stuck if not hit.rule.name.startswith(_HARMLESS))])
    starts = [hit.start for hit in hits]
    settled = list(hits)
    for index, (hit, node) in enumerate(zip(hits, nodes, strict=True)):
        if hit.rule.name not in _TESTS or hit.handling != Handling.PORT:
            continue
        for guarded, branch in _guarded(module, node):
            # An assertion holds up nothing but a kernel: any other call would fail there in its own words.
            if _any_within(cuda_only if branch else kernels, guarded):
                inside = range(bisect_left(starts, branch[0]), bisect_left(starts, branch[1])) if branch else ()
                is_mixed = any(hits[each].rule.name in _PLACEMENTS for each in inside)
                handling, note = (Handling.MANUAL, _MIXED) if is_mixed else (Handling.NONE, _GUARD)
                settled[index] = _kept(hit, handling, note)
                for each in (each for each in inside if hits[each].handling == Handling.PORT):
                    settled[each] = _kept(hits[each], handling, "It is in a branch that stays CUDA's own.")
    return settled


def _guarded(module: Module, test: Node, through_variable: bool = True) -> Iterator[tuple[Span, Span | None]]:
    """Each span whose running the test decides, with the part of it that runs only if the test is true."""
    for outer in module.ancestors(test):
        if outer.type in ("if_statement", "elif_clause"):
            block = field(outer, "consequence")
            negated = bool(re.search(r"\bnot\b|!=|== 0|< ", text(field(outer, "condition"))))
            leaves = [each.type for each in children(block)[-1:]]
            if not negated:
                yield block.byte_range, block.byte_range
            elif leaves == ["raise_statement"]:
                yield _rest(outer), None
            else:
                yield (block.end_byte, _rest(outer)[1] if leaves == ["return_statement"] else outer.end_byte), (0, 0)
        elif outer.type == "conditional_expression":
            yield outer.byte_range, children(outer)[0].byte_range
        elif outer.type == "boolean_operator" and text(field(outer, "operator")) == "and":
            yield outer.byte_range, outer.byte_range
        elif outer.type == "decorated_definition":
            yield outer.byte_range, (0, 0)
        elif outer.type == "assert_statement":
            yield _rest(outer), None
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
