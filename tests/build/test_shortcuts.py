"""What makes a build quick must never change what it builds."""

import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xpuify.scan.cuda.code import Code
from xpuify.translate.extension import host, launchers, umbrellas
from xpuify.translate.frontend import Settings

WHOLE, KERNELS = ("torch/extension.h",), umbrellas.KERNELS
EXTENSION = ["TORCH_API_INCLUDE_EXTENSION_H"]


@pytest.mark.parametrize(
    ("source", "macros", "headers"),
    [
        ("#include <vector>\n#include <torch/extension.h>", [], WHOLE),
        ("\ufeff#include <torch/script.h>\r\n", EXTENSION, WHOLE),
        ('#include <ATen/ATen.h>\n#include "guarded.h"', [], ("torch/torch.h",)),
        ("#define BLOCK 256\n#define CUDA_CHECK(x) x\n#include <torch/types.h>", EXTENSION, WHOLE),
        ("#include <ATen/ATen.h>", [*EXTENSION, "Py_LIMITED_API"], ("ATen/ATen.h",)),
        ("#include <ATen/ATen.h>\n#define PY_SSIZE_T_CLEAN\n#include <Python.h>", EXTENSION, ("ATen/ATen.h",)),
        ("#define TORCH_ASSERT_ONLY_METHOD_OPERATORS\n#include <torch/extension.h>", EXTENSION, ()),
        ('#include "configures.h"\n#include <torch/extension.h>', EXTENSION, ()),
        ('#include "default.h"\n#include <torch/extension.h>', EXTENSION, ()),
        ("#ifdef WITH_TORCH\n#include <torch/extension.h>\n#endif", EXTENSION, ()),
        ("/*\n#include <torch/extension.h>\n*/\n// #include <ATen/ATen.h>", EXTENSION, ()),
        ("#ifndef USE_ROCM\n#include <cub/block/block_scan.cuh>\n#endif", EXTENSION, KERNELS),
        ("#include <c10/util/Half.h>\n#define CUB_WRAPPED_NAMESPACE mine\n#include <cub/cub.cuh>", EXTENSION, ()),
        ('#include "main.cu"', EXTENSION, ()),
    ],
)
def test_a_header_is_read_early_only_if_the_file_does_not_configure_it(project, source, macros, headers):
    guarded = "#ifndef _GUARD\n#define _GUARD\n#include <torch/torch.h>\n#endif\n"
    own = {"configures.h": "#if 1\n#undef NDEBUG\n#endif\n", "default.h": "#ifndef NDEBUG\n#define NDEBUG\n#endif\n"}
    root = project({"main.cu": source, "guarded.h": guarded, **own})
    assert umbrellas.choose(root / "main.cu", [], macros) == headers


def test_projects_share_a_parsed_library_unless_they_configure_or_replace_it(project):
    root = project({"system/torch/all.h": "", "system/other.h": "", "one/torch/own.h": "", "two/torch/all.h": ""})

    def parsed(*flags, host=(), header="torch/all.h"):
        settings = Settings([f"-isystem{root}/system", *flags], list(host), precompiled=[header])
        return [word for word in settings.command("host") if word.endswith(".pch")]

    assert parsed() == parsed(f"-I{root}/one", "-DWITH_CUDA", "-DTORCH_EXTENSION_NAME=one", host=["-O3", "-g"]) != []
    assert parsed("-DNDEBUG") not in ([], parsed())
    assert parsed(f"-I{root}/two") == []
    assert parsed("-DWITH_CUDA", header="other.h") != parsed(header="other.h")


