import json
import subprocess
import sys

RECURSIVE = """__device__ int paths(int n) { __syncthreads(); return n < 2 ? 1 : paths(n - 1) + paths(n - 2); }
__global__ void count(int* x) { *x = paths(*x); }
"""


def test_the_compiler_confirms_refuses_or_names_its_error(project, xpuify):
    files = {
        "include/lib/step.cuh": "constexpr int step = 1;\n",
        "good.cu": "#include <lib/step.cuh>\n__global__ void add(int* x) { *x += step; }\n",
        "broken.cu": "__global__ void add(int* x) { *x += STEP; }\n",
    }
    root = project(files)
    report = json.loads(xpuify("assess", root, "--compile", "--format", "json").stdout)
    assert [each["path"] for each in report["findings"] if "boundary check" in each["note"]] == ["good.cu"]
    [skipped] = report["skipped"]
    assert skipped["path"] == "broken.cu" and "STEP" in skipped["reason"]

    project({"recursive.cu": RECURSIVE})
    assert xpuify("assess", root).stdout.startswith("Migration result: COMPLETE")
    assert xpuify("assess", root, "--compile").stdout.startswith("Migration result: BLOCKED")


def test_a_missing_extra_names_its_install_command():
    code = "import sys; sys.modules['safetensors'] = None\nfrom xpuify.cli import main; sys.exit(main(['verify', 'check', '.']))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 1 and "xpuify[verify]" in done.stderr
