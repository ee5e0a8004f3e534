"""The project's own CUDA kernels, as a blocker."""

import re
from collections.abc import Iterator
from itertools import chain

from xpuify.assess.graph import Graph
from xpuify.assess.layout import folder_of, is_aside
from xpuify.assess.model import Blocker
from xpuify.assess.needs import Distance, Need, need_at, strongest
from xpuify.catalog.terms import Area, Handling, Route
from xpuify.scan.facts import Extension, Guard, Import
from xpuify.scan.findings import Finding, Inventory, Placed

OWN_KERNELS = "cuda-extension"

_OPT_IN = re.compile(r"environ|getenv|^[A-Z_]+( ==|$)")


def own_kernels(inventory: Inventory, graph: Graph, imports: dict[tuple[str, int], Import]) -> Iterator[Blocker]:
    native = [each for each in inventory.findings if each.rule.area == Area.KERNEL and each.rule.tier == 5]
    kernels = [each for each in native if each.rule.name == "cuda-kernel"]
    extensions = inventory.of(Extension)
    if not (kernels or extensions):
        return
    loaded = [(each, imports.get((each.path, each.line))) for each in native if each.rule.name == "compiled-module"]
    needs = [need_at(graph, each, how.guard, how.switch, each.subject) for each, how in loaded if how]
    needs += [
        need_at(graph, each, each.fact.guard, each.fact.switch, each.fact.module or "load()")
        for each in extensions
        if each.fact.just_in_time
    ]
    need = strongest(needs) if needs else None
    if need is None or not need.required:
        need = _built(inventory, kernels, extensions, need)

    refused = _refused(native)
    is_built = extensions or is_extension(inventory)
    advice = "Build it with `xpuify build`." if is_built else "Compile it with `xpuify cc` in place of nvcc."
    # A failed import of a part is often caught only to build it, so what counts is whether its file runs at all.
    loaders = [need_at(graph, each, Guard.NONE, "", each.subject) for each, how in loaded if how and refused]
    if spared := _avoidable(refused, _build_folders(inventory.findings), loaders):
        part, switch = spared
        advice += f" Leave out `{part}`: {switch} {_why(refused)}"
        refused = []
    elif refused:
        advice = _why(refused)
    yield Blocker(
        name=OWN_KERNELS,
        required=need.required,
        reason=need.reason,
        switch=need.switch,
        route=Route.BOUNDARY if refused else Route.TRANSLATE,
        handling=Handling.MANUAL if refused else Handling.BUILD,
        advice=advice.strip(),
        version="",
        path=need.path,
        line=need.line,
        chain=need.chain,
        operation=f"the project's own kernels ({len(kernels)} found)",
        uses=tuple(sorted({each.subject for each, how in loaded if not how})),
    )


def is_extension(inventory: Inventory) -> bool:
    """Whether it is a Python package whose CMake build uses torch's CUDA API, which only `xpuify build` supplies."""
    uses_torch = any(each.rule.name == "cuda-torch-cpp-api" and not is_aside(each.path) for each in inventory.findings)
    files = set(inventory.files)
    return uses_torch and "CMakeLists.txt" in files and not files.isdisjoint(["pyproject.toml", "setup.py"])


def translatable_builds(findings: list[Finding]) -> list[str]:
    """The folders of the setup scripts whose kernels have a route. One at the root stands for all."""
    folders = _build_folders(findings)
    stuck = {_part_of(each.path, folders) for each in _refused(findings)}
    main = [folder for folder in folders if not is_aside(folder)] or folders
    return [""] if "" in folders else [folder for folder in main if folder not in stuck]


def _build_folders(findings: list[Finding]) -> list[str]:
    scripts = {each.path for each in findings if each.rule.name == "cuda-extension"}
    return sorted(folder_of(path) for path in scripts if path == f"{folder_of(path)}setup.py")


def _part_of(path: str, folders: list[str]) -> str:
    return max((folder for folder in folders if path.startswith(folder)), key=len, default="")


def _refused(findings: list[Finding]) -> list[Finding]:
    native = (each for each in findings if each.rule.area == Area.KERNEL and each.rule.tier == 5)
    refused = (each for each in native if each.route == Route.BOUNDARY and "compiled only under" not in each.note)
    return [each for each in refused if not is_aside(each.path)]


def _why(refused: list[Finding]) -> str:
    subjects = ", ".join(f"`{subject}`" for subject in list(dict.fromkeys(each.subject for each in refused))[:3])
    return f"It uses {subjects}, which cannot be translated (`{refused[0].path}:{refused[0].line}`). {refused[0].note}"


def _avoidable(refused: list[Finding], folders: list[str], loaders: list[Need]) -> tuple[str, str] | None:
    """Where extensions are built apart, the refused ones and how to avoid them, if the project runs without them."""
    parts = sorted({_part_of(each.path, folders) for each in refused})
    if not parts or "" in {*parts, *folders} or len(parts) == len(folders):
        return None
    asked = [[each for each in loaders if each.path.startswith(part)] for part in parts]
    if not all(asked) or any(each.required for each in chain(*asked)):
        return None
    return "`, `".join(parts), " ".join(dict.fromkeys(strongest(each).switch for each in asked))


def _built(
    inventory: Inventory, kernels: list[Finding], extensions: list[Placed[Extension]], optional: Need | None
) -> Need:
    """Whether kernels that no entry point is seen to import are needed even so, judged by how they are built."""
    main = [each for each in extensions if not is_aside(each.path)]
    is_prebuilt_too = any(not each.fact.just_in_time for each in main)
    # A build that cannot be switched off, or one that runs on first use, is the only way that the operations exist.
    firm = [
        each
        for each in main
        if (each.path == "setup.py" and each.fact.guard == Guard.NONE)
        or (each.fact.just_in_time and is_prebuilt_too and not _OPT_IN.search(each.fact.switch))
    ]
    if firm:
        reason = "The project cannot be installed or used without building it."
        return Need(firm[0].path, firm[0].line, Distance.REQUIRED, reason, chain=optional.chain if optional else ())
    if optional and (main or not kernels or optional.switch):
        return optional
    places: list[Finding | Placed[Extension]] = [*extensions, *kernels]
    first = min(places, key=lambda each: is_aside(each.path))
    has_python = any(path.endswith(".py") and not is_aside(path) and path != "setup.py" for path in inventory.files)
    if is_aside(first.path) and has_python:
        return Need(first.path, first.line, Distance.UNREACHED, "Only tests, examples or tools have kernels.")
    if isinstance(first, Placed) and first.fact.guard == Guard.CONDITION and first.path == "setup.py":
        return Need(
            first.path,
            first.line,
            Distance.GUARDED,
            "Its build is behind a condition.",
            f"Keep `{first.fact.switch}` false.",
        )
    return Need(first.path, first.line, Distance.REQUIRED, "The project's build compiles CUDA source.")
