"""All of Mamba, from its two unmodified sdists: the checks of its kernels, and its time against plain PyTorch's.

python bench/mamba.py [ARGUMENTS OF examples/mamba/compare.py]

With arguments, only the comparison is run. It downloads the sdists, and uses an Intel GPU if there is one. Last, ocloc,
which must be on the PATH, compiles each kernel that was launched.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import torch

HERE = Path(__file__).resolve().parent / "extensions"
sys.path.insert(0, str(HERE))

from harness import PYTEST, build, check_kernels, has_ocloc, since, xpuify  # noqa: E402

RELEASES = ["causal-conv1d==1.7.0", "mamba-ssm==2.3.2.post1"]
CHECKS = [*PYTEST, "--capture=no", HERE / "check_selective_scan.py", HERE / "check_mamba_layers.py"]
COMPARE = HERE.parents[1] / "examples/mamba/compare.py"


def run(name, program, site):
    start, device = time.monotonic(), "xpu" if torch.xpu.is_available() else "rehearsal"
    environment = os.environ | {"PYTHONPATH": str(site)}
    status, output = xpuify("run", "--device", device, *program, env=environment, stdout=None, stderr=None)
    print(f"{name}: {f'FAILED {output}'.strip() if status else 'passed'}, in {since(start)}")
    return not status


def main(arguments):
    sys.stdout.reconfigure(line_buffering=True)  # The programs write there too.
    programs = {"checks": CHECKS, "256 tokens": [COMPARE, "decode", "--tokens", "256", "--samples", "0"]}
    programs = ({} if arguments else programs) | {"comparison": [COMPARE, *arguments]}
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder)
        if not (has_ocloc() and all(build(release, site) for release in RELEASES)):
            return 1
        outcomes = [run(name, program, site) for name, program in programs.items()]
        return not (check_kernels(site.rglob("*.so")) and all(outcomes))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
