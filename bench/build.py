"""Real extensions, from their unmodified sdists to their results on the rehearsal device. It downloads them.

ocloc, which must be on the PATH, then compiles each kernel that was launched. Packages are checked side by side, one a
core, and the times are the clock's.

python bench/build.py [NAME ...]
"""

import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import Requirement

from xpuify.errors import XpuifyError
from xpuify.translate.extension import sources

HERE = Path(__file__).resolve().parent / "extensions"
sys.path.insert(0, str(HERE))

from harness import CORES, PYTEST, build, check_kernels, has_ocloc, python, since, xpuify  # noqa: E402

ALGORITHMS = HERE.parents[1] / "tests/build/data/algorithms.cu"
PIP_INSTALL = ["-m", "pip", "install", "--no-deps", "--only-binary=:all:"]
OURS = HERE / "check_against_cpu.py"
ONE_COPY = {"FORCE_ONLY_CUDA": "1"}  # These projects otherwise also build each library for the CPU alone.


@dataclass
class Package:
    tests: list  # For pytest: its own, as a path in its sdist or its wheel; or ours, where it ships none that suit.
    wheels: list = field(default_factory=list)  # What it imports, beyond what xpuify's own tests need.
    variables: dict = field(default_factory=dict)  # For its build.


# The slowest come first.
PACKAGES = {
    "causal-conv1d==1.7.0": Package(["tests", "-k", "not race_condition and not not_reproducible"]),
    "pytorch-fast-transformers==0.4.0": Package([HERE / "check_fast_transformers.py"]),
    "torch-cluster==1.6.3": Package([HERE / "check_torch_cluster.py"], ["scipy"], ONE_COPY),
    "nerfacc==0.5.3": Package(["tests", "-k", "not pdf_loss"]),  # That one holds only for some random inputs.
    "torch-scatter==2.1.2": Package([f"{OURS}::test_scatter"], [], ONE_COPY),
    # Its CPU code lacks an include, which g++ 12 minds.
    "torch-points-kernels==0.7.0": Package(
        [HERE / "check_points_kernels.py"], ["numba"], {"CXX": "g++ -include memory"}
    ),
    "torch-spline-conv==1.2.2": Package([f"{OURS}::test_spline_conv"], [], ONE_COPY),
    "sru==2.6.0": Package([f"{OURS}::test_sru"], ["sru==2.6.0"]),  # Its wheel holds sources, to compile on import.
    "diso==0.1.4": Package([HERE / "check_diso.py"]),
    "warp-rnnt==0.7.0": Package(["site/warp_rnnt/test.py"], ["setuptools<81"]),  # For pkg_resources.
    "torchsort==0.1.9": Package([f"{OURS}::test_torchsort"]),
    "spatial-correlation-sampler==0.5.0": Package([f"{OURS}::test_correlation"]),
    "chamferdist==1.0.3": Package([f"{OURS}::test_chamferdist"]),
}


def check_package(release, folder, tell):
    package, site = PACKAGES[release], folder / "site"
    status, output = python(*PIP_INSTALL, "--target", site, *package.wheels) if package.wheels else (0, "")
    if status:
        tell(f"{release}: what it needs was not installed\n{output}")
        return False
    if release in package.wheels:
        tell(f"{release}: compiled on import")
    elif not build(release, site, tell, **package.variables):
        return False
    if "tests" in package.tests:  # They move away from the package's unbuilt source.
        (sources.copy(sources.download(Requirement(release)), folder / "source") / "tests").rename(folder / "tests")

    start = time.monotonic()
    environment = os.environ | {"PYTHONPATH": f"{site}{os.pathsep}{HERE}", "TORCH_EXTENSIONS_DIR": str(site / "loaded")}
    pytest = [*PYTEST, "--rootdir", folder, "-p", "sample", *package.tests]
    status, output = xpuify("run", "--device", "rehearsal", *pytest, cwd=folder, env=environment)
    summary = output.rpartition("\n")[2]
    passed = not status and " passed" in summary
    tell(f"  tests: {summary if passed else output[-6000:]}; {since(start)} (target: all pass)")
    return check_kernels(site.rglob("*.so"), tell) and passed


def check_algorithms(_, folder, tell):
    start = time.monotonic()
    status, output = xpuify("cc", ALGORITHMS, "-run", cwd=folder, env=os.environ | {"XPUIFY_DEVICE": "rehearsal"})
    tell(f"CUB and Thrust: {', '.join(output.splitlines())}; {since(start)} (target: all ok)")
    return check_kernels(folder.glob("a.out"), tell) and not status and "wrong" not in output


def report(release):
    """Print the lines of one check together, once it has ended."""
    start, lines = time.monotonic(), []
    with tempfile.TemporaryDirectory() as folder:
        try:
            passed = (check_algorithms if release == "cub" else check_package)(release, Path(folder), lines.append)
        except XpuifyError as error:
            passed, lines = False, [*lines, f"{release}: {error}"]
    print("\n".join([*lines, f"  {'passed' if passed else 'FAILED'}, in {since(start)}"]), flush=True)
    return passed


def main(names):
    first, *rest = PACKAGES
    releases = {Requirement(release).name: release for release in [first, "cub", *rest]}
    if unknown := set(names) - set(releases):
        return f"there is no {', '.join(sorted(unknown))}; choose among {', '.join(releases)}"
    if not has_ocloc():
        return 1
    start, chosen = time.monotonic(), list(names or releases)
    with ThreadPoolExecutor(CORES) as pool:
        outcomes = list(pool.map(report, map(releases.get, chosen)))
    failed = [name for name, passed in zip(chosen, outcomes, strict=True) if not passed]
    print(f"{sum(outcomes)} of {len(chosen)} passed, in {since(start)}; failed: {', '.join(failed) or 'none'}")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
