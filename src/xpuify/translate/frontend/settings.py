"""How a CUDA file is to be compiled, and the clang command that does so."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from xpuify.translate import toolchain
from xpuify.translate.frontend import precompiled

Side = Literal["device", "host"]
CUDA_VERSION = (12, 8, 93)

# Objects are linked with g++'s, and clang 18 began to mangle some templates' names in another way.
_ABI = ["--target=x86_64-linux-gnu", "-fclang-abi-compat=17"]
# g++, which nvcc hands host code to, does not exploit these kinds of undefined behaviour as clang does.
AS_GCC = [*_ABI, "-ffp-contract=off", "-fwrapv", "-fno-strict-aliasing", "-fno-strict-return"]
# g++ links, and has neither clang's OpenMP library nor a way to read its bitcode.
LEFT_OUT = ("-fopenmp", "-flto")

_CUDA = "-x cuda -nogpuinc -nogpulib --cuda-path=/nonexistent --cuda-feature=+ptx87"
_CUDA += " --no-offload-new-driver -Qunused-arguments -Xclang -target-sdk-version=12.8"
# nvcc accepts these, so programs are full of them.
_TOLERATED = """c++11-narrowing register reserved-user-defined-literal unknown-warning-option unknown-cuda-version
unknown-attributes ignored-attributes writable-strings vla-cxx-extension unused-result unused-value pass-failed
deprecated-declarations format-security cuda-compat missing-template-arg-list-after-template-kw return-mismatch
nan-infinity-disabled invalid-specialization implicit-const-int-float-conversion"""
# clang's OpenMP needs a library that g++ does not bring, so its directives run serially, with a warning.
_HOST = ["--cuda-host-only", *AS_GCC, "-Wsource-uses-openmp"]
# Programs pun types freely, and nvcc lets them. Optimising waits until a kernel is launched.
_DEVICE = (
    "--cuda-device-only -O2 -Xclang -disable-llvm-passes -fno-strict-aliasing -fno-math-errno -fno-stack-protector"
)


@dataclass
class Settings:
    preprocessor: list[str] = field(default_factory=list)  # -I, -isystem, -D, -U and -include, each as one word.
    host: list[str] = field(default_factory=list)  # For the host's compiler.
    warnings: list[str] = field(default_factory=list)
    standard: str = "c++17"
    architecture: int = 80
    fast_math: bool = False
    precise_division: bool = True
    precise_square_root: bool = True
    contract: bool = True
    relocatable: bool = False
    ahead_of_time: bool = False
    allow_refused: bool = False  # Build all the same, and let a refused kernel fail when it is launched.
    precompiled: list[str] = field(default_factory=list)  # Headers to include first, and to parse once for all files.
    mended: dict[str, Path] = field(default_factory=dict)  # What to read in the place of a file; see repairs.py.

    def command(self, side: Side, precompile: bool = True) -> list[str]:
        """clang's command line for one of the two passes, short of its input and output."""
        shared = [*toolchain.clang(), *self._language(side)]
        first = ["cuda_runtime.h", *self.precompiled]
        headers = (precompile and self._parsed(shared, first)) or [f"-include{each}" for each in first]
        includes = [*system_includes(), *openmp_headers()]
        for path, copy in self.mended.items():
            shared += ["-Xclang", "-remap-file", "-Xclang", f"{path};{copy}"]
        return [*shared, *headers, "-D__NVCC__", *self.preprocessor, *includes, *tolerated(), *self.warnings]

    def _parsed(self, clang: list[str], headers: list[str]) -> list[str]:
        if self.precompiled:
            return precompiled.library_flags(clang, [*self.preprocessor, *system_includes()], headers)
        seen = filter(_configures_system_headers, self.preprocessor)
        return precompiled.flags(clang, [*seen, *system_includes()], headers)

    def _language(self, side: Side) -> list[str]:
        major, minor, build = CUDA_VERSION
        macros = ["__CUDACC__", "__XPUIFY__", f"__CUDA_ARCH_LIST__={self.architecture}0"]
        macros += [f"__CUDACC_VER_MAJOR__={major}", f"__CUDACC_VER_MINOR__={minor}", f"__CUDACC_VER_BUILD__={build}"]
        macros += ["__CUDACC_EXTENDED_LAMBDA__", "__CUDACC_RELAXED_CONSTEXPR__"]
        macros += ["__XPUIFY_FAST_MATH__"] * self.fast_math + ["__CUDACC_RDC__"] * self.relocatable
        flags = [
            *_CUDA.split(),
            f"--cuda-gpu-arch=sm_{self.architecture}",
            f"-std={self.standard.replace('c', 'gnu', 1)}",
        ]
        flags += [f"-D{macro}" for macro in macros] + ["-fgpu-rdc"] * self.relocatable
        if side == "host":
            return [*flags, *_HOST, *(each for each in self.host if not each.startswith(LEFT_OUT))]
        flags += [each for each in self.host if each.startswith(("-fno-rtti", "-funsigned-char", "-fsigned-char"))]
        flags += ["-freciprocal-math"] * (not self.precise_division) + ["-fapprox-func"] * (
            not self.precise_square_root
        )
        return [*flags, *_ABI, *_DEVICE.split(), f"-ffp-contract={'fast' if self.contract else 'off'}"]


def system_includes() -> list[str]:
    return [f"-isystem{folder}" for folder in (toolchain.INCLUDE, toolchain.cccl_headers(), toolchain.clang_headers())]


def openmp_headers() -> list[str]:
    return [f"-idirafter{each.parent}" for each in Path("/usr/lib/gcc").glob("*/*/include/omp.h")][-1:]


def tolerated() -> list[str]:
    return [f"-Wno-{name}" for name in _TOLERATED.split()]


def _configures_system_headers(flag: str) -> bool:
    return flag.startswith(("-D", "-U")) and flag[2:].startswith(("_", "NDEBUG", "CUDA_"))
