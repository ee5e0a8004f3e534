"""The CUDA toolkit and NVIDIA's programs, as scripts use them."""

import re
from collections.abc import Iterator

from xpuify.catalog.terms import Area, Handling, Risk, Route
from xpuify.catalog.variables import variable
from xpuify.scan.facts import Hit
from xpuify.scan.parsing.words import Command, Word
from xpuify.scan.rule import Rule

PROGRAM = Rule(
    name="nvidia-program",
    title="NVIDIA's command-line tool",
    area=Area.LAUNCH,
    risk=Risk.RUNTIME,
    tier=2,
    rung=1,
    route=Route.CONFIGURE,
    why="The program comes with NVIDIA's driver or toolkit, so it is missing or finds no GPU.",
    fix="Use Intel's counterpart: `xpu-smi` for `nvidia-smi`, `xpuify cc` for `nvcc`, `unitrace` or VTune for Nsight.",
    example="nvidia-smi\n",
    example_path="job.sh",
)

TOOLKIT = Rule(
    name="cuda-toolkit",
    title="Use of the CUDA toolkit",
    area=Area.BUILD,
    risk=Risk.SAFE,
    tier=2,
    rung=1,
    route=Route.CONFIGURE,
    why="The script loads, locates or builds against the CUDA toolkit, which a machine with an Intel GPU lacks.",
    fix="Remove the step. XPU torch needs no toolkit, and `xpuify build` brings its own compiler.",
    example="module load cuda/12.4\n",
    example_path="job.sh",
)

INLINE_PYTHON = Rule(
    name="script-inline-python",
    title="CUDA call in Python inside a script",
    area=Area.LAUNCH,
    risk=Risk.RUNTIME,
    tier=2,
    rung=1,
    route=Route.NATIVE,
    why="`torch.cuda` reports no device there, and calls that need one fail.",
    fix="Use `torch.xpu` or `torch.accelerator`; `xpuify explain` gives the twin of each name.",
    example="python -c 'import torch; assert torch.cuda.is_available()'\n",
    example_path="check.sh",
)

_PROFILER = "Profile with `unitrace`, VTune, or `torch.profiler` with the XPU activity."
_SERVER = "It runs on TensorRT. Serve with vLLM on XPU, or convert the model for OpenVINO."
_RUNTIME = "Intel GPUs need no container runtime of their own: pass `/dev/dri`."
PROGRAMS = {
    "nvidia-smi": "`xpu-smi` has `discovery`, `ps`, `dump`, `topology -m` and `stats -d N -j`, with other output.",
    "nvcc": "`xpuify cc` takes the same arguments.",
    **dict.fromkeys(("nsys", "ncu", "nvprof"), _PROFILER),
    **dict.fromkeys(("trtexec", "trtllm-build", "trtllm-serve", "trtllm-bench", "tritonserver"), _SERVER),
    **dict.fromkeys(("nvidia-ctk", "nvidia-container-cli"), _RUNTIME),
    **dict.fromkeys(("nvitop", "gpustat", "dcgmi", "nvidia-persistenced"), "Use `xpu-smi`."),
    **dict.fromkeys(("compute-sanitizer", "cuda-memcheck", "cuda-gdb"), "Debug with `gdb-oneapi`."),
    **dict.fromkeys(("cuobjdump", "nvdisasm", "ptxas"), "`ocloc` compiles and disassembles for Intel GPUs."),
    "nvidia-cuda-mps-control": "Processes share an Intel GPU without a daemon.",
}
_SMI_TWINS = {"": "discovery", "-L": "discovery", "topo -m": "topology -m"}

_MODULE = re.compile(r"(?:^|/)(cuda\w*|cudnn|nccl|nvhpc|nvidia|tensorrt)(?![a-z])", re.I)
_PATH = re.compile(
    r"/(?:usr/local|opt)/(?:cuda(?:-[\w.${}]+)?|nvidia)(?![\w-])|site-packages/nvidia/|NVIDIA GPU Computing Toolkit"
)
_DOWNLOAD = re.compile(
    r"https?://(?:developer\.download\.nvidia\.\w+|developer\.nvidia\.com/downloads|nvidia\.github\.io/(?:lib)?nvidia)\S*"
)
_SET_UP = re.compile(r"nvidia/gpu-operator|nvidia-device-plugin\.ya?ml|^(?:\./)?cuda[-_]\S+\.(?:deb|rpm|run)$")
_BUILD_SWITCH = re.compile(r"(?<![\w-])-D(\w*(?:CUDA|CUBLAS|CUDNN)\w*)(?::\w+)?=(?!(?i:off|0|false|no)\b)\S+")
_PYTHON = re.compile(r"^[^#\n]*?(\btorch\.(?:version\.cuda|(?:cuda|backends\.cudnn)\.\w+)|\.cuda(?=\())", re.M)


