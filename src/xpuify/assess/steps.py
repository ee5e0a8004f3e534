"""What to do next, in order."""

import shlex
from collections.abc import Iterator
from pathlib import PurePosixPath

from xpuify.assess.kernels import OWN_KERNELS
from xpuify.assess.model import Blocker, Provider, Step
from xpuify.catalog.terms import Area, Handling
from xpuify.scan.findings import Finding


def next_steps(
    folder: str | None, findings: list[Finding], blockers: list[Blocker], providers: list[Provider], script: str
) -> Iterator[Step]:
    """`folder` is None for an archive or a URL."""
    handled = {each.handling for each in findings}
    areas = {each.rule.area for each in findings}
    if folder is None and (findings or providers):
        yield Step("Unpack or clone the project, and run the commands below in its folder.", "")
    folder = folder or "."
    here = shlex.quote(folder)

    for blocker in blockers:
        if blocker.required and blocker.handling == Handling.MANUAL and blocker.name != OWN_KERNELS:
            yield Step(f"Replace `{blocker.name}`, which is required.", f"xpuify explain {blocker.name}")
    if findings:
        yield Step("Check the machine that will run it.", "xpuify doctor", "xpu-runtime-preflight")
    if Area.DEPENDENCY in areas:
        yield Step("See how each dependency would be installed.", f"xpuify install {here} --dry-run")
    if Handling.PORT in handled:
        skill = "xpu-port" if Area.FRAMEWORK in areas else "xpu-container-run"
        yield Step("Read the rewrite, then apply it with `--write`.", f"xpuify port {here}", skill)
    for blocker in blockers:
        if blocker.name == OWN_KERNELS and blocker.handling == Handling.BUILD:
            yield _build_step(folder, findings)
        elif blocker.required and blocker.handling == Handling.BUILD:
            yield Step(f"Translate `{blocker.name}`, from a copy of its source.", f"xpuify explain {blocker.name}")
    if script and Area.FRAMEWORK in areas:
        path = shlex.quote(str(PurePosixPath(folder, script)))
        yield Step("Try it unmodified, with no Intel GPU.", f"xpuify run --device rehearsal {path}", "torch-xpu-run")
        yield Step("Record reference results, for `xpuify verify check`.", f"xpuify verify record -o reference {path}")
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


def _build_step(folder: str, findings: list[Finding]) -> Step:
    scripts = (PurePosixPath(each.path) for each in findings if each.rule.name == "cuda-extension")
    if setup := next((path for path in scripts if path.name == "setup.py"), None):
        return Step(
            "Translate the project's kernels.", f"xpuify build {shlex.quote(str(folder / setup.parent))} --install"
        )
    if any(each.rule.name == "cuda-extension" for each in findings):
        return Step("The project's kernels are translated when `xpuify run` first loads them.", "")
    return Step("Build the project with `xpuify cc` in place of nvcc.", "xpuify cc --help")
