"""From instructions to SPIR-V, one for one. The passes have already removed whatever has no counterpart."""

from xpuify.translate import primitives
from xpuify.translate.ir import flow, types
from xpuify.translate.ir.types import BOOL, I32, I64, VOID, Space, Type
from xpuify.translate.ir.values import Constant, Function, Instruction, Storage, Value
from xpuify.translate.refusal import Refusal
from xpuify.translate.spirv import codes, operations
from xpuify.translate.spirv.assembler import STORAGE_CLASSES, Assembler, encode, string
from xpuify.translate.spirv.codes import Capability, Decoration, ExecutionMode, Scope, Semantics, StorageClass

_KERNEL_MODEL = 6
_ALL_MEMORY = Semantics.WORKGROUP_MEMORY | Semantics.CROSS_WORKGROUP_MEMORY


class Emitter(Assembler):
    def __init__(self, kernel: Function, local_size: tuple[int, ...] | None, subgroup_size: int) -> None:
        super().__init__()
        self.ids: dict[Value, int] = {}
        self.built_ins: dict[str, int] = {}
        self.private_variables: list[int] = []
        entry = self.function(kernel)
        self.entry_point = encode("EntryPoint", _KERNEL_MODEL, entry, *string(kernel.name), *self.built_ins.values())
        # Multiplications and additions are fused already where CUDA fuses them, and must not be anywhere else.
        self.entry_point += encode("ExecutionMode", entry, ExecutionMode.CONTRACTION_OFF)
        if local_size:
            self.entry_point += encode("ExecutionMode", entry, ExecutionMode.LOCAL_SIZE, *local_size)
        if subgroup_size:
            self.capabilities.add(Capability.SUBGROUP_DISPATCH)
            self.entry_point += encode("ExecutionMode", entry, ExecutionMode.SUBGROUP_SIZE, subgroup_size)

    def function(self, kernel: Function) -> int:
        parameters = [self.type(each.type) for each in kernel.arguments]
        entry = self.compute("Function", VOID, 0, self.declare("TypeFunction", None, self.type(VOID), *parameters))
        for argument in kernel.arguments:
            parameter = self.compute("FunctionParameter", argument.type, result=self.id(argument))
            for name, *details in map(str.split, argument.attributes):
                if name == "align":
                    self.decorate(parameter, Decoration.ALIGNMENT, int(details[0]))
                elif name in codes.PARAMETER_ATTRIBUTES:
                    self.decorate(parameter, Decoration.PARAMETER_ATTRIBUTE, codes.PARAMETER_ATTRIBUTES[name])
        start = len(self.code) + 2  # Variables go straight after the first label.
        for block in flow.layout(kernel):
            self.statement("Label", self.id(block))
            for instruction in block.instructions:
                self.instruction(instruction)
        self.statement("FunctionEnd")
        self.code[start:start] = self.private_variables
        return entry

    def id(self, value: Value) -> int:
        if value not in self.ids:
            if isinstance(value, Constant):
                self.ids[value] = self.constant(value)
            else:
                self.ids[value] = self.variable(value) if isinstance(value, Storage) else self.new_id()
        return self.ids[value]

    def variable(self, storage: Storage) -> int:
        held, variable, initial = storage.type.element, self.new_id(), []
        if storage.data is not None:
            step = types.size(held.element)
            chunks = (storage.data[at : at + step] for at in range(0, types.size(held), step))
            members = [self.number(int.from_bytes(chunk, "little"), held.element) for chunk in chunks]
            initial = [self.declare("ConstantComposite", self.type(held), *members)]
            self.decorate(variable, Decoration.CONSTANT)
        words = encode("Variable", self.type(storage.type), variable, STORAGE_CLASSES[storage.type.space], *initial)
        (self.private_variables if storage.type.space == Space.PRIVATE else self.declarations).extend(words)
        self.decorate(variable, Decoration.ALIGNMENT, storage.align)
        return variable

    def define(self, it: Instruction, op: str, *operands: int) -> int:
        return self.compute(op, it.type, *operands, result=self.id(it))

    def instruction(self, it: Instruction) -> None:
        if it.op == "call":
            return self.call(it, [self.id(each) for each in it.arguments])
        operands = [self.id(each) for each in it.operands]
        if it.address is not None:
            return self.access(it, it.address, operands)
        match it.op:
            case "br":
                self.statement("Branch" if len(operands) == 1 else "BranchConditional", *operands)
            case "ret" | "unreachable":
                self.statement("Return" if it.op == "ret" else "Unreachable")
            case "fence":
                *scope, order = it.ordering
                reach = operations.SCOPES[scope[0].split('"')[1]] if scope else Scope.CROSS_DEVICE
                self.statement("MemoryBarrier", self.number(reach), self.number(operations.ORDERS[order] | _ALL_MEMORY))
            case "select" if it.type.kind == "vector" and it.operands[0].type == BOOL:
                condition = self.compute(
                    "CompositeConstruct", types.vector(it.type.length, BOOL), *operands[:1] * it.type.length
                )
                self.define(it, "Select", condition, *operands[1:])
            case "extractelement" if isinstance(index := it.operands[1], Constant):
                self.define(it, "CompositeExtract", operands[0], index.signed)
            case "insertelement" if isinstance(index := it.operands[2], Constant):
                self.define(it, "CompositeInsert", operands[1], operands[0], index.signed)
            case _:
                self.annotate(it, self.define(it, operations.opcode(it), *operands))
        return None

    def annotate(self, it: Instruction, result: int) -> None:
        if "saturated" in it.flags:
            self.decorate(result, Decoration.SATURATED_CONVERSION)
        elif it.op in ("add", "sub", "mul", "shl"):
            for flag, decoration in (("nsw", Decoration.NO_SIGNED_WRAP), ("nuw", Decoration.NO_UNSIGNED_WRAP)):
                if flag in it.flags:
                    self.extensions.add("SPV_KHR_no_integer_wrap_decoration")
                    self.decorate(result, decoration)

    def access(self, it: Instruction, address: Value, operands: list[int]) -> None:
        if it.op == "store":
            operands.reverse()
        if it.op == "atomicrmw" or "atomic" in it.flags:
            op = operations.opcode(it)
            operands[1:1] = self.atomic_context(address, it.accessed)
            if op == "AtomicIAdd" and isinstance(step := it.operands[1], Constant) and step.value == 1:
                op, operands = "AtomicIIncrement", operands[:-1]  # A GPU sends it with no data.
            elif op == "AtomicFAddEXT":
                self.extensions.add("SPV_EXT_shader_atomic_float_add")
                wide = it.type.bits == 64
                self.capabilities.add(Capability.ATOMIC_FLOAT64_ADD if wide else Capability.ATOMIC_FLOAT32_ADD)
        else:
            op = it.op.capitalize()
            operands += [codes.ALIGNED | codes.VOLATILE * ("volatile" in it.flags), it.align]
        if it.op == "store":
            self.statement(op, *operands)
        else:
            self.define(it, op, *operands)

    def atomic_context(self, address: Value, type: Type) -> list[int]:
        """The scope and semantics of an atomic. All are relaxed, since orderings have become fences."""
        if type.bits == 64:
            self.capabilities.add(Capability.INT64_ATOMICS)
        scope = Scope.WORKGROUP if address.type.space == Space.SHARED else Scope.DEVICE
        return [self.number(scope), self.number(Semantics.RELAXED)]

    def call(self, it: Instruction, arguments: list[int]) -> None:
        if instruction := primitives.opencl_instruction(it.callee):
            self.define(it, "ExtInst", self.opencl, codes.OPENCL[instruction], *arguments)
            return
        match name := primitives.name(it.callee):
            case "local_id" | "group_id" | "group_count":
                axis = it.arguments[0]
                assert isinstance(axis, Constant)
                axes = self.compute("Load", types.vector(3, I64), self.built_in(name, types.vector(3, I64)))
                self.define(it, "CompositeExtract", axes, axis.signed)
            case "lane":
                self.define(it, "Load", self.built_in(name, I32))
            case "barrier" | "warp_barrier":
                scope = self.number(Scope.WORKGROUP if name == "barrier" else Scope.SUBGROUP)
                memory = Semantics.WORKGROUP_MEMORY if "shared" in it.flags else _ALL_MEMORY
                self.statement("ControlBarrier", scope, scope, self.number(Semantics.ACQUIRE_RELEASE | memory))
            case "shuffle":
                self.capabilities.add(Capability.SHUFFLE)
                self.define(it, "GroupNonUniformShuffle", self.number(Scope.SUBGROUP), *arguments)
            case "ballot":
                self.capabilities.add(Capability.BALLOT)
                lanes = self.compute(
                    "GroupNonUniformBallot", types.vector(4, I32), self.number(Scope.SUBGROUP), *arguments
                )
                self.define(it, "CompositeExtract", lanes, 0)
            case "compare_exchange":
                address, expected, desired = arguments
                scope, semantics = self.atomic_context(it.arguments[0], it.type)
                self.define(it, "AtomicCompareExchange", address, scope, semantics, semantics, desired, expected)
            case "clock":
                self.extensions.add("SPV_KHR_shader_clock")
                self.capabilities.add(Capability.SHADER_CLOCK)
                self.define(it, "ReadClockKHR", self.number(Scope.SUBGROUP))
            case _:
                raise Refusal.untranslated(f"a call to {it.callee}", it)

    def built_in(self, name: str, type: Type) -> int:
        if name not in self.built_ins:
            pointer, self.built_ins[name] = self.pointer(StorageClass.INPUT, type), self.new_id()
            self.declarations += encode("Variable", pointer, self.built_ins[name], StorageClass.INPUT)
            self.decorate(self.built_ins[name], Decoration.BUILT_IN, codes.BUILT_INS[name])
            self.decorate(self.built_ins[name], Decoration.CONSTANT)
        return self.built_ins[name]
