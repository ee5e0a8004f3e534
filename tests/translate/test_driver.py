import os
import subprocess
import sys

import pytest

from xpuify.errors import InputError, XpuifyError
from xpuify.translate import cublas
from xpuify.translate.driver import toolkit
from xpuify.translate.driver.dependencies import prerequisites
from xpuify.translate.driver.options import parse
from xpuify.translate.image import Image

KERNEL = """
__global__ void fill(int* cell) { *cell = VALUE; }
int compute() {
  int *cell, value = 0;
  cudaMalloc(&cell, 4);
  fill<<<1, 1>>>(cell);
  cudaMemcpy(&value, cell, 4, cudaMemcpyDeviceToHost);
  return value;
}
"""
MAIN = '#include <cstdio>\n#include <cuda_runtime.h>\nint compute();\nint main() { printf("%d\\n", compute()); }\n'


@pytest.mark.parametrize(
    ("line", "field", "expected"),
    [
        ("-I a -Ib --include-path=c,d", "preprocessor", ["-Ia", "-Ib", "-Ic", "-Id"]),
        ("-DA=1 -D B -UC -isystem=x", "preprocessor", ["-DA=1", "-DB", "-UC", "-isystemx"]),
        (r"-DPAIR=a\,b -DCALL=f(a,b)", "preprocessor", ["-DPAIR=a,b", "-DCALL=f(a,b)"]),
        (
            "-O3 -g -Xcompiler -fPIC,-Wall --compiler-options='-pthread'",
            "host",
            ["-O3", "-g", "-fPIC", "-Wall", "-pthread"],
        ),
        ("-forward-unknown-to-host-compiler -fPIC", "host", ["-fPIC"]),
        ("-Xcompiler -DX", "preprocessor", ["-DX"]),
        ("--std c++20", "standard", "c++20"),
        ("-arch=sm_60", "architecture", 75),
        ("-gencode arch=compute_70,code=sm_70 -gencode=arch=compute_90,code=sm_90", "architecture", 80),
        ("--use_fast_math", "precise_division", False),
        ("--use_fast_math -prec-div=true", "precise_division", True),
        ("--fmad=false", "contract", False),
        ("-dc", "relocatable", True),
        ("-lineinfo -Xptxas -v -maxrregcount=32 -t4 --expt-relaxed-constexpr", "host", []),
    ],
)
def test_options(line, field, expected):
    assert getattr(parse(line.split()).settings(), field) == expected


@pytest.mark.parametrize("line", ["--frobnicate", "-fPIC", "-o", "-rdc=maybe", "-c=1", "-Ofast"])
def test_bad_options_are_errors(line):
    with pytest.raises(InputError):
        parse(line.split()).settings()


def test_options_file_that_includes_itself(tmp_path):
    file = tmp_path / "flags"
    file.write_text(f"-optf {file}")
    with pytest.raises(InputError, match="include itself"):
        parse(["--options-file", str(file)])


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "no input files"),
        (["missing.cu"], 2, "missing.cu: no such file"),
        (["notes.txt"], 2, "-x cu"),
        (["-c", "a.cu", "-o", "a.cu"], 2, "also a source file"),
        (["-c", "a.cu", "-o", "nowhere/a.o"], 2, "folder that exists"),
        (["-c", "broken.cu"], 1, "broken.cu:1:"),
        (["-ptx", "a.cu"], 1, "launch them with"),
        (["kernel.cubin"], 1, "its .cu source"),
        (["a.cu", "-lcudnn"], 1, "oneDNN"),
    ],
)
def test_bad_input_gets_a_message_and_makes_nothing(cc, tmp_path, arguments, status, message):
    files = {"a.cu": "int main() {}", "broken.cu": "int main( {", "notes.txt": ""}
    done = cc(*arguments, files=files)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (status, True, False)
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == files


def test_make_with_mixed_sources_and_dependency_files(cc, output_of, tmp_path):
    rules = "program: kernel.o main.cpp\n\t$(NVCC) $^ -lcudart -o $@\n%.o: %.cu\n\t$(NVCC) -MMD -c $<\n-include *.d\n"
    source = b'\xef\xbb\xbf#include "a value.h"\r\n' + KERNEL.replace("\n", "\r\n").encode()
    cc("-V", files={"Makefile": rules, "kernel.cu": source, "main.cpp": MAIN})
    for value in (1, 2):
        (tmp_path / "a value.h").write_text(f"#define VALUE {value}")
        command = ["make", f"NVCC={sys.executable} -m xpuify cc"]
        assert output_of(subprocess.run(command, cwd=tmp_path, capture_output=True), "program") == f"{value}\n"


def test_shared_library(cc, output_of, tmp_path):
    cc("-shared", "-Xcompiler", "-fPIC", "-DVALUE=3", "k.cu", "-o", "libk.so", files={"k.cu": KERNEL, "main.cpp": MAIN})
    assert output_of(cc("main.cpp", "-L.", "-lk", "-Xlinker", f"-rpath={tmp_path}")) == "3\n"


def test_ahead_of_time_lowers_nothing_at_launch(cc, output_of, tmp_path):
    built = cc("--ahead-of-time", "-DVALUE=4", "k.cu", "main.cpp", files={"k.cu": KERNEL, "main.cpp": MAIN})
    assert output_of(built, PYTHONHOME="/no/python/here", XPUIFY_CACHE_DIR=str(tmp_path / "empty")) == "4\n"


def test_names_need_not_be_ascii(cc, output_of):
    source = """
        __managed__ int größe = 4;
        __global__ void zähle() { ++größe; }
        int main() { zähle<<<1, 1>>>(), cudaDeviceSynchronize(), printf("%d", größe); }"""
    assert output_of(cc("-g", "-O2", "-x", "cu", "ein maß.cpp", files={"ein maß.cpp": source})) == "5"


