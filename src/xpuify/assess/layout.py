"""Where a project's Python files lie, and which of them an import runs."""

import re
from collections.abc import Iterable

from xpuify.scan.facts import Import

_ASIDE_FOLDERS = (
    r"tests?|testing|unittests?|bench(marks?|marking)?|examples?|samples?|demos?|docs?|tutorials?|notebooks?|tools"
    r"|dev|ci|\.github|recipes|contrib|experimental|projects"
)
_ASIDE = re.compile(rf"(?i)(^|/)(({_ASIDE_FOLDERS})/|(test_|bench(mark)?[_.]|conftest\.)[^/]*$)|_tests?\.\w+$")


def is_aside(path: str) -> bool:
    """Whether a file is a test, an example or the like, which the project works without."""
    return bool(_ASIDE.search(path))


def folder_of(path: str) -> str:
    """Ending in a slash, or empty at the root."""
    return path[: path.rfind("/") + 1]


class Layout:
    def __init__(self, files: Iterable[str]) -> None:
        self.modules = {path for path in files if path.endswith(".py")}
        roots = (self.import_root(path) for path in self.modules if path.endswith("__init__.py"))
        self._roots = sorted({"", "src/", *roots}, key=lambda root: (is_aside(root), root.count("/"), root))
        self._resolved: dict[tuple[str, str], list[str]] = {}

    def in_package(self, path: str) -> bool:
        return "/" in path and f"{folder_of(path)}__init__.py" in self.modules

    def import_root(self, path: str) -> str:
        """The folder from which the outermost package around a file is imported."""
        while self.in_package(path):
            path = folder_of(path)[:-1]
        return folder_of(path)

    def files_run_by(self, statement: Import, importer: str) -> list[str]:
        name = statement.module.lstrip(".")
        if level := len(statement.module) - len(name):
            base = "".join(f"{part}/" for part in importer.split("/")[:-level])
            found = self._under(base, name) if name else [f"{base}__init__.py"]
        else:
            found = self.absolute(name, self.import_root(importer))
        if found[-1].endswith("__init__.py"):
            found = [
                *found,
                *(each for member in statement.names for each in self._under(folder_of(found[-1]), member)),
            ]
        return [path for path in found if path in self.modules]

    def absolute(self, module: str, beside: str = "") -> list[str]:
        if (module, beside) not in self._resolved:
            tries = [self._under(root, module) for root in (beside, *self._roots)]
            self._resolved[module, beside] = next(
                (each for each in tries if not self.modules.isdisjoint(each)), tries[0]
            )
        return self._resolved[module, beside]

    def _under(self, base: str, module: str) -> list[str]:
        """The files that importing a module runs: each package on the way, which need not exist, and then itself."""
        found: list[str] = []
        for part in module.split("."):
            if f"{base}{part}.py" in self.modules and f"{base}{part}/__init__.py" not in self.modules:
                return [*found, f"{base}{part}.py"]
            base += f"{part}/"
            found.append(f"{base}__init__.py")
        return found
