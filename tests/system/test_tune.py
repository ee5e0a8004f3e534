"""What `xpuify tune` asks of Intel's GPU compiler."""

import json
import os
import re

from xpuify.translate import ocloc
from xpuify.translate.frontend import Settings, compilation
from xpuify.translate.ir.module import Module
from xpuify.translate.lower.pipeline import lower

# 96 sums that are all live at once: too many for 32 lanes in 128 registers.
HUNGRY = """
extern "C" __global__ void hungry(float* values, int count) {
  float sums[96];
#pragma unroll
  for (int i = 0; i < 96; ++i) sums[i] = values[i * 32 + threadIdx.x];
  for (int step = 0; step < count; ++step) {
#pragma unroll
    for (int i = 0; i < 96; ++i) sums[i] = sums[i] * sums[(i + 7) % 96] + 1;
  }
#pragma unroll
  for (int i = 0; i < 96; ++i) values[i * 32 + threadIdx.x] = sums[i];
}

int main() {
  float* values;
  cudaMalloc(&values, 96 * 32 * 4), cudaMemset(values, 0, 96 * 32 * 4);
  hungry<<<1, 32>>>(values, 1);
}
"""


def test_widths_and_register_modes_reach_the_compiler(tmp_path):
    (tmp_path / "hungry.cu").write_text(HUNGRY)
    module = Module(compilation.device_code(tmp_path / "hungry.cu", Settings())[0])

    def compiled(choice):
        binary = ocloc.compile_kernel(lower(module, "hungry", ["block=32,1,1", *choice.split()]), "bmg-g31")
        return binary.width, int(re.search(rb"grf_count:\s*(\d+)", binary.data)[1]), binary.spilled_bytes > 0

    assert compiled("registers=small width=32") == (32, 128, True)
    assert compiled("registers=large width=16") == (16, 256, False)


def test_the_report_gives_the_spills_and_names_the_card(xpuify, tmp_path):
    (tmp_path / "hungry.cu").write_text(HUNGRY)
    assert xpuify("cc", "hungry.cu", cwd=tmp_path).returncode == 0
    variables = os.environ | {"XPUIFY_DATA_DIR": str(tmp_path), "XPUIFY_VARIANT": "width=32"}
    options = ["--device=rehearsal", "--gpu=b580", "--seconds=0.001", "--json=out.json"]
    done = xpuify("tune", *options, "a.out", cwd=tmp_path, env=variables)
    assert done.returncode == 0, done.stderr
    (finding,) = json.loads((tmp_path / "out.json").read_text())["findings"]
    assert re.fullmatch(r"compiled for the Intel Arc B580: [1-9]\d* bytes at width 32", finding["spills"])
