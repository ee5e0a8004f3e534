"""Real extensions, from their unmodified sdists to their results on the rehearsal device. It downloads them.

python bench/build.py [NAME ...]
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from xpuify import cache

HERE = Path(__file__).resolve().parent / "extensions"
RECIPE = HERE.parents[1] / "examples/mamba/compare.py"

# Each release, and the tests that check it: its own (a path in its sdist), or ours where it ships none.
PACKAGES = {
    "causal-conv1d==1.7.0": ["tests/test_causal_conv1d.py", "-k", "not race_condition and not not_reproducible"],
    "mamba-ssm==2.3.2.post1": [HERE / "check_selective_scan.py"],
    "torch-scatter==2.1.2": [HERE / "check_against_cpu.py", "-k", "scatter"],
    "spatial-correlation-sampler==0.5.0": [HERE / "check_against_cpu.py", "-k", "correlation"],
    "nerfacc==0.5.3": ["tests"],
}


def xpuify(*arguments, **options):
    """The finished command, and its seconds on the clock and of CPU."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "xpuify", *map(str, arguments)], text=True, **options)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return done, f"{time.perf_counter() - start:.0f} s ({cpu:.0f} s of CPU)"


def check(release, tests, site, environment):
    built, cost = xpuify("build", release, "-o", site, capture_output=True)
    if built.returncode:
        print(f"{release}: did not build\n{built.stderr}")
        return False
    zipfile.ZipFile(built.stdout.strip()).extractall(site)
    print(f"{release}: built in {cost}")

    sdist = next((cache.directory() / "sdists" / cache.key(release)).iterdir())
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            ["tar", "xf", sdist, "--strip-components=1", "--wildcards", "*/tests"], cwd=folder, capture_output=True
        )
        pytest = ["-m", "pytest", "-q", "-p", "sample", *tests]
        done, cost = xpuify("run", "--device", "rehearsal", *pytest, cwd=folder, env=environment, capture_output=True)
    outcome = done.stdout.strip().splitlines()[-1] if done.stdout.strip() else done.stderr
    print(f"  {outcome}; {cost} (target: all pass)")
    return not done.returncode


def main(names):
    chosen = {release: tests for release, tests in PACKAGES.items() if not names or release.partition("==")[0] in names}
    with tempfile.TemporaryDirectory() as site:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([site, str(HERE)])}
        passed = [check(release, tests, site, environment) for release, tests in chosen.items()]
        if all((Path(site) / package).exists() for package in ("causal_conv1d", "mamba_ssm")):
            print("Targets: a ratio of at most 0.5 for prefill and train, and 1.0 for decode; no more memory")
            passed.append(not xpuify("run", "--device", "rehearsal", RECIPE, env=environment)[0].returncode)
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