def test_dump_has_every_stage(cc, tmp_path):
    from xpuify.translate.lower.pipeline import STAGES

    cc("-c", "--dump", "stages", "-DVALUE=1", "k.cu", files={"k.cu": KERNEL})
    assert [path.stem[3:] for path in sorted(tmp_path.glob("stages/*/*.ll"))] == list(STAGES)


def test_precompiled_header_follows_its_source(cc, tmp_path):
    for value in (5, 6):
        files = {"value.h": f"#define VALUE {value}", "k.cu": KERNEL}
        assert cc("-c", f"-I{tmp_path}", "--precompile", "value.h", "k.cu", files=files).returncode == 0
        assert f"store i32 {value}," in Image.read((tmp_path / "k.o").read_bytes()).code()


RELOCATABLE = {
    "a.cu": """
        extern __device__ int base;
        __device__ int twice(int);
        static __device__ int own = 1;
        __global__ void add(int* cell) { *cell = twice(base) + own; }
        int compute() {
          int *cell, value = 20;
          cudaMallocManaged(&cell, 4);
          cudaMemcpyToSymbol(base, &value, 4);
          add<<<1, 1>>>(cell);
          cudaDeviceSynchronize();
          return *cell;
        }""",
    "b.cu": "__device__ int base; static __device__ int own = 2; __device__ int twice(int x) { return x * own; }",
    "main.cpp": MAIN,
}


def test_relocatable_code_launches_from_a_lambda_but_not_from_a_kernel(cc, output_of):
    child = '#include <cstdio>\n__global__ void child() { printf("ran"); }\n'
    files = {
        "host.cu": child + "int main() { [] { child<<<1, 1>>>(); }(); cudaDeviceSynchronize(); }",
        "device.cu": child + "__global__ void parent() { child<<<1, 1>>>(); }\nint main() { parent<<<1, 1>>>(); }",
    }
    assert output_of(cc("-rdc=true", "host.cu", files=files)) == "ran"
    refused = cc("-rdc=true", "device.cu")
    assert refused.returncode == 1 and "device.cu:3: error: dynamic parallelism" in refused.stderr


def test_relocatable_device_code(cc, output_of):
    assert cc("-dc", "a.cu", "b.cu", files=RELOCATABLE).returncode == 0
    missing = cc("a.o", "main.cpp")
    assert missing.returncode == 1
    assert "base" in missing.stderr
    assert cc("-lib", "b.o", "-o", "libb.a").returncode == 0
    assert output_of(cc("a.o", "main.cpp", "-L.", "-lb")) == "41\n"
    assert cc("-dlink", "a.o", "b.o", "-o", "device.o").returncode == 0
    assert output_of(cc("a.o", "b.o", "device.o", "main.cpp")) == "41\n"


def test_home_is_laid_out_like_a_toolkit_and_outlives_the_cache(cc, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    home = cc("--home").stdout.strip()
    assert home.startswith(str(tmp_path))
    assert f"[{home}/lib64/libcudart.so]" in subprocess.getoutput(f"readelf -d {home}/lib64/libcudart.so")
    assert "release 12.8" in subprocess.check_output([f"{home}/bin/nvcc", "--version"], text=True)
    assert {"cuda_runtime.h", "cub"} <= set(os.listdir(f"{home}/include"))  # noqa: PTH208


def test_without_cublas_a_toolkit_links_curand_and_says_what_is_missing(monkeypatch, tmp_path):
    def mismatched():
        raise XpuifyError('its headers are "newer"; run `pip install onemkl-sycl-include==1`')

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setattr(cublas, "link_flags", mismatched)
    home = toolkit.home()
    (tmp_path / "main.c").write_text("#include <curand.h>\nint main(void) { return curandGenerateSeeds(0); }\n")
    gcc = ["gcc", "main.c", f"-I{home}/include", f"-L{home}/lib64", "-lcurand"]
    subprocess.run(gcc, cwd=tmp_path, check=True)
    refused = subprocess.run([*gcc, "-lcublas"], cwd=tmp_path, capture_output=True, text=True)
    assert refused.returncode
    assert "pip install onemkl-sycl-include==1" in refused.stderr


@pytest.mark.parametrize("flags", ["-c -MD -MF rule.d", "-c -MMD -MF rule.d", "-M -MF rule.d", "-MM -o rule.d", "-MM"])
def test_a_rule_names_the_headers_of_both_passes(cc, tmp_path, flags):
    source = '#ifdef __CUDA_ARCH__\n#include "on device.h"\n#else\n#include "host.h"\n#endif\n'
    built = cc(*flags.split(), "-MP", "a.cu", files={"a.cu": source, "on device.h": "", "host.h": ""})
    assert built.returncode == 0, built.stderr
    rules = built.stdout or (tmp_path / "rule.d").read_text()
    assert rules.startswith("a.o:")
    assert {"a.cu", "host.h", "on\\ device.h"} <= set(prerequisites(rules))
    assert {"host.h:", "on\\ device.h:"} <= set(rules.splitlines())


@pytest.mark.parametrize("beside", [[], ["stdlib"]], ids=["its own", "the C library's"])
def test_another_toolkits_folder_gives_its_libraries_headers_and_not_cudas(cc, output_of, beside):
    hidden = ["cuda_runtime", "cuda_runtime_api", "cuda_fp16", *beside]
    files = {f"cuda/{name}.h": "#error NVIDIA's" for name in hidden}
    files["cuda/other.h"] = "#define VALUE 7\n"
    files |= {"k.cu": "#include <cuda_fp16.h>\n#include <other.h>\n" + KERNEL, "main.cpp": MAIN}
    assert output_of(cc("-Icuda", "k.cu", "main.cpp", files=files)) == "7\n"
