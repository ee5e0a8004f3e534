"""What a reader reports about one file. Every position is a byte offset into `Source.text`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from xpuify.catalog.terms import Handling, Risk, Route
from xpuify.scan.rule import Rule


class Edit(NamedTuple):
    start: int
    end: int
    text: str  # Lines end in "\n"; whoever applies the edit gives them the file's own ending.


@dataclass(frozen=True)
class Hit:
    """A piece of CUDA surface, and the edits that port it."""

    start: int
    end: int
    rule: Rule
    subject: str  # The API, package, variable or flag: reports group by it.
    handling: Handling = Handling.MANUAL
    edits: tuple[Edit, ...] = ()
    note: str = ""  # What is particular to this place, beyond the rule's own `why` and `fix`.
    route: Route | None = None  # In place of the rule's.
    risk: Risk | None = None  # In place of the rule's.


@dataclass(frozen=True)
class Requirement:
    """A declared dependency on a distribution that the catalog lists."""

    start: int
    end: int
    name: str  # The catalog's name for it.
    version: str = ""  # As declared, such as ">=2.5".
    group: str = ""  # The extra or dependency group that asks for it; empty if it is always installed.


@dataclass(frozen=True)
class ProviderUse:
    """A use of NVIDIA's cloud APIs. It is no local CUDA, so it is no finding."""

    start: int
    end: int
    kind: str  # "endpoint", "key", "model" or "client".
    value: str
    edits: tuple[Edit, ...] = ()


@dataclass(frozen=True)
class EntryPoint:
    """A module that is run as a command: one that the project's metadata names, or, if empty, this very file."""

    start: int
    end: int
    module: str


class Guard(StrEnum):
    """Why a statement may never run."""

    NONE = ""
    FUNCTION = "function"
    CONDITION = "condition"
    TRY = "try"
    TYPING = "typing"


@dataclass(frozen=True)
class Import:
    """An import statement."""

    start: int
    end: int
    module: str  # A relative one keeps its leading dots.
    names: tuple[str, ...] = ()  # What `from` takes out of it.
    guard: Guard = Guard.NONE
    switch: str = ""  # The condition or function that guards it.


@dataclass(frozen=True)
class Use:
    """A name of a catalogued package that the code reaches, such as `flash_attn.flash_attn_func`."""

    start: int
    end: int
    package: str
    name: str


@dataclass(frozen=True)
class Extension:
    """The project's own CUDA extension, built by `setup.py` or, if `just_in_time`, at this very statement."""

    start: int
    end: int
    module: str  # Empty if it is computed.
    just_in_time: bool = False
    guard: Guard = Guard.NONE
    switch: str = ""


@dataclass(frozen=True)
class Wrapper:
    """A function or class that calls a CUDA kernel, so that a test around its use is that kernel's guard."""

    start: int
    end: int
    name: str


@dataclass(frozen=True)
class Cell:
    """The source of a notebook's code cell."""

    start: int
    end: int
    number: int


Fact = Cell | Hit | Requirement | ProviderUse | EntryPoint | Import | Use | Extension | Wrapper


def moved(fact: Fact, place: Callable[[int], int], quote: Callable[[str], str] = str) -> Fact:
    """A fact about text that is embedded in a file, as a fact about that file."""
    fact = replace(fact, start=place(fact.start), end=place(fact.end))
    if isinstance(fact, Hit | ProviderUse):
        return replace(fact, edits=tuple(Edit(place(e.start), place(e.end), quote(e.text)) for e in fact.edits))
    return fact


def unedited(fact: Fact) -> Fact:
    """The same fact, for a place where its edits cannot be written safely."""
    if isinstance(fact, Hit) and fact.edits:
        return replace(fact, edits=(), handling=Handling.MANUAL)
    return replace(fact, edits=()) if isinstance(fact, ProviderUse) else fact
