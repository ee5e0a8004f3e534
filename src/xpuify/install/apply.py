"""Carrying out a plan."""

import re
import subprocess
import sys
from collections.abc import Callable
from importlib import invalidate_caches
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.requirements import Requirement

from xpuify.catalog.packages import by_distribution
from xpuify.catalog.substitutes import substitutes
from xpuify.errors import XpuifyError
from xpuify.install import unfinished
from xpuify.install.plan import Action, Item, Plan
from xpuify.install.uv import uv
from xpuify.machine import software


def apply(plan: Plan, folder: Path, tell: Callable[[str], None]) -> list[str]:
    """Returns the requirements of what was built from folders, since no plan knows those packages by name."""
    if ordinary := plan.of(Action.INSTALL):
        tell(f"Installing {len(ordinary)} from the plan.")
        _install(ordinary, plan, folder)
    for item in plan.of(Action.UNCOMPILED):
        tell(f"Installing {item.name} without its kernels. This runs its own build code.")
        package = by_distribution(item.name)
        environment = dict(substitutes()[package.name].build_environment) if package else {}
        # In isolation, its build would download a CUDA torch.
        _install([item], plan, folder, "--no-build-isolation", environment=environment)
    further = []
    for item in plan.of(Action.BUILD):
        if Path(item.target).is_absolute():
            before = _requirements()
            _build(item.name, item.target)
            further += [line for name, lines in _requirements().items() if lines != before.get(name) for line in lines]
        else:
            _build(item.name, _newest(Requirement(item.target)))
    invalidate_caches()
    return further


def _build(name: str, target: str) -> None:
    with TemporaryDirectory(prefix="xpuify-") as wheels:
        command = [sys.executable, "-P", "-m", "xpuify", "build", target, "-o", wheels, "--install"]
        if subprocess.run(command).returncode:
            raise XpuifyError(f"{name} was not built, for the reason above; what came before it is installed")


def _requirements() -> dict[str, list[str]]:
    invalidate_caches()
    return {name: each.requires or [] for name, each in software.installed(sys.path).items()}


def _install(
    items: list[Item], plan: Plan, folder: Path, *options: str, environment: dict[str, str] | None = None
) -> None:
    names = {item.name for item in items}
    if names & unfinished.names():
        options += ("--reinstall",)
    with TemporaryDirectory(prefix="xpuify-") as scratch, unfinished.until_done(names):
        listing = Path(scratch, "requirements.txt")
        listing.write_text("\n".join([*plan.options, *(item.target for item in items)]))
        uv("install", "--no-deps", "--requirements", listing, *options, folder=folder, environment=environment)


def _newest(wanted: Requirement) -> str:
    command = [sys.executable, "-P", "-m", "pip", "index", "versions", wanted.name]  # `--json` needs a recent pip.
    listed = re.search("Available versions: (.*)", subprocess.run(command, capture_output=True, text=True).stdout)
    version = next(iter(wanted.specifier.filter(listed[1].split(", ") if listed else [])), None)
    if version is None:
        raise XpuifyError(f"the index has no release of {wanted}; run `xpuify build --install` on its source")
    return f"{wanted.name}=={version}"
