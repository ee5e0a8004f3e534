"""Device variables as bytes. The runtime owns their storage, since kernels that are lowered apart must share it."""

from dataclasses import dataclass, field

from xpuify.translate.image import Image
from xpuify.translate.ir import types
from xpuify.translate.ir.module import Module
from xpuify.translate.ir.parser import Variable
from xpuify.translate.ir.syntax import plain
from xpuify.translate.ir.types import Space
from xpuify.translate.ir.values import Constant, Instruction, Symbol, Value
from xpuify.translate.refusal import Refusal

MANAGED_SECTION = "xpuify.managed"
_LARGEST_EMBEDDED = 4096


@dataclass
class Contents:
    data: bytes = b""  # The zeroes at the end are left out.
    addresses: list[tuple[int, str, int]] = field(default_factory=list)  # Offset, variable, addend.


def describe(module: Module, image: Image) -> None:
    """List in an image's manifest the variables that the runtime must make."""
    variables = [each for each in module.variables() if each.initial is not None and each.space != Space.SHARED]
    held = {each.name: contents(each) for each in variables}
    targets = {name for each in held.values() for _, name, _ in each.addresses}
    for variable in variables:
        name = variable.name
        if is_embedded(variable) and "private" in variable.words and name not in targets:
            continue
        kind = "constant" if variable.space == Space.CONSTANT else "device"
        kind = "managed" if variable.section == MANAGED_SECTION else kind
        image.add("variable", plain(name), types.size(variable.type), variable.align, kind)
        if held[name].data:
            image.add("data", plain(name), blob=held[name].data)
    for name, each in held.items():
        for offset, target, addend in each.addresses:
            image.add("address", plain(name), offset, plain(target), addend)


def is_fixed(variable: Variable) -> bool:
    return variable.constant and "externally_initialized" not in variable.words


def is_embedded(variable: Variable) -> bool:
    """Whether each kernel has a copy of its own, which saves it an argument."""
    return is_fixed(variable) and types.size(variable.type) <= _LARGEST_EMBEDDED and not contents(variable).addresses


def contents(variable: Variable) -> Contents:
    data, addresses = bytearray(), []

    def write(value: Value, at: int) -> None:
        if isinstance(value, Constant) and isinstance(value.value, list):
            for index, member in enumerate(value.value):
                write(member, at + types.offset(value.type, index))
        elif isinstance(value, Constant) and isinstance(value.value, bytes):
            data.extend(bytes(at - len(data)) + value.value)
        else:
            name, amount = _evaluate(value)
            if name:
                addresses.append((at, name, amount))
            elif amount:
                data.extend(bytes(at - len(data)) + amount.to_bytes(types.size(value.type), "little"))

    assert variable.initial is not None
    write(variable.initial, 0)
    return Contents(bytes(data), addresses)


def distances(step: Instruction) -> tuple[int, list[tuple[Value, int]]]:
    """How far a getelementptr moves, in bytes: a constant, and each variable index with its stride."""
    constant, terms, type = 0, [], types.array(0, step.subject)
    for index in step.operands[1:]:
        if isinstance(index, Constant):
            constant += types.offset(type, index.signed)
        else:
            terms.append((index, types.size(type.element)))
        type = type.member(index.signed if isinstance(index, Constant) else 0)
    return constant, terms


def _evaluate(value: Value) -> tuple[str, int]:
    """A scalar constant, as the address of a variable (if any) plus a number."""
    match value:
        case Constant(value=int() | None as amount):
            return "", amount or 0
        case Symbol():
            return value.name, 0
        case Instruction(op="addrspacecast" | "bitcast" | "inttoptr" | "ptrtoint"):
            return _evaluate(value.operands[0])
        case Instruction(op="getelementptr"):
            name, amount = _evaluate(value.operands[0])
            return name, amount + distances(value)[0]
    raise Refusal.untranslated("arithmetic on addresses in the initialiser of a device variable")
