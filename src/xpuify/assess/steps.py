"""What to do next, in order. Each command works when pasted where the assessment was made."""

import shlex
from collections.abc import Iterator
from pathlib import PurePosixPath

from xpuify.assess.kernels import OWN_KERNELS, translatable_builds
from xpuify.assess.model import Blocker, Provider, Step
from xpuify.assess.program import Program
from xpuify.assess.serving import Serving
from xpuify.assess.usage import Build, Usage
from xpuify.catalog.terms import Area, Handling, Route
from xpuify.scan.findings import Finding

_TOOLKIT = 'home="$(xpuify cc --home)"'
_COMPILED = (Area.KERNEL, Area.BUILD)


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
        purpose = "Check the machine that will run it; with no Intel GPU, add `--device rehearsal`."
        yield Step(purpose, "xpuify doctor", "xpu-runtime-preflight")
    if Area.DEPENDENCY in areas:
        yield _installing(root, usage.requirements)
    if Handling.PORT in handled:
        skill = "xpu-port" if Area.FRAMEWORK in areas else "xpu-container-run"
        yield Step("Read the rewrite, then apply it with `--write`.", f"xpuify port {here}", skill)
    for blocker in blockers:
        if blocker.name == OWN_KERNELS and blocker.handling == Handling.BUILD:
            yield from _building(root, findings, usage)
        elif blocker.required and blocker.handling == Handling.BUILD:
            yield Step(f"Translate `{blocker.name}`, from a copy of its source.", f"xpuify explain {blocker.name}")
    if usage.program:
        yield from _running(root, usage.program, usage.recording)
    if usage.serving:
        yield from _serving(usage.serving)
    if providers:
        command = f"xpuify port {here} --endpoint http://localhost:8000/v1"
        yield Step("Serve a model on XPU, and point the client at it.", command, "vllm-xpu-run")
    if providers or usage.serving:
        yield Step("Plan the deployment.", "", "xpu-deploy-plan")
    if Handling.MANUAL in handled:
        yield Step("Work through the findings that need a change by hand.", "")


def _installing(root: PurePosixPath, requirements: str | None) -> Step:
    if requirements is None:
        return Step("Put its dependencies in a requirements file, and give that to `xpuify install`.", "")
    command = f"xpuify install {_word(root / requirements)} --dry-run"
    return Step("See how each dependency would be installed, then leave out `--dry-run`.", command)


def _running(root: PurePosixPath, program: Program, recording: str) -> Iterator[Step]:
    if first := program.preparation:
        yield Step("Get its data, as the README does.", _inside(root / first.folder, f"python {_line(first.words)}"))
    root, line = root / program.command.folder, _line(program.command.words)
    yield Step(
        f"Try it unmodified; with an Intel GPU, leave out `--device rehearsal`. {program.remark}".rstrip(),
        _inside(root, f"xpuify run --device rehearsal {line}"),
        "torch-xpu-run",
    )
    yield Step(
        "Record its first steps as the reference; with an NVIDIA GPU, leave out `--device cpu`.",
        _inside(root, f"xpuify verify record -o {recording} --device cpu --steps 20 {line}"),
    )
    yield Step("Compare the port with it.", _inside(root, f"xpuify verify check {recording} --device rehearsal"))


def _serving(serving: Serving) -> Iterator[Step]:
    options = "--gpu b70" if serving.engine == "vllm" else f"--gpu b70 --engine {serving.engine}"
    if serving.model:
        purpose, command = "Check that its model fits; name your card.", f"xpuify fit {serving.model} {options}"
    else:
        purpose, command = f"Check that your model fits your card, as in `xpuify fit MODEL {options}`.", ""
    yield Step(purpose, command, "model-can-it-fit")
    yield Step("Start the server from the ported launch files.", "", f"{serving.engine}-xpu-run")


def _building(root: PurePosixPath, findings: list[Finding], usage: Usage) -> Iterator[Step]:
    if usage.is_extension:
        yield Step("Translate the project's kernels.", f"xpuify build {_word(root)} --install")
    elif any(each.rule.name == "cuda-extension" for each in findings):
        commands = [f"xpuify build {_word(root / folder)} --install" for folder in translatable_builds(findings)]
        purpose = "Translate the project's kernels."
        on_demand = "The project's kernels are translated when `xpuify run` first loads them."
        yield Step(purpose if commands else on_demand, " && ".join(commands))
    else:
        refused = [each for each in findings if each.route == Route.BOUNDARY and each.rule.area in _COMPILED]
        if names := list(dict.fromkeys(f"`{each.subject}`" for each in refused)):
            some = ", ".join(names[:3]) + " and more" * (len(names) > 3)
            yield Step(f"Replace or switch off what the build would stop at: {some}.", "")
        purpose = "Build it with `xpuify cc` for nvcc; with no Intel GPU, run it with `XPUIFY_DEVICE=rehearsal`."
        yield Step(purpose, _compiling(root, usage.build))
        yield Step("To compare, use `xpuify verify record` on nvcc's build, and `verify check` on this one.", "")


def _compiling(root: PurePosixPath, build: Build | None) -> str:
    match build:
        case Build("cmake", switches):
            # The second is for `find_package(CUDA)`, which heeds only it.
            places = '-DCMAKE_CUDA_COMPILER="$home/bin/nvcc" -DCUDA_TOOLKIT_ROOT_DIR="$home"'
            configuring = " ".join(["cmake -B build --no-warn-unused-cli", places, *switches])
            return _inside(root, f"{_TOOLKIT} && {configuring} && cmake --build build")
        case Build("make", switches):
            # A Makefile finds the toolkit through one of these, or gives g++ a fixed folder that is not there.
            paths = 'PATH="$home/bin:$PATH" CPATH="$home/include${CPATH:+:$CPATH}"'
            paths += ' LIBRARY_PATH="$home/lib64${LIBRARY_PATH:+:$LIBRARY_PATH}"'
            variables = " ".join(['CUDA_HOME="$home" CUDA_PATH="$home"', *switches])
            return _inside(root, f"{_TOOLKIT} && {paths} make {variables}")
        case Build("cc", [source]):
            return f"xpuify cc -O2 {_word(root / source)}"
    return ""


def _line(words: tuple[str, ...]) -> str:
    return " ".join([_word(PurePosixPath(words[0])), *map(shlex.quote, words[1:])])


def _inside(root: PurePosixPath, command: str) -> str:
    """Programs expect to start in their own folder."""
    return command if root == PurePosixPath() else f"(cd {_word(root)} && {command})"


def _word(path: PurePosixPath) -> str:
    return shlex.quote(f"./{path}" if str(path).startswith("-") else str(path))
