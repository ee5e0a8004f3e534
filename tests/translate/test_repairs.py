"""Code that nvcc accepts and clang does not. The conformance program language/leniency checks what it computes."""

import re

import pytest

from xpuify import cache
from xpuify.translate.frontend import Settings
from xpuify.translate.frontend.compilation import device_code

HEADER = """template <class T> struct Box { template <int n> __device__ static T add(T x) { return x + n; } };
template <class T> __device__ T next(T x) { return Box<T>::add<1>(x); }
"""
SOURCE = '#include "box.h"\n__global__ void kernel(int* p) { *p = next(*p); }\n'


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_header_is_mended_in_a_copy_that_no_dependency_file_names(cc, tmp_path, newline):
    files = {"my folder/box.h": HEADER.replace("\n", newline), "main.cu": SOURCE}
    built = cc("-c", "-MD", "-Imy folder", "main.cu", files=files)
    assert (built.returncode, built.stderr) == (0, "")
    assert (tmp_path / "my folder/box.h").read_bytes().decode() == files["my folder/box.h"]
    dependencies = (tmp_path / "main.d").read_text()
    assert "folder/box.h" in dependencies
    assert str(cache.directory()) not in dependencies  # make would stop once the cache had dropped the file.


def test_other_errors_keep_their_file_and_line(cc):
    built = cc("-c", "main.cu", files={"box.h": HEADER + "nonsense;\n", "main.cu": SOURCE})
    assert built.returncode == 1
    assert "box.h:3:1: error" in built.stderr
    assert "'template'" not in built.stderr


def test_a_declaration_over_several_lines_keeps_the_lines_after_it(cc):
    source = """template <int, int> struct P { int x = 1; };
        __global__ void kernel(int* out) {  // It is __shared__ by all.
          __shared__ P<1,
                       2>
              first[2];
          __shared__ P<3, 4> second;
          static_assert(__LINE__ == 7);
          *out = first[1].x + second.x;
        }"""
    built = cc("-c", "main.cu", files={"main.cu": source})
    assert (built.returncode, built.stderr) == (0, "")


def test_a_shared_object_keeps_its_alignment(tmp_path):
    (tmp_path / "main.cu").write_text("""struct P { float x = 1; };
        __global__ void kernel(float* out) {
          __shared__ __align__(16) P first[8];
          __align__(64) __shared__ P second;
          __shared__ P third;
          *out = first[1].x + second.x + third.x;
        }""")
    code, _ = device_code(tmp_path / "main.cu", Settings())
    assert re.findall(r"addrspace\(3\) global .*, align (\d+)", code) == ["16", "64", "4"]


def test_what_cannot_be_mended_gets_advice(cc):
    source = "struct P { int x = 1; };\n__global__ void kernel() { __shared__ P first, second; }"
    built = cc("-c", "main.cu", files={"main.cu": source})
    assert built.returncode == 1
    assert "main.cu:2:" in built.stderr
    assert "declare it by itself" in built.stderr
