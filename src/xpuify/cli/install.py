"""Install a CUDA project's dependencies into this environment, each by its route. torch is never replaced.

examples:
  xpuify install --dry-run
  xpuify install requirements/train.txt
"""

import argparse
import shlex
import sys
import textwrap
from pathlib import Path

from xpuify.assess import assess
from xpuify.errors import InputError, XpuifyError
from xpuify.install import declared
from xpuify.install.apply import apply
from xpuify.install.plan import Action, Item, Plan, Planner
from xpuify.install.remaining import is_missed
from xpuify.report.text import printable
from xpuify.scan.secrets import masked


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", metavar="PATH", nargs="?", type=Path, default=Path(), help="a folder or requirements file"
    )
    parser.add_argument("--dry-run", action="store_true", help="show the plan, and stop")


def main(options: argparse.Namespace) -> int:
    path = options.path.resolve()
    if not path.exists():
        raise InputError(f"there is no {options.path}; name a project's folder or its requirements file")
    folder = path if path.is_dir() else path.parent
    lines = declared.requirements(path)
    assessment = assess(str(options.path)) if path.is_dir() else None
    blockers, steps = (assessment.blockers, assessment.next_steps) if assessment else ([], [])

    done: set[str] = set()
    while True:
        plan = Planner(folder, blockers).plan(lines)
        remains = {item.name: item for item in plan.of(Action.REMAINS)}
        plan.items = [item for item in plan.items if item.name not in done or _is_new_release(item)]
        done |= {item.name for item in plan.items}
        _show(plan)
        if not options.dry_run:
            lines += apply(plan, folder, lambda message: print(message, file=sys.stderr))
        if options.dry_run or not plan.of(Action.UNCOMPILED, Action.BUILD):  # Only now are their requirements known.
            break
    if declared.computes_requirements(path):
        print("setup.py computes requirements, which were not read. Check that the plan has them all.")
    if builds := [step.command for step in steps if step.command.startswith("xpuify build")]:
        print(printable(f"The project has kernels of its own. Next: {builds[0]}"))
    elif declared.is_package(path):
        command = f"pip install --no-deps -e {shlex.quote(str(options.path.absolute()))}"
        print(printable(f"If the project itself must be installed: {command}"))
    _judge(remains, options.dry_run)
    return 0


def _judge(remains: dict[str, Item], dry_run: bool) -> None:
    missed = [name for name, item in remains.items() if is_missed(item)]
    if optional := [name for name in remains if name not in missed]:
        print(printable(f"Left out, and only optional in the packages that list them: {', '.join(optional)}."))
    if missed:
        rest = "The rest can be installed" if dry_run else "The rest is installed"
        raise XpuifyError(f"the project still needs {', '.join(missed)}; see under Remains. {rest}")


def _is_new_release(item: Item) -> bool:
    """What was just built may need another release of a package that an earlier plan dealt with."""
    return item.action == Action.INSTALL and item.target.startswith(f"{item.name}==")


def _show(plan: Plan) -> None:
    for action in Action:
        if items := plan.of(action):
            print(f"{action.capitalize()}:")
            plain = ", ".join(masked(item.target or item.name) for item in items if not item.reason)
            for line in textwrap.wrap(printable(plain), 110, break_on_hyphens=False):
                print(f"  {line}")
            for item in (each for each in items if each.reason):
                origin = f" (for {', '.join(item.wanted_by)})" if item.wanted_by else ""
                print(printable(masked(f"  {item.name}{origin}: {item.reason}")))
    sys.stdout.flush()
