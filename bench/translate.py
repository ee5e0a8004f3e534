"""Translated kernels beside hand-written OpenCL C, and `xpuify cc` beside nvcc.

Both versions of a kernel run through the same OpenCL calls on Intel's CPU device, in turns, and must agree. With
ocloc on the PATH, both are also compiled for the Arc Pro B70 and disassembled. Arguments choose kernels by name.
"""

import ctypes
import math
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np

from xpuify.translate import ocloc, runtime
from xpuify.translate.conformance import programs
from xpuify.translate.frontend import Settings, device
from xpuify.translate.frontend.compilation import device_code
from xpuify.translate.lower.pipeline import lower

KERNELS = Path(__file__).with_name("translate_kernels")
ROUNDS, ELEMENTS, B70 = 15, 1 << 22, "bmg-g31"
ROW, SQUARE = (256, 1, 1), (16, 16, 1)
# Threads across and down, the block, n and m, and the instruction that counts as one step of the hot loop's work.
CASES = {
    "saxpy": ((ELEMENTS, 1), ROW, ELEMENTS, 0, None),
    "matmul": ((384, 384), SQUARE, 384, 0, "mad"),
    "tiled_matmul": ((384, 384), SQUARE, 384, 0, "mad"),
    "transpose": ((2048, 2048), SQUARE, 2048, 0, None),
    "stencil": ((2048, 2048), SQUARE, 2048, 0, None),
    "convolution": ((1024, 1024), SQUARE, 1024, 5, "mad"),
    "tree_reduction": ((ELEMENTS // 4, 1), ROW, 0, 0, "add"),
    "warp_dot": ((4096 * 32, 1), ROW, 0, 1024, "mad"),
    "histogram": ((1 << 15, 1), ROW, 1 << 15, 32, "mul"),
    "nbody": ((4096, 1), ROW, 4096, 0, "math"),
    "softplus": ((ELEMENTS, 1), ROW, 0, 0, None),
    "permute": ((100 * 100 * 256, 1), ROW, 0, 100, None),
    "mandelbrot": ((1024, 1024), SQUARE, 1024, 64, "cmp"),
}
TYPICAL_FILES = ["language/templates", "barriers/last_block", "memory/constant_variables", "runtime/callbacks"]


class OpenCL:
    def __init__(self):
        folder = runtime.sycl().prefix / "lib"
        ctypes.CDLL(folder / "libintelocl.so")  # The loader cannot find the libraries that it shares with the driver.
        os.environ["OCL_ICD_FILENAMES"] = str(folder / "libintelocl.so")
        self.library, platform, self.device = ctypes.CDLL(folder / "libOpenCL.so.1"), c_void_p(), c_void_p()
        self.call("GetPlatformIDs", 1, byref(platform), None)
        self.call("GetDeviceIDs", platform, c_uint64(2), 1, byref(self.device), None)
        self.context = self.create("Context", None, 1, byref(self.device), None, None)
        self.queue = self.create("CommandQueueWithProperties", self.context, self.device, None)

    def call(self, name, *arguments):
        if status := self.library[f"cl{name}"](*arguments):
            raise SystemExit(f"cl{name} failed with {status}")

    def create(self, name, *arguments):
        function = self.library[f"clCreate{name}"]
        function.restype = c_void_p
        return c_void_p(function(*arguments, None))

    def program(self, code, options=""):
        if isinstance(code, str):
            program = self.create("ProgramWithSource", self.context, 1, byref(c_char_p(code.encode())), None)
        else:
            program = self.create("ProgramWithIL", self.context, code, c_size_t(len(code)))
        self.call("BuildProgram", program, 0, None, options.encode(), None, None)
        return program

    def launcher(self, program, name, arguments, threads, block):
        kernel = self.create("Kernel", program, name.encode())
        for index, each in enumerate(arguments):
            if isinstance(each, int):
                self.call("SetKernelArg", kernel, index, c_size_t(4), byref(c_int(each)))
            else:
                self.call("SetKernelArgSVMPointer", kernel, index, c_void_p(each.ctypes.data))
        ranges = [(c_size_t * 3)(*each) for each in (threads, block)]

        def launch():
            start = time.perf_counter()
            self.call("EnqueueNDRangeKernel", self.queue, kernel, 3, None, *ranges, 0, None, None)
            self.call("Finish", self.queue)
            return time.perf_counter() - start

        return launch


def translations(module, name):
    """The kernel as it is first launched, and as it is once the runtime has specialised it."""
    threads, block, *sizes, _ = CASES[name]
    facts = ["block={},{},{}".format(*block)]
    base = lower(module, name, facts)
    if base.entry("specialise") == ["0"]:
        return base, base
    facts += [f"grid={threads[0] // block[0]},{threads[1] // block[1]},1", "aligned", "distinct"]
    facts += [f"value={index},0,{size.to_bytes(4, 'little').hex()}" for index, size in enumerate(sizes, 3)]
    return base, lower(module, name, facts)


def time_ratios(cl, native, name, kernels):
    (across, down), block, n, m, _ = CASES[name]
    a, b = np.random.default_rng(0).random((2, ELEMENTS + 8192), np.float32)
    outputs = np.zeros((3, ELEMENTS), np.float32)
    launches = [cl.launcher(native, name, [a, b, outputs[0], n, m], (across, down, 1), block)]
    for kernel, output in zip(kernels, outputs[1:], strict=True):
        arguments = [[a, b, output, n, m][int(words[2])] for words in kernel.metadata if words[0] == "arg"]
        program = cl.program(kernel.spirv, " ".join(kernel.entry("options")))
        launches.append(cl.launcher(program, *kernel.entry("entry"), arguments, (across, down, 1), block))
    times = np.array([[launch() for launch in launches] for _ in range(ROUNDS)]).min(axis=0)
    if np.mean(~np.isclose(outputs[1:], outputs[0], rtol=1e-3, atol=1e-4)) > 1e-3:
        raise SystemExit(f"{name}: the results differ")
    return times[1:] / times[0]


def hot_loop_cost(binary, step):
    """Instructions for each step of work, in the loop with the most steps; with no `step`, for each thread in all."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "binary").write_bytes(binary.data)
        subprocess.run([ocloc.program(), "disasm", "-file", "binary", "-device", B70], cwd=folder, capture_output=True)
        listing = next(each for each in Path(folder).rglob(".text.*.asm") if "Symbol_Table" not in each.name)
        lines = [line.split("//")[0].strip() for line in listing.read_text().splitlines()]
    lines = [line for line in lines if line and not re.search(r"\b(illegal|nop)\b", line)]
    labels = {line[:-1]: index for index, line in enumerate(lines) if line.endswith(":")}
    loops = [(labels[label], end) for end, line in enumerate(lines) for label in re.findall(r" (L\d+)", line)]
    loops = [(start, end) for start, end in loops if start < end]
    innermost = [
        loop
        for loop in loops
        if not any(loop != other and loop[0] <= other[0] < other[1] <= loop[1] for other in loops)
    ]

    def measure(start, end):
        body = [line for line in lines[start : end + 1] if not line.endswith(":")]
        lanes = re.findall(rf"\b{step}\S* \((\d+)\|.*:f\b", "\n".join(body))
        return sum(map(int, lanes)) if step else binary.width, len(body)

    steps, instructions = max((measure(*loop) for loop in innermost if step), default=(0, 0))
    if not steps:
        steps, instructions = measure(0, len(lines))
    return instructions / steps


def instruction_ratios(name, kernels):
    source = (KERNELS / "kernels.cl").read_text().split("\n\n")
    alone = "\n".join(each for each in source if each is source[0] or f"KERNEL({name})" in each)
    binaries = [ocloc.compile_source(alone.encode(), B70), *(ocloc.compile_kernel(each, B70) for each in kernels)]
    native, *ours = (hot_loop_cost(each, CASES[name][-1]) for each in binaries)
    return *(each / native for each in ours), max(each.spilled_bytes for each in binaries[1:]) - binaries[
        0
    ].spilled_bytes


def compare_kernels(names):
    cl, module = OpenCL(), device.prepare(device_code(KERNELS / "kernels.cu", Settings())[0])
    native, rows = cl.program((KERNELS / "kernels.cl").read_text()), []
    print("translated / native    time: first, specialised    B70 instructions: first, specialised    extra spills")
    for name in names:
        kernels = translations(module, name)
        counts = instruction_ratios(name, kernels) if shutil.which("ocloc") else (math.nan,) * 3
        rows.append([*time_ratios(cl, native, name, kernels), *counts])
        print("{:20}{:14.2f}{:13.2f}{:27.2f}{:13.2f}{:16}".format(name, *rows[-1]), flush=True)
    means = [geometric_mean(column) for column in list(zip(*rows, strict=True))[:4]]
    print(
        "{:20}{:14.2f}{:13.2f}{:27.2f}{:13.2f}    (targets: at most 1.0, no time above 2)".format(
            "geometric mean", *means
        )
    )


def cpu_seconds(*command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare_compilers():
    if not shutil.which("nvcc"):
        print("compile time: nvcc is not on the PATH, so there is nothing to compare with")
        return
    for program in programs(TYPICAL_FILES):
        flags = [*program.flags, "-O2", "-c", program.source, "-o", os.devnull]
        pairs = [
            (cpu_seconds(sys.executable, "-m", "xpuify", "cc", *flags), cpu_seconds("nvcc", *flags)) for _ in range(3)
        ]
        ours, theirs = map(median, zip(*pairs, strict=True))
        print(f"{program.name:28}{ours:.2f} s of CPU, nvcc {theirs:.2f} s: {ours / theirs:.2f} (target: at most 0.5)")


if __name__ == "__main__":
    chosen = sys.argv[1:] or [*CASES, "compile"]
    if kernels := [name for name in chosen if name in CASES]:
        compare_kernels(kernels)
    if "compile" in chosen:
        compare_compilers()
