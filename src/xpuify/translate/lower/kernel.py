"""A kernel on its way to SPIR-V, and what is known of its launch."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from xpuify.errors import InputError
from xpuify.translate import primitives
from xpuify.translate.ir.module import Module
from xpuify.translate.ir.types import I32
from xpuify.translate.ir.values import Argument, Function, Instruction

ENTRY = "__xpuify_entry"


@dataclass
class Facts:
    """What the runtime promises, and checks before each launch."""

    block: tuple[int, ...] | None = None
    grid: tuple[int, ...] | None = None
    values: dict[tuple[int, int], int] = field(default_factory=dict)  # By parameter and offset.
    aligned: bool = False
    distinct: bool = False
    stack: int = 4096  # Bytes for each thread's recursion. CUDA's default is 1024.

    @classmethod
    def parse(cls, words: Iterable[str]) -> "Facts":
        facts = cls()
        for word in words:
            name, _, listed = word.partition("=")
            match name, listed.split(","):
                case "block" | "grid", shape:
                    setattr(facts, name, tuple(map(int, shape)))
                case "value", [parameter, offset, data]:
                    facts.values[int(parameter), int(offset)] = int.from_bytes(bytes.fromhex(data), "little")
                case "stack", [size]:
                    facts.stack = int(size)
                case "aligned" | "distinct", _:
                    setattr(facts, name, True)
        return facts


@dataclass
class Choices:
    """Among builds that all compute the same. `xpuify tune` makes them."""

    width: int = 0  # Of a sub-group, where the kernel leaves that free.
    registers: str = ""  # small or large.
    unroll: str = ""  # A count for innermost loops, or auto, which only drops the source's hints.
    specialise: str = ""  # With no, the runtime never does.
    metered: bool = False  # Count the work, as metering.py says.

    @classmethod
    def parse(cls, words: Iterable[str]) -> "Choices":
        choices = cls()
        for word in words:
            match word.split("="):
                case ["width", "4" | "8" | "16" | "32" | "64" as width]:
                    choices.width = int(width)
                case ["registers", "small" | "large" as mode]:
                    choices.registers = mode
                case ["unroll", "auto" | "1" | "2" | "4" | "8" | "16" as count]:
                    choices.unroll = count
                case ["specialise", "yes" | "no" as answer]:
                    choices.specialise = answer
                case ["metered"]:
                    choices.metered = True
                case [name, *_] if name not in ("block", "grid", "stack", "value", "aligned", "distinct"):
                    raise InputError(
                        f"{word!r} names no variant of a kernel; XPUIFY_VARIANT takes words such as "
                        "width=16, registers=large, unroll=4 and specialise=no"
                    )
        return choices


@dataclass(frozen=True)
class Source:
    """Where the runtime finds one argument of the entry point."""

    kind: str
    details: tuple[object, ...] = ()
    restrict: bool = False


@dataclass
class Kernel:
    module: Module
    name: str
    facts: Facts = field(default_factory=Facts)
    choices: Choices = field(default_factory=Choices)
    parameter_sizes: list[int] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    max_threads: int = 1024
    flat: bool = False

    @property
    def entry(self) -> Function:
        return self.module.function(ENTRY)

    def add_argument(self, argument: Argument, source: Source) -> Argument:
        self.entry.arguments.append(argument)
        self.sources.append(source)
        return argument

    def size_argument(self, source: Source) -> Argument:
        """The one argument that gives a size of the launch."""
        if source in self.sources:
            return self.entry.arguments[self.sources.index(source)]
        return self.add_argument(Argument(I32), source)

    def calls(self, *names: str) -> list[Instruction]:
        """The entry point's calls of some primitives."""
        return [each for each in self.entry.instructions() if primitives.name(each.callee) in names]
