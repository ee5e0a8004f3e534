"""The route selector: a tree of questions, which `xpuify explain` and the HTML report both walk."""

from dataclasses import dataclass
from functools import cache

from xpuify.catalog import load
from xpuify.catalog.terms import Route

START = "start"


@dataclass(frozen=True)
class Question:
    text: str
    answers: dict[str, str]  # Each answer, and the name of the question or outcome that it leads to.


@dataclass(frozen=True)
class Outcome:
    route: Route
    title: str
    advice: str
    command: str = ""
    skill: str = ""  # The matching skill of intel/gpu-ai-skills.


@cache
def selector() -> dict[str, Question | Outcome]:
    table = load("selector")
    questions = {name: Question(**fields) for name, fields in table["question"].items()}
    outcomes = {name: Outcome(Route(fields.pop("route")), **fields) for name, fields in table["outcome"].items()}
    return {**questions, **outcomes}
