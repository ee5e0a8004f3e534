"""Calls of the C library's mathematics, which compilers emit unasked, become OpenCL's instructions."""

from xpuify.translate import primitives
from xpuify.translate.ir.builder import Builder, rewrite
from xpuify.translate.ir.values import Instruction, Value
from xpuify.translate.lower.kernel import Kernel

_NAMES = """acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 fabs fdim
floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma log log10 log1p log2 logb modf nextafter pow remainder remquo
rint round sin sinh sqrt tan tanh tgamma trunc"""
_SYNONYMS = {"nearbyint": "rint", "scalbn": "ldexp"} | {name: name for name in _NAMES.split()}
C_LIBRARY = {name + suffix: instruction for name, instruction in _SYNONYMS.items() for suffix in ("", "f")}


def run(kernel: Kernel) -> None:
    names = C_LIBRARY.keys() & kernel.module.declarations()

    def use_opencl(builder: Builder, it: Instruction) -> Value | None:
        if it.callee not in names:
            return None
        return primitives.opencl(builder, C_LIBRARY[it.callee], *it.arguments, result=it.type)

    for function in kernel.module.functions_with(*(f"@{name}(" for name in names)):
        rewrite(function, use_opencl)
