"""The numbers that the SPIR-V and OpenCL.std specifications assign."""

from enum import IntEnum


def _numbered(runs: dict[int, str]) -> dict[str, int]:
    return {name: first + index for first, names in runs.items() for index, name in enumerate(names.split())}


OPCODES = _numbered(
    {
        1: "Undef",
        10: "Extension ExtInstImport ExtInst",
        14: "MemoryModel EntryPoint ExecutionMode Capability",
        19: "TypeVoid TypeBool TypeInt TypeFloat TypeVector",
        28: "TypeArray TypeRuntimeArray TypeStruct TypeOpaque TypePointer TypeFunction",
        41: "ConstantTrue ConstantFalse Constant ConstantComposite ConstantSampler ConstantNull",
        54: "Function FunctionParameter FunctionEnd",
        59: "Variable ImageTexelPointer Load Store",
        67: "PtrAccessChain",
        70: "InBoundsPtrAccessChain Decorate",
        77: "VectorExtractDynamic VectorInsertDynamic VectorShuffle CompositeConstruct CompositeExtract",
        82: "CompositeInsert CopyObject",
        109: "ConvertFToU ConvertFToS ConvertSToF ConvertUToF UConvert SConvert FConvert",
        117: "ConvertPtrToU",
        120: "ConvertUToPtr PtrCastToGeneric GenericCastToPtr GenericCastToPtrExplicit Bitcast",
        126: "SNegate FNegate IAdd FAdd ISub FSub IMul FMul UDiv SDiv FDiv UMod SRem SMod FRem",
        162: "Ordered Unordered LogicalEqual LogicalNotEqual LogicalOr LogicalAnd LogicalNot Select IEqual INotEqual",
        172: "UGreaterThan SGreaterThan UGreaterThanEqual SGreaterThanEqual ULessThan SLessThan ULessThanEqual",
        179: "SLessThanEqual FOrdEqual FUnordEqual FOrdNotEqual FUnordNotEqual FOrdLessThan FUnordLessThan",
        186: "FOrdGreaterThan FUnordGreaterThan FOrdLessThanEqual FUnordLessThanEqual FOrdGreaterThanEqual",
        191: "FUnordGreaterThanEqual",
        194: "ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical BitwiseOr BitwiseXor BitwiseAnd",
        224: "ControlBarrier MemoryBarrier",
        227: "AtomicLoad AtomicStore AtomicExchange AtomicCompareExchange",
        232: "AtomicIIncrement",
        234: "AtomicIAdd AtomicISub AtomicSMin AtomicUMin AtomicSMax AtomicUMax AtomicAnd AtomicOr AtomicXor",
        245: "Phi LoopMerge SelectionMerge Label Branch BranchConditional",
        253: "Return ReturnValue Unreachable",
        339: "GroupNonUniformBallot",
        345: "GroupNonUniformShuffle",
        5056: "ReadClockKHR",
        6035: "AtomicFAddEXT",
    }
)

OPENCL = _numbered(
    {
        0: "acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign cos cosh cospi",
        17: "erfc erf exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod fract frexp hypot ilogb ldexp lgamma",
        36: "lgamma_r log log2 log10 log1p logb mad maxmag minmag modf nan nextafter pow pown powr remainder remquo",
        53: "rint rootn round rsqrt sin sincos sinh sinpi sqrt tan tanh tanpi tgamma trunc",
        81: "native_cos native_divide native_exp native_exp2 native_exp10 native_log native_log2 native_log10",
        89: "native_powr native_recip native_rsqrt native_sin native_sqrt native_tan fclamp",
        141: "s_abs s_abs_diff s_add_sat u_add_sat s_hadd u_hadd s_rhadd u_rhadd s_clamp u_clamp clz ctz s_mad_hi",
        154: "u_mad_sat s_mad_sat s_max u_max s_min u_min s_mul_hi rotate s_sub_sat u_sub_sat u_upsample s_upsample",
        166: "popcount s_mad24 u_mad24 s_mul24 u_mul24",
        201: "u_abs u_abs_diff u_mul_hi u_mad_hi",
    }
)


class Capability(IntEnum):
    ADDRESSES = 4
    KERNEL = 6
    VECTOR16 = 7
    FLOAT16 = 9
    FLOAT64 = 10
    INT64 = 11
    INT64_ATOMICS = 12
    INT16 = 22
    GENERIC_POINTER = 38
    INT8 = 39
    SUBGROUP_DISPATCH = 58
    BALLOT = 64
    SHUFFLE = 65
    SHADER_CLOCK = 5055
    ATOMIC_FLOAT32_ADD = 6033
    ATOMIC_FLOAT64_ADD = 6034


class StorageClass(IntEnum):
    INPUT = 1
    WORKGROUP = 4
    CROSS_WORKGROUP = 5
    FUNCTION = 7
    GENERIC = 8


class Decoration(IntEnum):
    BUILT_IN = 11
    CONSTANT = 22
    SATURATED_CONVERSION = 28
    PARAMETER_ATTRIBUTE = 38
    ALIGNMENT = 44
    NO_SIGNED_WRAP = 4469
    NO_UNSIGNED_WRAP = 4470


class ExecutionMode(IntEnum):
    LOCAL_SIZE = 17
    CONTRACTION_OFF = 31
    SUBGROUP_SIZE = 35


class Scope(IntEnum):
    CROSS_DEVICE = 0
    DEVICE = 1
    WORKGROUP = 2
    SUBGROUP = 3


class Semantics(IntEnum):
    RELAXED = 0
    ACQUIRE = 0x2
    RELEASE = 0x4
    ACQUIRE_RELEASE = 0x8
    SEQUENTIALLY_CONSISTENT = 0x10
    WORKGROUP_MEMORY = 0x100
    CROSS_WORKGROUP_MEMORY = 0x200


PARAMETER_ATTRIBUTES = {"byval": 2, "noalias": 4, "readonly": 6}
BUILT_INS = {"group_count": 24, "group_id": 26, "local_id": 27, "lane": 41}
VOLATILE, ALIGNED = 1, 2
