"""What bench/build.py and bench/mamba.py share: bounded commands, and Intel's GPU compiler on what they launched."""

import contextlib
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from xpuify import cache
from xpuify.catalog.gpus import gpus
from xpuify.errors import XpuifyError
from xpuify.translate import ocloc
from xpuify.translate.image import Image, LoweredKernel

CORES = len(os.sched_getaffinity(0))
PYTEST = ["-m", "pytest", "--quiet", "--tb=short", "--disable-warnings", "-c", os.devnull, "-p", "no:cacheprovider"]
B70 = "bmg-g31"
COMMAND_LIMIT_S, COMPILATION_LIMIT_S = 1500, 300


def python(*arguments, **options):
    """Its exit status and output, with stderr first if it failed. Past the limit, it is ended with its children."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "errors": "replace"} | options
    with subprocess.Popen([sys.executable, *arguments], stdin=subprocess.DEVNULL, **options) as process:
        try:
            output, errors = process.communicate(timeout=COMMAND_LIMIT_S)
        except subprocess.TimeoutExpired:
            for each in [*psutil.Process(process.pid).children(recursive=True), process]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    each.kill()
            return 124, f"{process.communicate()[0] or ''}\nstopped after {COMMAND_LIMIT_S} s".strip()
    return process.returncode, f"{(errors or '') if process.returncode else ''}{output or ''}".strip()


def xpuify(*arguments, **options):
    return python("-m", "xpuify", *arguments, **options)


def build(release, site, tell=print, **variables):
    """Build a release and unpack its wheel into `site`. Whether that worked."""
    start = time.monotonic()
    status, output = xpuify("build", release, "-o", site, env=os.environ | variables)
    if status:
        tell(f"{release}: did not build\n{output}")
        return False
    shutil.unpack_archive(output, site, "zip")
    tell(f"{release}: built in {since(start)}")
    return True


def since(start):
    return f"{time.monotonic() - start:.0f} s"


def has_ocloc():
    if not (found := shutil.which("ocloc")):
        print("ocloc is not on the PATH, so no kernel can be checked for a GPU; install the intel-ocloc package")
    return bool(found)


def check_kernels(binaries, tell=print):
    """Compile for the B70 each kernel of theirs that was launched, and every fifth for one of the other cards."""
    start = time.monotonic()
    images = {image.entry("id")[0] for binary in binaries for image in Image.all_in(binary.read_bytes())}
    files = sorted(file for image in images for file in (cache.directory() / "kernels" / image).glob("*"))
    kernels = [LoweredKernel.read(data) for file in files if (data := file.read_bytes()).startswith(b"XPUIFYK")]
    others = sorted({(gpu.ocloc, gpu.fp64) for gpu in gpus().values() if gpu.ocloc != B70})
    trials = [(kernel, B70) for kernel in kernels]
    for index, kernel in enumerate(kernels[::5]):
        able = [device for device, fp64 in others if fp64 or kernel.entry("fp64") == ["0"]]
        trials.append((kernel, able[index % len(able)]))
    with ThreadPoolExecutor(CORES) as pool:
        rejections = list(filter(None, pool.map(lambda trial: _rejection(*trial), trials)))
    counts = f"{len(kernels)} kernels, {len(trials)} compilations, {len(rejections)} rejected"
    tell("\n".join([*rejections, f"  ocloc: {counts}; {since(start)} (target: some kernels, and none rejected)"]))
    return bool(kernels) and not rejections


def _rejection(kernel, device):
    try:
        ocloc.compile_kernel(kernel, device, COMPILATION_LIMIT_S)
    except (XpuifyError, subprocess.TimeoutExpired) as error:
        return f"  {' '.join(kernel.entry('request'))}: {error}"
    return None
