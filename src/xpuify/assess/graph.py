"""Which file imports which, and so what a run of the project cannot avoid."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from xpuify.scan.facts import EntryPoint, Guard, Import
from xpuify.scan.findings import Inventory, Placed

_ASIDE = re.compile(
    r"(?i)(^|/)(tests?|testing|bench(marks?|marking)?|examples?|samples?|demos?|docs?|tutorials?|notebooks?|tools"
    r"|dev|ci|\.github|recipes|contrib|experimental|projects)/|(^|/)(test_|bench(mark)?[_.]|conftest\.)[^/]*$|_tests?\.\w+$"
)
_BUILD_SCRIPTS = ("setup.py", "noxfile.py", "conf.py")

Trail = tuple[Placed[Import], ...]


def is_aside(path: str) -> bool:
    """Whether a file is a test, an example or the like, which the project works without."""
    return bool(_ASIDE.search(path))


class Graph:
    def __init__(self, inventory: Inventory) -> None:
        self._files = {path for path in inventory.files if path.endswith(".py")}
        self._programs = self._files | {each.path for each in inventory.of(Import)}
        tops = (self._top_of(path) for path in self._files if path.endswith("__init__.py"))
        self._roots = sorted({"", "src/", *tops}, key=lambda root: (is_aside(root), root.count("/"), root))
        self._resolved: dict[tuple[str, str], list[str]] = {}
        self._edges: defaultdict[str, list[tuple[str, Placed[Import]]]] = defaultdict(list)
        for placed in inventory.of(Import):
            self._edges[placed.path] += [(target, placed) for target in self._targets(placed)]

        self.entry_points = list(inventory.entry_points) or self._entry_points(inventory)
        self._always = self._search(self.entry_points, {Guard.NONE})
        self._ever = self._search(self.entry_points, set(Guard) - {Guard.TYPING})

    def always_runs(self, path: str) -> bool:
        return path in self._always

    def trail(self, path: str) -> Trail | None:
        """The imports that lead to a file from an entry point: unguarded ones, if there is such a way."""
        came_by = self._always if path in self._always else self._ever
        if path not in came_by:
            return None
        steps: list[Placed[Import]] = []
        while step := came_by[path]:
            steps.append(step)
            path = step.path
        return tuple(reversed(steps))

    def _search(self, starts: Iterable[str], guards: set[Guard]) -> dict[str, Placed[Import] | None]:
        came_by: dict[str, Placed[Import] | None] = dict.fromkeys(starts)
        pending = deque(came_by)
        while pending:
            for target, step in self._edges[pending.popleft()]:
                if target not in came_by and step.fact.guard in guards:
                    came_by[target] = step
                    pending.append(target)
        return came_by

    def _entry_points(self, inventory: Inventory) -> list[str]:
        """Commands, scripts and packages. Tests and examples count only in a project that has nothing else."""
        programs = sorted(path for path in self._programs if PurePosixPath(path).name not in _BUILD_SCRIPTS)
        programs = [path for path in programs if not is_aside(path)] or programs
        imported = {target for path in programs for target, _ in self._edges[path] if target != path}
        declared = [
            file
            for each in inventory.of(EntryPoint)
            if each.fact.module
            for file in self._absolute(each.fact.module, "")
        ]
        packages = [
            path
            for path in programs
            if path.endswith("__init__.py") and path.count("/") <= self._top_of(path).count("/") + 1
        ]
        loose = [path for path in programs if path not in imported and not self._in_package(path)]
        shallowest = min((path.count("/") for path in [*loose, *packages]), default=0)
        is_library = bool(packages) and any(
            PurePosixPath(path).name in ("setup.py", "pyproject.toml") for path in inventory.files
        )
        scripts = [path for path in loose if path.count("/") <= (0 if is_library else shallowest + 1)]
        if scripts and not is_library:
            return [*declared, *scripts]

        # A package whose `__init__` imports none of its modules leaves its users to import them.
        bare = tuple(path.removesuffix("__init__.py") for path in packages if not self._exports_modules(path))
        public = [
            path
            for path in programs
            if path not in imported
            and path.rpartition("/")[0] + "/" in bare
            and not PurePosixPath(path).name.startswith("_")
        ]
        mains = [
            path
            for path in programs
            if path.endswith("/__main__.py") and path.replace("__main__", "__init__") in packages
        ]
        return list(dict.fromkeys([*declared, *packages, *mains, *scripts, *public])) or programs

    def _exports_modules(self, package: str) -> bool:
        return any(
            target != package and "version" not in target and "about" not in target
            for target, _ in self._edges[package]
        )

    def _in_package(self, path: str) -> bool:
        return f"{path.rpartition('/')[0]}/__init__.py".lstrip("/") in self._files

    def _top_of(self, path: str) -> str:
        """The folder from which the outermost package around a file is imported."""
        while "/" in path and self._in_package(path):
            path = path.rpartition("/")[0]
        return path.removesuffix(path.rpartition("/")[2])

    def _targets(self, placed: Placed[Import]) -> Iterator[str]:
        module, folder = placed.fact.module, placed.path.removesuffix(placed.path.rpartition("/")[2])
        relative = module.lstrip(".")
        if relative == module:
            found = self._absolute(module, "" if self._in_package(placed.path) else folder)
        else:
            parts = folder.split("/")[: -(len(module) - len(relative))]
            base = "".join(f"{part}/" for part in parts)
            found = self._under(base, relative) if relative else [f"{base}__init__.py"]
        yield from (each for each in found if each in self._files)
        if found and found[-1].endswith("__init__.py"):
            base = found[-1].removesuffix("__init__.py")
            yield from (each for name in placed.fact.names for each in self._under(base, name) if each in self._files)

    def _absolute(self, module: str, beside: str) -> list[str]:
        if (module, beside) not in self._resolved:
            tries = (self._under(root, module) for root in (beside, *self._roots))
            self._resolved[module, beside] = next(
                (found for found in tries if not self._files.isdisjoint(found)), None
            ) or self._under(beside, module)
        return self._resolved[module, beside]

    def _under(self, base: str, module: str) -> list[str]:
        """The files that importing a module runs: each package on the way, which need not exist, and then itself."""
        found = []
        for part in module.split("."):
            if f"{base}{part}.py" in self._files and f"{base}{part}/__init__.py" not in self._files:
                return [*found, f"{base}{part}.py"]
            base += f"{part}/"
            found.append(f"{base}__init__.py")
        return found
