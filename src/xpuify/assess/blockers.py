"""The CUDA-only components of a project: whether each is required, how it is reached, and its route."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from xpuify.assess.graph import Graph
from xpuify.assess.layout import is_aside
from xpuify.assess.model import Blocker
from xpuify.catalog.packages import Package, Status, packages
from xpuify.catalog.substitutes import covers, substitutes
from xpuify.catalog.terms import Area, Handling, Route
from xpuify.scan.facts import Extension, Guard, Import, Requirement, Use
from xpuify.scan.findings import Finding, Inventory, Placed
from xpuify.scan.secrets import masked

OWN_KERNELS = "cuda-extension"

_HANDLING = {Route.SUBSTITUTE: Handling.RUN, Route.TRANSLATE: Handling.BUILD}
_OPT_IN = re.compile(r"environ|getenv|^[A-Z_]+( ==|$)")


@dataclass(frozen=True)
class _Need:
    """One place where a component is asked for."""

    path: str
    line: int
    required: bool
    reason: str
    switch: str = ""
    chain: tuple[str, ...] = ()


def find(inventory: Inventory, graph: Graph, versions: dict[str, str]) -> list[Blocker]:
    imports = {(each.path, each.line): each.fact for each in inventory.of(Import)}
    blockers = [*_packages(inventory, graph, imports, versions), *_own_kernels(inventory, graph, imports)]
    # A version may be a URL with a token in it, and a condition may compare with one.
    blockers = [replace(each, version=masked(each.version), switch=masked(each.switch)) for each in blockers]
    return sorted(blockers, key=lambda blocker: (not blocker.required, blocker.name))


def _packages(
    inventory: Inventory, graph: Graph, imports: dict[tuple[str, int], Import], versions: dict[str, str]
) -> Iterator[Blocker]:
    needs: defaultdict[str, list[_Need]] = defaultdict(list)
    for finding in inventory.findings:
        if finding.rule.name == "cuda-package" and (statement := imports.get((finding.path, finding.line))):
            needs[finding.subject].append(_need(graph, finding, statement.guard, statement.switch, statement.module))
    declarations: defaultdict[str, list[Placed[Requirement]]] = defaultdict(list)
    for each in inventory.of(Requirement):
        if packages()[each.fact.name].status == Status.CUDA_ONLY:
            declarations[each.fact.name].append(each)
    uses: defaultdict[str, set[str]] = defaultdict(set)
    for use in inventory.of(Use):
        uses[use.fact.package].add(use.fact.name.removesuffix(".*"))

    for name in needs.keys() | declarations.keys():
        package, declared = packages()[name], sorted(declarations[name], key=lambda each: bool(each.fact.group))
        need = _strongest(needs[name]) if needs[name] else _declared_only(package, declared[0])
        names = sorted(use for use in uses[name] if not any(other.startswith(f"{use}.") for other in uses[name]))
        missing = [each for each in names if not covers(name, each)]
        route = _route(package, is_supplied=name in substitutes() and not missing)
        extra = declared[0].fact.group if declared else ""
        yield Blocker(
            name=name,
            required=need.required,
            reason=need.reason,
            switch="" if need.required else need.switch or (f"Leave out `{extra}`." if extra else ""),
            route=route,
            handling=_HANDLING.get(route, Handling.MANUAL),
            advice=_advice(package, names, missing),
            version=versions.get(name) or next((each.fact.version for each in declared if each.fact.version), ""),
            path=need.path,
            line=need.line,
            chain=need.chain,
            operation=package.operation,
            uses=tuple(names),
        )


def _route(package: Package, is_supplied: bool) -> Route:
    """A substitute is a route only if it covers every name that the project uses."""
    if is_supplied:
        return Route.SUBSTITUTE
    return Route.BOUNDARY if package.route == Route.SUBSTITUTE else package.route


def _advice(package: Package, names: list[str], missing: list[str]) -> str:
    if package.name in substitutes() and not missing:
        return "`xpuify run` supplies each name that the project uses."
    if package.name in substitutes():
        listed = ", ".join(f"`{name}`" for name in missing[:3]) + " and more" * (len(missing) > 3)
        return f"`xpuify run` supplies some of it, but not {listed}. {package.advice}"
    return package.advice


def _declared_only(package: Package, declared: Placed[Requirement]) -> _Need:
    # A GPU build of something else, such as `faiss-gpu`, has no import of its own to look for.
    required = not (package.imports or declared.fact.group or is_aside(declared.path))
    reason = "The project installs it in any case." if required else "It is declared, but the project never imports it."
    return _Need(
        declared.path, declared.line, required, reason, chain=(f"{declared.path}:{declared.line}", package.name)
    )


def _need(graph: Graph, at: Finding | Placed[Extension], guard: Guard, switch: str, name: str) -> _Need:
    trail = graph.trail(at.path)
    steps = [
        *((step.path, step.line, step.fact.guard, step.fact.switch) for step in trail or ()),
        (at.path, at.line, guard, switch),
    ]
    chain = (*(f"{path}:{line}" for path, line, _, _ in steps), name)
    if trail is None and guard == Guard.NONE:
        where = "tests, examples or tools" if is_aside(at.path) else "files that no entry point imports"
        return _Need(at.path, at.line, False, f"Only {where} reach it.", f"Do not import `{at.path}`.", chain)
    for path, line, step_guard, step_switch in reversed(steps):
        if step_guard != Guard.NONE:
            reason, avoid = _GUARDS[step_guard]
            return _Need(at.path, at.line, False, reason.format(f"`{path}:{line}`"), avoid.format(step_switch), chain)
    if not graph.is_unavoidable(at.path):
        reason = f"`{steps[0][0]}` needs it, but most of the project does not."
        return _Need(at.path, at.line, False, reason, f"Do not use `{steps[0][0]}`.", chain)
    return _Need(at.path, at.line, True, f"`{steps[0][0]}` cannot be imported or run without it.", chain=chain)


_GUARDS = {
    Guard.TRY: ("Its absence is caught, at {}.", "Leave it uninstalled."),
    Guard.CONDITION: ("It is behind a condition, at {}.", "Keep `{}` false."),
    Guard.FUNCTION: ("It is imported on demand, at {}.", "Do not call `{}`."),
    Guard.TYPING: ("Only a type checker imports it, at {}.", ""),
}


def _strongest(needs: list[_Need]) -> _Need:
    return min(needs, key=lambda need: (not need.required, is_aside(need.path), need.reason.startswith("Only")))


def _own_kernels(inventory: Inventory, graph: Graph, imports: dict[tuple[str, int], Import]) -> Iterator[Blocker]:
    native = [each for each in inventory.findings if each.rule.area == Area.KERNEL and each.rule.tier == 5]
    kernels = [each for each in native if each.rule.name == "cuda-kernel"]
    extensions = inventory.of(Extension)
    if not (kernels or extensions):
        return
    loaded = [(each, imports.get((each.path, each.line))) for each in native if each.rule.name == "compiled-module"]
    needs = [_need(graph, each, how.guard, how.switch, each.subject) for each, how in loaded if how]
    needs += [
        _need(graph, each, each.fact.guard, each.fact.switch, each.fact.module or "load()")
        for each in extensions
        if each.fact.just_in_time
    ]
    need = _strongest(needs) if needs else None
    if need is None or not need.required:
        need = _built(inventory, kernels, extensions, need)

    refused = [each for each in native if each.route == Route.BOUNDARY and "compiled only under" not in each.note]
    refused = [each for each in refused if not is_aside(each.path)]
    advice = "Build it with `xpuify build`." if extensions else "Compile it with `xpuify cc` in place of nvcc."
    if refused:
        subjects = ", ".join(f"`{subject}`" for subject in list(dict.fromkeys(each.subject for each in refused))[:3])
        advice = (
            f"It uses {subjects}, which cannot be translated (`{refused[0].path}:{refused[0].line}`). {refused[0].note}"
        )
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


def _built(
    inventory: Inventory, kernels: list[Finding], extensions: list[Placed[Extension]], optional: _Need | None
) -> _Need:
    """Whether kernels that no entry point is seen to import are needed even so, judged by how they are built."""
    main = [each for each in extensions if not is_aside(each.path)]
    is_caught = optional is not None and optional.reason.startswith("Its absence")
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
        return _Need(firm[0].path, firm[0].line, True, reason, chain=optional.chain if optional else ())
    if optional and (is_caught or main or not kernels or optional.switch):
        return optional
    places: list[Finding | Placed[Extension]] = [*extensions, *kernels]
    first = min(places, key=lambda each: is_aside(each.path))
    has_python = any(path.endswith(".py") and not is_aside(path) and path != "setup.py" for path in inventory.files)
    if is_aside(first.path) and has_python:
        return _Need(first.path, first.line, False, "Only tests, examples or tools have kernels.")
    if isinstance(first, Placed) and first.fact.guard == Guard.CONDITION and first.path == "setup.py":
        return _Need(
            first.path, first.line, False, "Its build is behind a condition.", f"Keep `{first.fact.switch}` false."
        )
    return _Need(first.path, first.line, True, "The project's build compiles CUDA source.")
