"""Saying that something has no translation, and what to do instead."""

from typing import TYPE_CHECKING, NamedTuple

from xpuify.errors import XpuifyError

if TYPE_CHECKING:
    from xpuify.translate.ir.values import Instruction

MARKER = "__xpuify_refuse"  # Device code calls it with a construct and a route, and is refused if the call survives.


class Refusal(XpuifyError):
    def __init__(self, construct: str, route: str, at: "Instruction | None" = None) -> None:
        super().__init__(f"{construct} cannot be translated for Intel GPUs; {route}")
        self.construct, self.route = construct, route
        self.location = at.location if at else ""
        self.frames: list[tuple[str, int]] = []  # Files and lines, innermost first, if the module has line tables.

    @classmethod
    def untranslated(cls, construct: str, at: "Instruction | None" = None) -> "Refusal":
        return cls(construct, "write this part another way, and please report it to xpuify", at)


class Finding(NamedTuple):
    """A refusal, placed in the user's source."""

    path: str
    line: int
    kernel: str
    construct: str
    route: str

    def __str__(self) -> str:
        reason = Refusal(self.construct, self.route)
        return f"{self.path}:{self.line}: error: {reason} (reached from the kernel {self.kernel})"
