"""Where a project is entered."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from xpuify.assess.layout import Layout, folder_of, is_aside
from xpuify.scan.facts import EntryPoint, Import
from xpuify.scan.findings import Inventory

_BUILD_SCRIPT = re.compile(r"(^|/)(setup|noxfile|conf|hubconf)\.py$")
_MAIN_SCRIPT = re.compile(
    r"(?i)(^|/)(main|train|run|app|serve|server|cli|infer|inference|generate|predict|launch)\.\w+$"
)


class EntryPoints(NamedTuple):
    main: list[str]  # What any one of these needs, the project needs.
    choices: list[str]  # Users pick among these, so the project needs only what most of them do.


def find_entry_points(inventory: Inventory, layout: Layout, imports: Mapping[str, set[str]]) -> EntryPoints:
    if inventory.entry_points:
        return EntryPoints(list(inventory.entry_points), [])
    programs = sorted(layout.modules | {each.path for each in inventory.of(Import)})
    programs = [path for path in programs if not _BUILD_SCRIPT.search(path)]
    # Tests and examples count only in a project that has nothing else.
    programs = [path for path in programs if not is_aside(path)] or programs
    imported = {target for path in programs for target in imports.get(path, ())}
    unimported = [path for path in programs if path not in imported and not path.endswith("__init__.py")]

    named = (layout.absolute(each.fact.module) for each in inventory.of(EntryPoint) if each.fact.module)
    commands = [files[-1] for files in named if files[-1] in layout.modules]
    packages = [path for path in programs if path.endswith("__init__.py") and _is_outermost(layout, path)]
    scripts = _shallowest([path for path in unimported if not layout.in_package(path)], slack=1)
    if packages and ({"setup.py", "pyproject.toml", "setup.cfg"} & {*inventory.files} or not scripts):
        return _of_library(_shallowest(packages, slack=0), commands, unimported, imports)
    main = _shallowest([path for path in scripts if _MAIN_SCRIPT.search(path)], slack=0)
    return EntryPoints([*commands, *main], [path for path in scripts if path not in main] if scripts else programs)


def _of_library(
    packages: list[str], commands: list[str], unimported: list[str], imports: Mapping[str, set[str]]
) -> EntryPoints:
    # A package whose `__init__` imports none of its modules leaves its users to import them.
    bare = [each for each in packages if all(re.search("version|about", path) for path in imports.get(each, ()))]
    folders = {folder_of(each) for each in bare}
    inside = [path for path in unimported if path.startswith(tuple(folders)) and not re.search("version|about", path)]
    scripts = [path for path in unimported if "/" not in path and _MAIN_SCRIPT.search(path)]
    if len(commands) > 1:
        return EntryPoints([*packages, *scripts], [*commands, *_shallowest(inside, slack=0)])
    return EntryPoints([*packages, *commands, *scripts], _shallowest(inside, slack=0))


def _is_outermost(layout: Layout, package: str) -> bool:
    return package.count("/") <= layout.import_root(package).count("/") + 1


def _shallowest(paths: list[str], slack: int) -> list[str]:
    depth = min((path.count("/") for path in paths), default=0) + slack
    return [path for path in paths if path.count("/") <= depth]
