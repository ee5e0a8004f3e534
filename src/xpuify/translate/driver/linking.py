"""Linking a program or a library, with the runtime in the place of NVIDIA's libraries."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from xpuify.errors import XpuifyError
from xpuify.translate import cublas, curand, runtime
from xpuify.translate.driver import device_link
from xpuify.translate.driver.steps import Build, execute

# The runtime, or a header, has what these have.
_INCLUDED = {"cuda", "cudart", "cudart_static", "cudadevrt", "culibos", "nvToolsExt"}
_ROUTES = {
    r"cublasLt|cusparse|cusolver|cufft": "use oneMKL, or the same operation in PyTorch",
    r"cudnn|cutensor|nvinfer": "use PyTorch's own operations, oneDNN or OpenVINO",
    r"nccl": "use oneCCL, or torch.distributed with the xccl back end",
    r"nvrtc|nvJitLink|nvptxcompiler": "compile the kernels into the program, and launch them with <<<...>>>",
    r"npp|nvjpeg|nvcuvid|nvidia-|cupti": "use a library that is not tied to NVIDIA's GPUs",
}


def link(build: Build, objects: Mapping[str, str], output: Path) -> None:
    """`objects` are what the sources among the inputs were compiled to."""
    options, inputs = build.options, list(_inputs(build, objects))
    linked = device_link.link(_files(inputs), build.settings, build.scratch, always=options.has("device-link"))
    if linked:
        build.inspect(linked.image)
        inputs.insert(0, str(linked.object))
    if linked and options.has("device-link"):
        linked.object.rename(output)
        return
    flags = [*options.host_flags(), *["-shared"] * options.has("shared")]
    flags += [word for each in options.forwarded("linker-options") for word in ("-Xlinker", each)]
    # As under nvcc, a library may be named before the object that needs it.
    command = [build.host_compiler(), *flags, "-Wl,--start-group", *inputs, "-Wl,--end-group"]
    execute([*command, *runtime.link_flags(), "-o", str(output)], "linking")


def _inputs(build: Build, objects: Mapping[str, str]) -> Iterator[str]:
    given = build.options.given
    yield from (objects.get(str(Path(value)), value) for name, value in given if name == "input")
    yield from (f"-L{each}" for value in build.options.all("library-path") for each in value.split(","))
    for library in (each for value in build.options.all("library") for each in value.split(",")):
        for pattern, route in _ROUTES.items():
            if re.match(pattern, library):
                raise XpuifyError(f"-l{library} is a closed library that runs only on NVIDIA's GPUs; {route}")
        if library in ("cublas", "cublas_static"):
            yield from cublas.link_flags()
        elif library in ("curand", "curand_static"):
            yield str(curand.archive())
        elif library not in _INCLUDED:
            yield f"-l{library}"


def _files(inputs: list[str]) -> list[Path]:
    """The objects and archives among a linker's inputs."""
    folders = [Path(each[2:]) for each in inputs if each.startswith("-L")]
    archives = (folder / f"lib{each[2:]}.a" for each in inputs if each.startswith("-l") for folder in folders)
    named = (Path(each) for each in inputs if not each.startswith("-") and ".so" not in Path(each).suffixes)
    return [each for each in dict.fromkeys([*named, *archives]) if each.is_file()]
