"""Real extensions, from their unmodified sdists to their results on the rehearsal device. It downloads them.

With ocloc on the PATH, each kernel that was launched is compiled for the B70, and every fifth for the other cards.

python bench/build.py [NAME ...]
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from packaging.requirements import Requirement

from xpuify import cache
from xpuify.catalog.gpus import gpus
from xpuify.errors import XpuifyError
from xpuify.translate import ocloc
from xpuify.translate.extension import sources
from xpuify.translate.image import Image, LoweredKernel

HERE = Path(__file__).resolve().parent / "extensions"
ALGORITHMS = HERE.parents[1] / "tests/build/data/algorithms.cu"
B70 = "bmg-g31"

# Each release, and the tests that check it: its own (a path in its sdist), or ours where it ships none.
PACKAGES = {
    "causal-conv1d==1.7.0": ["tests", "-k", "not race_condition and not not_reproducible"],
    "torch-scatter==2.1.2": [HERE / "check_against_cpu.py", "-k", "scatter"],
    "torchsort==0.1.9": [HERE / "check_against_cpu.py", "-k", "torchsort"],
    "spatial-correlation-sampler==0.5.0": [HERE / "check_against_cpu.py", "-k", "correlation"],
    "nerfacc==0.5.3": ["tests", "-k", "not pdf_loss"],  # That one holds only for some random inputs.
    "chamferdist==1.0.3": [HERE / "check_against_cpu.py", "-k", "chamferdist"],
}


def xpuify(*arguments, **options):
    """The finished command, and its time."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "xpuify", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return done, f"{after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime:.0f} s of CPU"


def check_package(release, folder):
    built, cost = xpuify("build", release, "-o", folder)
    if built.returncode:
        print(f"{release}: did not build\n{built.stderr}")
        return False
    shutil.unpack_archive(built.stdout.strip(), folder / "site", "zip")
    print(f"{release}: built in {cost}")

    root = sources.copy(sources.download(Requirement(release)), folder / "source")
    for tests in root.glob("test*"):  # Away from the package's unbuilt source.
        tests.rename(folder / tests.name)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder / "site"), str(HERE)])}
    pytest = ["-m", "pytest", "-q", "-p", "sample", *PACKAGES[release]]
    done, cost = xpuify("run", "--device", "rehearsal", *pytest, cwd=folder, env=environment)
    print(f"  {(done.stdout.strip() or done.stderr).splitlines()[-1]}; {cost} (target: all pass)")
    return check_kernels((folder / "site").rglob("*.so")) and not done.returncode


def check_algorithms(folder):
    done, cost = xpuify("cc", ALGORITHMS, "-run", cwd=folder, env=os.environ | {"XPUIFY_DEVICE": "rehearsal"})
    print(f"CUB and Thrust: {', '.join(done.stdout.splitlines())}; {cost} (target: all ok)")
    return check_kernels([folder / "a.out"]) and not done.returncode and "wrong" not in done.stdout


def check_kernels(binaries):
    if not shutil.which("ocloc"):
        return True
    images = {image.entry("id")[0] for binary in binaries for image in Image.all_in(binary.read_bytes())}
    files = sorted(file for image in images for file in (cache.directory() / "kernels" / image).glob("*"))
    kernels = [LoweredKernel.read(file.read_bytes()) for file in files if file.read_bytes().startswith(b"XPUIFYK")]
    others = sorted({(gpu.ocloc, gpu.fp64) for gpu in gpus().values() if gpu.ocloc != B70})
    trials = [(kernel, B70) for kernel in kernels]
    for index, kernel in enumerate(kernels[::5]):
        able = [device for device, fp64 in others if fp64 or kernel.entry("fp64") == ["0"]]
        trials.append((kernel, able[index % len(able)]))
    rejected = sum(not is_accepted(*trial) for trial in trials)
    print(f"  ocloc: {len(kernels)} kernels, {len(trials)} compilations, {rejected} rejected (target: 0)")
    return not rejected


def is_accepted(kernel, device):
    try:
        return bool(ocloc.compile_kernel(kernel, device))
    except XpuifyError as error:
        print(error)
        return False


def main(names):
    passed = []
    for release in PACKAGES:
        if not names or Requirement(release).name in names:
            with tempfile.TemporaryDirectory() as folder:
                passed.append(check_package(release, Path(folder)))
    if not names or "cub" in names:
        with tempfile.TemporaryDirectory() as folder:
            passed.append(check_algorithms(Path(folder)))
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
