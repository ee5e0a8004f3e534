"""What to do next, in order. Each command works when pasted where the assessment was made."""

import shlex
from collections.abc import Iterator
from pathlib import PurePosixPath

from xpuify.assess.kernels import OWN_KERNELS, translatable_builds
from xpuify.assess.model import Blocker, Provider, Step
from xpuify.assess.usage import Usage
from xpuify.catalog.terms import Area, Handling
from xpuify.scan.findings import Finding

_TOOLKIT = '"$(xpuify cc --home)"'


def next_steps(
    folder: str | None,
    findings: list[Finding],
    blockers: list[Blocker],
    providers: list[Provider],
    usage: Usage,
    *,
    is_one_file: bool = False,
) -> Iterator[Step]:
    """`folder` is None for an archive or a URL. With `is_one_file`, it is that file."""
    handled = {each.handling for each in findings}
    areas = {each.rule.area for each in findings}
    if folder is None and (findings or providers):
        yield Step("Unpack or clone the project, and run the commands below in its folder.", "")
    target = PurePosixPath(folder or ".")
    root = target.parent if is_one_file else target
    here = _word(target)

    for blocker in blockers:
        if blocker.required and blocker.handling == Handling.MANUAL and blocker.name != OWN_KERNELS:
            yield Step(f"Replace `{blocker.name}`, which is required.", f"xpuify explain {blocker.name}")
    if findings:
        yield Step("Check the machine that will run it.", "xpuify doctor", "xpu-runtime-preflight")
    if Area.DEPENDENCY in areas:
        lists_them = not is_one_file or target.suffix == ".txt"
        command = f"xpuify install {here} --dry-run" if lists_them else ""
        yield Step("See how each dependency would be installed.", command)
    if Handling.PORT in handled:
        skill = "xpu-port" if Area.FRAMEWORK in areas else "xpu-container-run"
        yield Step("Read the rewrite, then apply it with `--write`.", f"xpuify port {here}", skill)
    for blocker in blockers:
        if blocker.name == OWN_KERNELS and blocker.handling == Handling.BUILD:
            yield from _building(root, findings, usage)
        elif blocker.required and blocker.handling == Handling.BUILD:
            yield Step(f"Translate `{blocker.name}`, from a copy of its source.", f"xpuify explain {blocker.name}")
    if usage.program and Area.FRAMEWORK in areas:
        yield from _running(root, usage)
    if Area.SERVING in areas:
        subjects = " ".join(each.subject.lower() for each in findings)
        engine = max(("vllm", "sglang"), key=subjects.count)
        yield Step("Check that your model fits the card.", "xpuify fit --help", "model-can-it-fit")
        yield Step("Start the server from the ported launch files.", "", f"{engine}-xpu-run")
    if providers:
        command = f"xpuify port {here} --endpoint http://localhost:8000/v1"
        yield Step("Serve a model on XPU, and point the client at it.", command, "vllm-xpu-run")
    if providers or Area.SERVING in areas:
        yield Step("Plan the deployment.", "", "xpu-deploy-plan")
    if Handling.MANUAL in handled:
        yield Step("Work through the findings that need a change by hand.", "")


def _running(root: PurePosixPath, usage: Usage) -> Iterator[Step]:
    script, *arguments = usage.program
    program = " ".join([_word(PurePosixPath(script)), *map(shlex.quote, arguments)])
    yield Step(
        f"Try it unmodified; with an Intel GPU, leave out `--device rehearsal`. {usage.remark}".rstrip(),
        _inside(root, f"xpuify run --device rehearsal {program}"),
        "torch-xpu-run",
    )
    yield Step(
        "Record its first steps as the reference; with an NVIDIA GPU, leave out `--device cpu`.",
        _inside(root, f"xpuify verify record -o {usage.recording} --device cpu --steps 20 {program}"),
    )
    yield Step("Compare the port with it.", _inside(root, f"xpuify verify check {usage.recording} --device rehearsal"))


def _building(root: PurePosixPath, findings: list[Finding], usage: Usage) -> Iterator[Step]:
    if usage.is_extension:
        yield Step("Translate the project's kernels.", f"xpuify build {_word(root)} --install")
    elif any(each.rule.name == "cuda-extension" for each in findings):
        commands = [f"xpuify build {_word(root / folder)} --install" for folder in translatable_builds(findings)]
        purpose = "Translate the project's kernels."
        on_demand = "The project's kernels are translated when `xpuify run` first loads them."
        yield Step(purpose if commands else on_demand, " && ".join(commands))
    else:
        yield Step("Build the project with `xpuify cc` in place of nvcc.", _compiling(root, findings))


def _compiling(root: PurePosixPath, findings: list[Finding]) -> str:
    paths = {each.path for each in findings}
    if "CMakeLists.txt" in paths:
        return _inside(root, f"cmake -B build -DCMAKE_CUDA_COMPILER={_TOOLKIT}/bin/nvcc && cmake --build build")
    if paths & {"Makefile", "makefile", "GNUmakefile"}:
        # A Makefile finds nvcc on the PATH, or through one of these variables.
        variables = 'CUDA_HOME="$home" CUDA_PATH="$home"'
        return _inside(root, f'home={_TOOLKIT} && PATH="$home/bin:$PATH" make {variables}')
    sources = [path for path in paths if path.endswith(".cu")]
    return f"xpuify cc -O2 {_word(root / sources[0])}" if len(sources) == 1 else "xpuify cc --help"


def _inside(root: PurePosixPath, command: str) -> str:
    """Programs expect to start in their own folder."""
    return command if root == PurePosixPath() else f"(cd {_word(root)} && {command})"


def _word(path: PurePosixPath) -> str:
    return shlex.quote(f"./{path}" if str(path).startswith("-") else str(path))
