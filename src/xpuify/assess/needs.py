"""Whether one place that asks for a component makes the project need it, and what avoids it if not."""

from dataclasses import dataclass
from enum import IntEnum, auto

from xpuify.assess.graph import Graph
from xpuify.assess.layout import is_aside
from xpuify.scan.facts import Extension, Guard
from xpuify.scan.findings import Finding, Placed


class Distance(IntEnum):
    """How far a component is from being needed."""

    REQUIRED = auto()
    ONE_ENTRY_POINT = auto()
    GUARDED = auto()
    UNREACHED = auto()


@dataclass(frozen=True)
class Need:
    """One place where a component is asked for."""

    path: str
    line: int
    distance: Distance
    reason: str
    switch: str = ""
    chain: tuple[str, ...] = ()

    @property
    def required(self) -> bool:
        return self.distance == Distance.REQUIRED


def need_at(graph: Graph, at: Finding | Placed[Extension], guard: Guard, switch: str, name: str) -> Need:
    trail = graph.trail(at.path)
    steps = [
        *((step.path, step.line, step.fact.guard, step.fact.switch) for step in trail or ()),
        (at.path, at.line, guard, switch),
    ]
    chain = (*(f"{path}:{line}" for path, line, _, _ in steps), name)
    if trail is None and guard == Guard.NONE:
        where = "tests, examples or tools" if is_aside(at.path) else "files that no entry point imports"
        return Need(
            at.path, at.line, Distance.UNREACHED, f"Only {where} reach it.", f"Do not import `{at.path}`.", chain
        )
    for path, line, step_guard, step_switch in reversed(steps):
        if step_guard != Guard.NONE:
            reason, avoid = _GUARDS[step_guard]
            return Need(
                at.path, at.line, Distance.GUARDED, reason.format(f"`{path}:{line}`"), avoid.format(step_switch), chain
            )
    if not graph.is_unavoidable(at.path):
        reason = f"`{steps[0][0]}` needs it, but most of the project does not."
        return Need(at.path, at.line, Distance.ONE_ENTRY_POINT, reason, f"Do not use `{steps[0][0]}`.", chain)
    return Need(
        at.path, at.line, Distance.REQUIRED, f"`{steps[0][0]}` cannot be imported or run without it.", chain=chain
    )


_GUARDS = {
    Guard.TRY: ("Its absence is caught, at {}.", "Leave it uninstalled."),
    Guard.CONDITION: ("It is behind a condition, at {}.", "Keep `{}` false."),
    Guard.FUNCTION: ("It is imported on demand, at {}.", "Do not call `{}`."),
    Guard.TYPING: ("Only a type checker imports it, at {}.", ""),
}


def strongest(needs: list[Need]) -> Need:
    return min(needs, key=lambda need: (need.distance, is_aside(need.path)))
