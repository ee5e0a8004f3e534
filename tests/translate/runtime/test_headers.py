import re
import subprocess

import pytest

from xpuify.translate import runtime


def test_every_declared_call_is_defined():
    headers = [*(runtime.HEADERS / "xpuify/api").glob("*.h"), runtime.HEADERS / "xpuify/embed.h"]
    declared = {name for file in headers for name in re.findall(r"^XPUIFY_API [^(]*?(\w+)\(", file.read_text(), re.M)}
    symbols = subprocess.check_output(["nm", "--dynamic", "--defined-only", runtime.library()], text=True)
    assert len(declared) > 150
    assert declared - set(symbols.split()) == set()


@pytest.mark.parametrize(
    ("suffix", "call", "route"),
    [
        (
            ".cu",
            'try { cuModuleLoad(0, "kernel.cubin"); } catch (...) {}',
            "compile the kernel's source with xpuify cc",
        ),
        (".cpp", "cuMemAlloc(0, 4)", "call cudaMalloc"),
        (".c", "cudaIpcCloseMemHandle(0)", "use threads"),
    ],
)
def test_a_call_with_no_counterpart_stops_the_build_at_its_line(xpuify, tmp_path, suffix, call, route):
    source = tmp_path / f"user{suffix}"
    source.write_text(f"#include <cuda.h>\nint main() {{\n  {call};\n}}\n")
    done = xpuify("cc", source, "-o", tmp_path / "program")
    assert done.returncode == 1
    assert f"user{suffix}:3" in done.stderr
    assert route in done.stderr
    assert not (tmp_path / "program").exists()
