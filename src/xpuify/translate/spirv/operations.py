"""Which SPIR-V instruction does what an LLVM instruction does."""

from xpuify.translate.ir.types import BOOL, Space
from xpuify.translate.ir.values import Instruction
from xpuify.translate.refusal import Refusal
from xpuify.translate.spirv.codes import Scope, Semantics

_PLAIN = {
    "add": "IAdd",
    "sub": "ISub",
    "mul": "IMul",
    "udiv": "UDiv",
    "sdiv": "SDiv",
    "urem": "UMod",
    "srem": "SRem",
    "shl": "ShiftLeftLogical",
    "lshr": "ShiftRightLogical",
    "ashr": "ShiftRightArithmetic",
    "and": "BitwiseAnd",
    "or": "BitwiseOr",
    "xor": "BitwiseXor",
    "fneg": "FNegate",
    "fadd": "FAdd",
    "fsub": "FSub",
    "fmul": "FMul",
    "fdiv": "FDiv",
    "trunc": "UConvert",
    "zext": "UConvert",
    "sext": "SConvert",
    "fptrunc": "FConvert",
    "fpext": "FConvert",
    "fptoui": "ConvertFToU",
    "fptosi": "ConvertFToS",
    "uitofp": "ConvertUToF",
    "sitofp": "ConvertSToF",
    "ptrtoint": "ConvertPtrToU",
    "inttoptr": "ConvertUToPtr",
    "bitcast": "Bitcast",
    "select": "Select",
    "phi": "Phi",
    "extractelement": "VectorExtractDynamic",
    "insertelement": "VectorInsertDynamic",
    "load": "AtomicLoad",
    "store": "AtomicStore",
}
_LOGICAL = {"and": "LogicalAnd", "or": "LogicalOr", "xor": "LogicalNotEqual"}
_RELATIONS = {
    "eq": "Equal",
    "ne": "NotEqual",
    "lt": "LessThan",
    "le": "LessThanEqual",
    "gt": "GreaterThan",
    "ge": "GreaterThanEqual",
}
ATOMICS = {
    "xchg": "AtomicExchange",
    "add": "AtomicIAdd",
    "sub": "AtomicISub",
    "and": "AtomicAnd",
    "or": "AtomicOr",
    "xor": "AtomicXor",
    "min": "AtomicSMin",
    "max": "AtomicSMax",
    "umin": "AtomicUMin",
    "umax": "AtomicUMax",
    "fadd": "AtomicFAddEXT",
}
SCOPES = {"singlethread": Scope.SUBGROUP, "warp": Scope.SUBGROUP, "block": Scope.WORKGROUP, "device": Scope.DEVICE}
ORDERS = {
    "acquire": Semantics.ACQUIRE,
    "release": Semantics.RELEASE,
    "acq_rel": Semantics.ACQUIRE_RELEASE,
    "seq_cst": Semantics.SEQUENTIALLY_CONSISTENT,
}


def opcode(it: Instruction) -> str:
    detail = it.flags[-1] if it.flags else ""
    match it.op:
        case "icmp":
            return "I" + _RELATIONS[detail] if detail in _RELATIONS else detail[0].upper() + _RELATIONS[detail[1:]]
        case "fcmp" if detail in ("ord", "uno"):
            return "Ordered" if detail == "ord" else "Unordered"
        case "fcmp":
            return ("FOrd" if detail[0] == "o" else "FUnord") + _RELATIONS[detail[1:]]
        case "atomicrmw":
            return ATOMICS[detail]
        case "getelementptr":
            return "InBoundsPtrAccessChain" if "inbounds" in it.flags else "PtrAccessChain"
        case "addrspacecast":
            return "PtrCastToGeneric" if it.type.space == Space.GENERIC else "GenericCastToPtr"
        case op if op in _LOGICAL and it.type.scalar == BOOL:
            return _LOGICAL[op]
        case op if op in _PLAIN:
            return _PLAIN[op]
    raise Refusal.untranslated(f"LLVM's {it.op} instruction", it)
