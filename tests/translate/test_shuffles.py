"""The second form of a kernel with shuffles. The conformance programs check its results."""

import struct

import pytest

from xpuify.translate.frontend import Settings, device
from xpuify.translate.frontend.compilation import device_code
from xpuify.translate.lower.pipeline import lower
from xpuify.translate.spirv.codes import OPCODES

SOURCE = """
#define T threadIdx.x
extern "C" __global__ void shuffled(int* p) { p[T] = __shfl_xor_sync(~0u, p[T], 1); }
extern "C" __global__ void voting(int* p) { p[T] = __ballot_sync(~0u, p[T]); }
"""


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    source = tmp_path_factory.mktemp("shuffles") / "kernels.cu"
    source.write_text(SOURCE)
    return device.prepare(device_code(source, Settings())[0])


def operands_of(opcode, spirv):
    words, at, found = struct.unpack(f"<{len(spirv) // 4}I", spirv), 5, []
    while at < len(words):
        length, code = divmod(words[at], 1 << 16)
        found += [words[at + 1 : at + length]] * (code == OPCODES[opcode])
        at += length
    return found


def test_only_the_cpu_shuffles_through_memory(module):
    kernel = lower(module, "shuffled")
    assert len(operands_of("GroupNonUniformShuffle", kernel.spirv)) == 1
    assert len(operands_of("Store", kernel.spirv)) == 1 and kernel.entry("shared") == ["0"]
    assert not operands_of("GroupNonUniformShuffle", bytes.fromhex(*kernel.entry("cpu_spirv")))


def test_other_kernels_have_one_form(module):
    assert "cpu_spirv" not in [words[0] for words in lower(module, "voting").metadata]
