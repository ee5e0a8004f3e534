"""A rule is one kind of CUDA surface. It is declared beside the code that finds it and rewrites it."""

from dataclasses import dataclass

from xpuify.catalog.terms import Area, Risk, Route


@dataclass(frozen=True, kw_only=True)
class Rule:
    name: str  # Users write it in settings and comments, so it never changes.
    title: str
    area: Area
    risk: Risk
    tier: int
    rung: int
    route: Route
    why: str  # What happens on an Intel GPU. This and `fix` may hold `code` in backticks.
    fix: str  # What to write instead, by hand.
    example: str  # A file that this rule finds something in.
    example_path: str = "example.py"

    def __post_init__(self) -> None:
        DECLARED[self.name] = self


DECLARED: dict[str, Rule] = {}
