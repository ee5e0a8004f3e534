"""The math headers keep within the bounds of CUDA's programming guide, on far more arguments than a kernel is given."""

import subprocess
from pathlib import Path

import xpuify.translate

TRANSLATE = Path(xpuify.translate.__file__).parent

# Greatest error in ulp, for float and for double.
BOUNDS = {
    "acos": (2, 2),
    "acosh": (4, 3),
    "asin": (2, 2),
    "asinh": (3, 3),
    "atan": (2, 2),
    "atan2": (3, 2),
    "atanh": (3, 2),
    "cbrt": (1, 1),
    "cos": (2, 2),
    "cosh": (2, 1),
    "cospi": (1, 2),
    "erf": (2, 2),
    "erfc": (4, 5),
    "erfcinv": (4, 6),
    "erfcx": (4, 4),
    "erfinv": (2, 5),
    "exp": (2, 1),
    "exp10": (2, 1),
    "exp2": (2, 1),
    "expm1": (1, 1),
    "hypot": (3, 2),
    "lgamma": (6, 4),
    "log": (1, 1),
    "log10": (2, 1),
    "log1p": (1, 1),
    "log2": (1, 1),
    "normcdf": (5, 5),
    "normcdfinv": (5, 8),
    "pow": (4, 2),
    "rcbrt": (1, 1),
    "rhypot": (2, 1),
    "rsqrt": (2, 1),
    "sin": (2, 2),
    "sinh": (3, 2),
    "sinpi": (1, 2),
    "tan": (4, 2),
    "tanh": (2, 1),
    "tgamma": (5, 10),
}


def test_every_function_is_within_cudas_bound(tmp_path):
    program = tmp_path / "accuracy"
    includes = [f"-I{TRANSLATE / 'include'}", f"-I{TRANSLATE / 'conformance/programs'}"]
    source = Path(__file__).parent / "data/accuracy.cpp"
    subprocess.run(["g++", "-std=c++17", "-O1", *includes, source, "-o", program], check=True)

    report = subprocess.run([program, "60000"], check=True, capture_output=True, text=True).stdout
    errors = {name: (float(error), where) for name, error, where in map(str.split, report.splitlines())}
    bounds = {f"{name}f": both[0] for name, both in BOUNDS.items()} | {name: both[1] for name, both in BOUNDS.items()}
    assert errors.keys() == bounds.keys()
    assert {name: found for name, found in errors.items() if found[0] > bounds[name]} == {}
