"""A real extension, from its sdist on the package index to a few of its own tests. bench/build.py runs more."""

from packaging.requirements import Requirement

from xpuify.translate.extension import sources

RELEASE = "causal-conv1d==1.7.0"
CASES = [
    "test_causal_conv1d[64-151-3-True-True-itype1-False-False-False]",
    "test_causal_conv1d_update[2064-4-5-True-True-True-itype2]",
    "test_causal_conv1d_varlen[64-151-2-False-False-itype0]",
]


def test_causal_conv1d_builds_unmodified_and_passes_its_own_tests(xpuify, unpacked, tmp_path):
    environment = unpacked(xpuify("build", RELEASE, "-o", tmp_path))
    root = sources.copy(sources.download(Requirement(RELEASE)), tmp_path / "source")
    tests = (root / "tests/test_causal_conv1d.py").rename(tmp_path / "test_upstream.py")
    pytest = ["-m", "pytest", "-q", *(f"{tests}::{case}" for case in CASES)]
    done = xpuify("run", "--device", "rehearsal", *pytest, cwd=tmp_path, env=environment)
    assert f"{len(CASES)} passed" in done.stdout, done.stdout + done.stderr