@pytest.mark.parametrize(
    ("source", "works"),
    [
        ("int main() { return LIBRARY + PROJECT != 3; }", True),
        ("int main() { volatile float large = 1e30f; return !(large < __builtin_inff()); }", True),
        ('int main() { _Pragma("omp parallel") { volatile int step = 0; } }', False),
        ("int main() { _Float128x only_gcc_knows; }", False),
    ],
)
def test_clang_compiles_only_the_c_plus_plus_that_it_treats_as_gcc_does(project, source, works):
    root = project({"system/torch/all.h": "#define LIBRARY 1\n", "main.cpp": source})
    flags = ["-isystem", f"{root}/system", "-D", "PROJECT=2", "-O3", "-ffast-math", "-fopenmp", "-flto", "-c"]
    arguments = [*flags, f"{root}/main.cpp", "-o", f"{root}/main.o"]
    assert host.compiled_by_clang(arguments, root / "main.cpp", root / "main.o", ["torch/all.h"]) == works
    if works:
        subprocess.run("g++ main.o && ./a.out", shell=True, cwd=root, check=True)


@pytest.mark.parametrize("flag", ["--coverage", "-fsanitize=address"])
def test_instrumented_code_is_left_to_the_compiler_that_links_it(project, flag):
    root = project({"system/torch/all.h": "", "main.cpp": "int main() {}"})
    arguments = [f"-isystem{root}/system", flag, "-c", f"{root}/main.cpp", "-o", f"{root}/main.o"]
    assert not host.compiled_by_clang(arguments, root / "main.cpp", root / "main.o", ["torch/all.h"])


def test_templates_are_named_as_gcc_names_them(xpuify, project):
    declaration = "#include <type_traits>\ntemplate <class T, std::enable_if_t<sizeof(T) == 4, int> = 0> T twice(T x)"
    files = {
        "a.cu": declaration + " { return 2 * x; }\ntemplate int twice<int>(int);",
        "b.cpp": declaration + ";\nint main() { return twice(21); }",
    }
    assert xpuify("cc", "a.cu", "b.cpp", "-Xcompiler=-flto", "-run", cwd=project(files)).returncode == 42


# What lies between « and » must go, and all else must stay.
PIECES = [
    "template <class T> __global__ __launch_bounds__(T::n) void k(T x) {« if (x) { f(\"}\", '{'); } /* } */ »}\n",
    "__global__ void k() noexcept {«\n#pragma unroll\nfor (;;) {}\n#if A\n{}\n#else\n#endif\n»}\n",
    "__global__ void declared(int);\nvoid host() { work(); }\n",
    "__global__ void k() {\n#define OUTLIVES 1\n}\n",
    "__global__ void k() {\n#if A\nif (a) {\n#else\nif (b) {\n#endif\n}}\n",
    "__global__ void k(dim3 d = f(1, T(){2})) { work(); }\n",
    "#define KERNEL(name) \\\n  __global__ void name() { \\\n  work(); }\n",
    "#define GLOBAL __global__\nvoid host() { work(); }\n",
    "const char* text = QUOTED(\n__global__ void k() { work(); }\n);\n",
    "// __global__\nvoid host() { work(); }\n",
    "__device__ int f() { return 1; }\n",
]


@given(st.lists(st.sampled_from(PIECES), max_size=5), st.sampled_from(["\n", "\r\n"]))
def test_the_host_pass_loses_kernels_bodies_and_nothing_else(pieces, newline):
    marked = "".join(pieces).replace("\n", newline)
    expected = re.sub("«(.*?)»", lambda body: re.sub(r"[^\r\n]", " ", body[1]), marked, flags=re.DOTALL)
    assert launchers.without_kernel_bodies(Code(re.sub("[«»]", "", marked).encode())).decode() == expected


@pytest.mark.parametrize(
    ("source", "computes"),
    [
        ("__global__ void k() { for (;;) {} }\nvoid launch() { do { k<<<1, 1>>>(); } while (0); } // for", False),
        ("__device__ void f() { while (g()) {} }", False),
        ("__host__ __device__ void f() { while (g()) {} }", True),
        ("void launch(at::Tensor x) {}", True),
        ("void order(int* x, int n) { std::stable_sort(x, x + n); }", True),
    ],
)
def test_only_a_host_side_that_just_launches_goes_unoptimised(source, computes):
    assert launchers.host_computes(Code(source.encode())) == computes