def program(command: Command, name: str, *, output_used: bool) -> Hit:
    start, end = command.words[0].start, command.words[0].end
    if name == "nvcc":
        compiles = any(not word.text.startswith("-") for word in command.words[1:])
        handling = Handling.BUILD if compiles else Handling.MANUAL
        return Hit(start, end, PROGRAM, name, handling, note=PROGRAMS[name], route=Route.TRANSLATE)
    twin = _SMI_TWINS.get(" ".join(word.text for word in command.words[1:]))
    if command.words[0].text == "nvidia-smi" and twin and command.whole and not output_used:
        edit = command.replacing(0, len(command.words) - 1, ["xpu-smi", *twin.split()])
        return Hit(start, end, PROGRAM, name, Handling.PORT, (edit,))
    return Hit(start, end, PROGRAM, name, note=PROGRAMS[name])


def probe(command: Command) -> Iterator[Hit]:
    """`command -v nvidia-smi` decides which branch runs, and the branch is the user's to port."""
    for word in command.words[1:]:
        if word.text in PROGRAMS:
            note = "It is false on a machine with an Intel GPU. Add a branch that looks for `xpu-smi`."
            yield Hit(word.start, word.end, PROGRAM, word.text, note=note)


def modules(command: Command) -> Iterator[Hit]:
    for word in command.words[1:]:
        if match := _MODULE.search(word.text):
            note = "Load no CUDA module. Your site may ask for a module with Intel's GPU driver instead."
            yield Hit(word.start, word.end, TOOLKIT, f"module {match[1].lower()}", note=note)


def argument(word: Word) -> Iterator[Hit]:
    for download in word.find(_DOWNLOAD):
        if "/redist" not in download.text:
            yield Hit(download.start, download.end, TOOLKIT, download.text.split("/")[2])
    for installer in word.find(_SET_UP):
        yield Hit(installer.start, installer.end, TOOLKIT, "NVIDIA set-up")
    for path in word.find(_PATH):
        yield Hit(path.start, path.end, TOOLKIT, "toolkit path")
    yield from _build_switches(word)


def setting(name: str, key: str, value: Word) -> Iterator[Hit]:
    if variable(name):
        return
    if key.endswith(("path", "home", "dir", "root")):
        for path in value.find(_PATH):
            yield Hit(path.start, path.end, TOOLKIT, "toolkit path", Handling.NONE, note="A missing folder is skipped.")
    elif key.endswith(("args", "flags", "options")):
        yield from _build_switches(value)
    elif re.fullmatch(r"(?!pytorch_)(?:\w+_)?cuda(?:_?ver(?:sion)?s?)?", key) and re.fullmatch(
        r"(?:cu)?1\d[\d.]+", value.text
    ):
        yield Hit(value.start, value.end, TOOLKIT, "CUDA version", Handling.NONE, note="Only its uses matter.")
    elif key == "uses" and re.search(r"cuda", value.text.partition("@")[0], re.I):
        yield Hit(value.start, value.end, TOOLKIT, value.text.partition("@")[0])


def _build_switches(word: Word) -> Iterator[Hit]:
    for match in _BUILD_SWITCH.finditer(word.text):
        switch = word.group(match)
        note = "Build with `-DGGML_SYCL=on` and the `icx` compilers." if match[1].startswith(("GGML", "LLAMA")) else ""
        yield Hit(switch.start, switch.end, TOOLKIT, match[1], note=note)


def inline_python(code: Word) -> Iterator[Hit]:
    for match in _PYTHON.finditer(code.text):
        call = code.group(match, 1)
        yield Hit(call.start, call.end, INLINE_PYTHON, call.text)
