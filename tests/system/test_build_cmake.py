import os
import zipfile

SETUP = """
import subprocess, sysconfig
from pathlib import Path
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

class WithCMake(build_ext):
    def build_extension(self, extension):
        output = Path(self.get_ext_fullpath(extension.name)).absolute().parent
        options = [f"-DCMAKE_LIBRARY_OUTPUT_DIRECTORY={output}", "-DPYTHON=" + sysconfig.get_path("include")]
        subprocess.run(["cmake", "-B", self.build_temp, *options], check=True)
        subprocess.run(["cmake", "--build", self.build_temp], check=True)

setup(name="tiny", version="1", ext_modules=[Extension("tiny", [])], cmdclass={"build_ext": WithCMake})
"""

CMAKE = """
cmake_minimum_required(VERSION 3.18)
project(tiny LANGUAGES CUDA)
add_library(tiny MODULE tiny.cu)
set_target_properties(tiny PROPERTIES PREFIX "")
target_include_directories(tiny PRIVATE ${PYTHON})
"""

SOURCE = """
#include <Python.h>
__global__ void kernel(float* value) { *value = 42; }
static PyObject* fill(PyObject*, PyObject* address) {
  kernel<<<1, 1>>>(static_cast<float*>(PyLong_AsVoidPtr(address)));
  Py_RETURN_NONE;
}
static PyMethodDef methods[] = {{"fill", fill, METH_O}, {}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "tiny", nullptr, -1, methods};
PyMODINIT_FUNC PyInit_tiny() { return PyModule_Create(&module); }
"""

USE = "import tiny, torch; x = torch.zeros(1).cuda(); tiny.fill(x.data_ptr()); print(x.item())"


def test_a_project_that_builds_with_cmake(xpuify, project, tmp_path):
    root = project({"setup.py": SETUP, "CMakeLists.txt": CMAKE, "tiny.cu": SOURCE, "use.py": USE})
    built = xpuify("build", root, "-o", tmp_path)
    assert built.returncode == 0, built.stderr
    zipfile.ZipFile(built.stdout.strip()).extractall(tmp_path / "site")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = xpuify("run", "--device", "rehearsal", root / "use.py", env=environment)
    assert done.stdout == "42.0\n", done.stderr
