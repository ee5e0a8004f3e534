"""LLVM's types, laid out as on NVPTX."""

from enum import IntEnum
from functools import cache
from typing import NamedTuple


class Space(IntEnum):
    """NVPTX's address spaces."""

    GENERIC = 0
    GLOBAL = 1
    SHARED = 3
    CONSTANT = 4
    PRIVATE = 5


class Type(NamedTuple):
    kind: str  # void, int, float, ptr, vector, array, struct, label or metadata
    name: str  # As LLVM writes it.
    bits: int = 0
    length: int = 0
    members: tuple["Type", ...] = ()
    space: int = Space.GENERIC
    packed: bool = False

    def __str__(self) -> str:
        return self.name

    @property
    def element(self) -> "Type":
        return self.members[0]

    @property
    def scalar(self) -> "Type":
        return self.element if self.kind == "vector" else self

    def member(self, index: int) -> "Type":
        return self.members[index if self.kind == "struct" else 0]


@cache
def integer(bits: int) -> Type:
    return Type("int", f"i{bits}", bits)


@cache
def pointer(space: int = Space.GENERIC) -> Type:
    return Type("ptr", f"ptr addrspace({space:d})" if space else "ptr", 64, space=space)


@cache
def pointer_to(element: Type, space: int) -> Type:
    """A pointer as SPIR-V has them, which knows what it points at."""
    return Type("ptr", f"{element} addrspace({space:d})*", 64, members=(element,), space=space)


def vector(length: int, element: Type) -> Type:
    return Type("vector", f"<{length} x {element}>", length * element.bits, length, (element,))


def array(length: int, element: Type) -> Type:
    return Type("array", f"[{length} x {element}]", 0, length, (element,))


def struct(*members: Type, packed: bool = False) -> Type:
    name = "{ " + ", ".join(map(str, members)) + " }"
    return Type("struct", f"<{name}>" if packed else name, 0, len(members), members, packed=packed)


VOID, LABEL, METADATA = (Type(name, name) for name in ("void", "label", "metadata"))
BOOL, I8, I16, I32, I64, I128 = map(integer, (1, 8, 16, 32, 64, 128))
HALF, FLOAT, DOUBLE = Type("float", "half", 16), Type("float", "float", 32), Type("float", "double", 64)
PTR = pointer()


@cache
def alignment(type: Type) -> int:
    if type.kind in ("array", "struct"):
        return 1 if type.packed else max(map(alignment, type.members), default=1)
    return 1 << ((type.bits + 7) // 8 - 1).bit_length()


@cache
def size(type: Type) -> int:
    if type.kind == "array":
        return type.length * size(type.element)
    if type.kind == "struct" and type.members:
        return round_up(offset(type, type.length - 1) + size(type.members[-1]), alignment(type))
    return alignment(type) if type.bits else 0


def offset(type: Type, index: int) -> int:
    """Where a member of a struct, array or vector starts."""
    return _offsets(type)[index] if type.kind == "struct" else index * size(type.element)


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


@cache
def _offsets(type: Type) -> list[int]:
    offsets, end = [], 0
    for member in type.members:
        offsets.append(end if type.packed else round_up(end, alignment(member)))
        end = offsets[-1] + size(member)
    return offsets
