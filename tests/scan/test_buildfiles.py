from pathlib import PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xpuify.scan.buildfiles import reader_for
from xpuify.scan.source import Source

CMAKE, MAKE = "CMakeLists.txt", "Makefile"


def found(name, text):
    return list(reader_for(name)(Source(PurePosixPath(name), text.encode())))


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (CMAKE, "project(p LANGUAGES CXX\n CUDA)", [("cuda-toolkit", "CUDA")]),
        (CMAKE, "find_package(CUDAToolkit REQUIRED)", [("cuda-toolkit", "CUDAToolkit")]),
        (CMAKE, 'option(WITH_CUDNN "Needs CUDA" OFF)', [("cuda-toolkit", "WITH_CUDNN")]),
        (CMAKE, "add_library(p\n a.cu\n b.cu\n c.cu)", [("cuda-toolkit", ".cu")]),
        (CMAKE, 'set(X "#")\nset(CMAKE_CUDA_ARCHITECTURES 80)', [("cuda-architectures", "CMAKE_CUDA_ARCHITECTURES")]),
        (CMAKE, "FIND_PACKAGE(TensorRT)", [("nvidia-only", "TensorRT")]),
        (CMAKE, "include_directories(${NCCL_INCLUDE_DIR})", [("nvidia-only", "NCCL")]),
        (CMAKE, "set_property(TARGET p PROPERTY CUDA_PTX_COMPILATION ON)", [("nvidia-only", "CUDA_PTX_COMPILATION")]),
        (
            CMAKE,
            "target_link_libraries(p CUDA::cublas\n cudnn)",
            [("cuda-library", "cuBLAS"), ("nvidia-only", "cuDNN")],
        ),
        (MAKE, "NVCC ?= nvcc", [("cuda-toolkit", "NVCC")]),
        (MAKE, "INC = -I/usr/local/cuda/include", [("cuda-toolkit", "cuda")]),
        (MAKE, "ARCH = -arch=sm_90a", [("cuda-architectures", "sm_90a")]),
        (MAKE, "LIBS = -lm -lcurand \\\n  -lcufft", [("cuda-library", "cuRAND"), ("nvidia-only", "cuFFT")]),
        (MAKE, "k: k.c\n\t@echo CUDA && $(NVCC) -cubin $<", [("cuda-toolkit", "NVCC"), ("nvidia-only", "-cubin")]),
        ("meson.build", "project('p', 'cpp', 'cuda')", [("cuda-toolkit", "CUDA")]),
        ("meson.build", "dependency('cudnn')", [("nvidia-only", "cuDNN")]),
        ("BUILD.bazel", 'cuda_library(\n  name = "k")', [("cuda-toolkit", "cuda_library")]),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_found(name, text, expected, ending):
    hits = found(name, text.replace("\n", ending))
    assert [(hit.rule.name.removeprefix("build-"), hit.subject) for hit in hits] == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (CMAKE, "# enable_language(CUDA)\n#[=[\nfind_package(CUDA)\n]=]"),
        (CMAKE, 'message(STATUS "No CUDA (yet) :)"\n "nvcc is not used")'),
        (CMAKE, 'option(FAST "As fast as CUDA" ON)\nset(X 1 CACHE STRING "Not for CUDA")'),
        (CMAKE, "project(BARRACUDA)\ntarget_link_libraries(p barracuda cuda_free curl)"),
        (MAKE, "# NVCC = nvcc \\\n  -lcudart\nall:\n\t# nvcc k.cu"),
        (MAKE, '$(info CUDA (nvcc) is not needed)\nhelp:\n\t@echo "Set CUDA_VISIBLE_DEVICES; run nvcc"'),
        (MAKE, "train: ## Train on CUDA\n\tpython train.py -lcurl"),
        ("meson.build", "# dependency('cuda')\nmessage('No CUDA')"),
        ("defs.bzl", '"""Rules for CUDA: cuda_library()."""'),
    ],
)
def test_prose_is_not_a_finding(name, text):
    assert found(name, text) == []


def test_a_variable_is_renamed_once_at_each_place():
    text = (
        "export CUDA_VISIBLE_DEVICES ?= 0\n"
        "run:\n"
        "\t@echo using $(CUDA_VISIBLE_DEVICES)\n"
        "\t@CUDA_VISIBLE_DEVICES=$(CUDA_VISIBLE_DEVICES) python train.py $$HOME\n"
    )
    ported = text
    for edit in sorted((edit for hit in found(MAKE, text) for edit in hit.edits), reverse=True):
        ported = ported[: edit.start] + edit.text + ported[edit.end :]
    assert ported == text.replace("CUDA_VISIBLE_DEVICES", "ZE_AFFINITY_MASK")


@pytest.mark.parametrize(
    ("text", "shown", "ported"),
    [
        ("DEVICE ?= cuda # The default", "cuda", True),
        ("test: export CUDA_VISIBLE_DEVICES := -1", "CUDA_VISIBLE_DEVICES", False),
        ("COUNT = $(shell nvidia-smi -L | wc -l)", "nvidia-smi", False),
        ("run:\n\t-@python train.py $(ARGS) \\\n\t  --device cuda", "cuda", True),
    ],
)
def test_launches_are_read_as_shell(text, shown, ported):
    [hit] = found(MAKE, text)
    assert shown in text[hit.start : hit.end]
    assert bool(hit.edits) is ported


@pytest.mark.parametrize("name", ["Makefile.config", "GNUmakefile", "rules.mk", "FindCUDNN.cmake", "BUILD"])
def test_names_of_build_files(name):
    assert reader_for(name)


@pytest.mark.parametrize("name", ["makefile.py", "Makefile.md", "build", "make.sh"])
def test_names_of_other_files(name):
    assert reader_for(name) is None


PIECES = ["CUDA", "-lcudnn", "message(", "echo ", "$(shell ", "X = ", "#[[", "$$", *"#\"'\\\n\t() é"]


@given(st.sampled_from([CMAKE, MAKE, "BUILD"]), st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_blanking_keeps_every_offset(name, text):
    for hit in found(name, text):
        shown = text.encode()[hit.start : hit.end].lower()
        assert b"cuda" in shown or b"cudnn" in shown
