"""All of Mamba, from its two unmodified sdists: the checks of its kernels, and its time against plain PyTorch's.

python bench/mamba.py [ARGUMENTS OF examples/mamba/compare.py]

With arguments, only the comparison is run. It downloads the sdists, and uses an Intel GPU if there is one.
"""

import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import torch

HERE = Path(__file__).resolve().parent
RELEASES = ["causal-conv1d==1.7.0", "mamba-ssm==2.3.2.post1"]
CHECKS = [HERE / "extensions/check_selective_scan.py", HERE / "extensions/check_mamba_layers.py"]
XPUIFY = [sys.executable, "-m", "xpuify"]


def main(arguments):
    with tempfile.TemporaryDirectory() as site:
        for release in RELEASES:
            built = subprocess.run(
                [*XPUIFY, "build", release, "-o", site], stdout=subprocess.PIPE, text=True, check=True
            )
            zipfile.ZipFile(built.stdout.strip()).extractall(site)

        checks = ["-m", "pytest", "--quiet", "--capture=no", "-c", os.devnull, "-p", "no:cacheprovider", *CHECKS]
        comparison = [HERE.parent / "examples/mamba/compare.py", *arguments]
        long_text = [*comparison, "decode", "--tokens", "256", "--samples", "0"]
        run = [*XPUIFY, "run", "--device", "xpu" if torch.xpu.is_available() else "rehearsal"]
        statuses = [
            subprocess.run([*run, *program], env=os.environ | {"PYTHONPATH": site}).returncode
            for program in ([comparison] if arguments else [checks, long_text, comparison])
        ]
    return any(statuses)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
