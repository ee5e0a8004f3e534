"""A SPIR-V module under construction: its sections, and the types and constants that they share."""

import array

from xpuify.translate.ir import types
from xpuify.translate.ir.types import BOOL, I32, I64, Space, Type
from xpuify.translate.ir.values import Constant
from xpuify.translate.spirv.codes import OPCODES, Capability, Decoration, StorageClass

STORAGE_CLASSES: dict[int, StorageClass] = {
    Space.GENERIC: StorageClass.GENERIC,
    Space.GLOBAL: StorageClass.CROSS_WORKGROUP,
    Space.SHARED: StorageClass.WORKGROUP,
    Space.PRIVATE: StorageClass.FUNCTION,
}
_NEEDS = {"i8": Capability.INT8, "i16": Capability.INT16, "half": Capability.FLOAT16, "double": Capability.FLOAT64}
_MAGIC, _VERSION = 0x07230203, 0x00010300
_PHYSICAL_64, _OPENCL_MEMORY_MODEL = 2, 2


def encode(op: str, *operands: int) -> list[int]:
    return [(len(operands) + 1) << 16 | OPCODES[op], *operands]


def string(text: str) -> list[int]:
    data = text.encode()
    return array.array("I", data.ljust(types.round_up(len(data) + 1, 4), b"\0")).tolist()


class Assembler:
    def __init__(self) -> None:
        self.capabilities = {Capability.ADDRESSES, Capability.KERNEL, Capability.INT64}
        self.extensions: set[str] = set()
        self.entry_point: list[int] = []
        self.decorations: list[int] = []
        self.declarations: list[int] = []
        self.code: list[int] = []
        self.bound = 1
        self.opencl = self.new_id()
        self._shared: dict[tuple[object, ...], int] = {}
        self._types: dict[str, int] = {}

    def new_id(self) -> int:
        self.bound += 1
        return self.bound - 1

    def assemble(self) -> bytes:
        words = [_MAGIC, _VERSION, 0, self.bound, 0]
        for capability in sorted(self.capabilities):
            words += encode("Capability", capability)
        for extension in sorted(self.extensions):
            words += encode("Extension", *string(extension))
        words += encode("ExtInstImport", self.opencl, *string("OpenCL.std"))
        words += encode("MemoryModel", _PHYSICAL_64, _OPENCL_MEMORY_MODEL)
        return array.array("I", words + self.entry_point + self.decorations + self.declarations + self.code).tobytes()

    def statement(self, op: str, *operands: int) -> None:
        self.code += encode(op, *operands)

    def compute(self, op: str, type: Type, *operands: int, result: int = 0) -> int:
        result = result or self.new_id()
        self.code += encode(op, self.type(type), result, *operands)
        return result

    def decorate(self, target: int, decoration: Decoration, *operands: int) -> None:
        self.decorations += encode("Decorate", target, decoration, *operands)

    def declare(self, op: str, type: int | None, *operands: int) -> int:
        """The one declaration of a type or a constant."""
        key = (op, type, operands)
        if key not in self._shared:
            self._shared[key] = self.new_id()
            self.declarations += encode(op, *([type] if type else []), self._shared[key], *operands)
        return self._shared[key]

    def type(self, type: Type) -> int:
        if type.name not in self._types:
            self._types[type.name] = self._declare_type(type)
        return self._types[type.name]

    def _declare_type(self, type: Type) -> int:
        if type.name in _NEEDS:
            self.capabilities.add(_NEEDS[type.name])
        match type.kind:
            case "int":
                return self.declare("TypeBool", None) if type == BOOL else self.declare("TypeInt", None, type.bits, 0)
            case "float":
                return self.declare("TypeFloat", None, type.bits)
            case "vector":
                if type.length > 4:
                    self.capabilities.add(Capability.VECTOR16)
                return self.declare("TypeVector", None, self.type(type.element), type.length)
            case "array":
                return self.declare("TypeArray", None, self.type(type.element), self.number(type.length, I64))
            case "struct":
                return self.declare("TypeStruct", None, *map(self.type, type.members))
            case "ptr":
                if type.space == Space.GENERIC:
                    self.capabilities.add(Capability.GENERIC_POINTER)
                return self.pointer(STORAGE_CLASSES[type.space], type.element)
        return self.declare("TypeVoid", None)

    def pointer(self, storage: StorageClass, element: Type) -> int:
        return self.declare("TypePointer", None, storage, self.type(element))

    def number(self, value: int, type: Type = I32) -> int:
        if type == BOOL:
            return self.declare("ConstantTrue" if value else "ConstantFalse", self.type(type))
        words = [value & 0xFFFFFFFF, value >> 32] if type.bits == 64 else [value]
        return self.declare("Constant", self.type(type), *words)

    def constant(self, constant: Constant) -> int:
        type, value = constant.type, constant.value
        if value is None:
            return self.declare("Undef", self.type(type))
        if isinstance(value, list):
            members = [self.constant(each) for each in value if isinstance(each, Constant)]
            return self.declare("ConstantComposite", self.type(type), *members)
        if isinstance(value, int) and type.kind in ("int", "float"):
            return self.number(value, type)
        return self.declare("ConstantNull", self.type(type))
