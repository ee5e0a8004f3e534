"""Which memory each pointer is in. CUDA's are generic, and SPIR-V's are slow and less capable if they are."""

from xpuify.translate import primitives
from xpuify.translate.ir import flow
from xpuify.translate.ir.types import Space
from xpuify.translate.ir.values import Argument, Constant, Function, Instruction, Value

_DERIVED = {"getelementptr", "phi", "select", "freeze", "addrspacecast", "bitcast"}


class Spaces:
    def __init__(self, function: Function) -> None:
        blocks = flow.reverse_postorder(function.blocks[0])
        self._pointers = [each for block in blocks for each in block.instructions if each.type.kind == "ptr"]
        self._infer(unknown=Space.GLOBAL)
        # A pointer read from memory or made from a number is global, unless the kernel gave another kind away.
        if any(self[each] != Space.GLOBAL for it in function.instructions() for each in _given_away(it)):
            self._infer(unknown=Space.GENERIC)

    def __getitem__(self, pointer: Value) -> Space:
        space = self._known(pointer)
        return Space.GLOBAL if space is None else space

    def _known(self, pointer: Value) -> Space | None:
        if isinstance(pointer, Constant) and pointer.value is None:
            return None
        if isinstance(pointer, Instruction):
            return self._spaces.get(pointer)
        if isinstance(pointer, Argument) and any(word.startswith("byval") for word in pointer.attributes):
            return Space.PRIVATE
        return _declared(pointer) or Space.GLOBAL

    def _infer(self, unknown: Space) -> None:
        self._spaces: dict[Value, Space | None] = {}
        changed = True
        while changed:
            changed = False
            for it in self._pointers:
                space = self._transfer(it, unknown)
                changed |= space != self._spaces.get(it)
                self._spaces[it] = space

    def _transfer(self, it: Instruction, unknown: Space) -> Space | None:
        if it.op == "alloca":
            return Space.PRIVATE
        if _declared(it) or it.op not in _DERIVED:
            return _declared(it) or unknown
        found = {self._known(each) for each in it.operands if each.type.kind == "ptr"} | {self._spaces.get(it)}
        found.discard(None)
        return Space.GENERIC if len(found) > 1 else next(iter(found), None)


def is_opaque(it: Instruction) -> bool:
    """Whether this makes a pointer of which nothing is known."""
    return it.type.kind == "ptr" and it.op not in _DERIVED and it.op != "alloca"


def _declared(pointer: Value) -> Space:
    return Space.GLOBAL if pointer.type.space == Space.CONSTANT else Space(pointer.type.space)


def _given_away(it: Instruction) -> list[Value]:
    if it.op in ("store", "ptrtoint", "insertvalue", "insertelement", "atomicrmw", "cmpxchg"):
        values = it.operands[:1] if it.op == "store" else it.operands[it.address is not None :]
    else:
        values = it.arguments[1:] if primitives.name(it.callee) == "compare_exchange" else []
    return [each for each in values if each.type.kind == "ptr" and not _declared(each)]
