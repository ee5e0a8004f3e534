"""The CUDA-only components of a project: whether each is required, how it is reached, and its route."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from xpuify.assess.graph import Graph
from xpuify.assess.kernels import own_kernels
from xpuify.assess.layout import is_aside
from xpuify.assess.model import Blocker
from xpuify.assess.needs import Distance, Need, need_at, strongest
from xpuify.catalog.packages import Package, Status, packages
from xpuify.catalog.substitutes import covers, substitutes
from xpuify.catalog.terms import Handling, Route
from xpuify.scan.facts import Import, Requirement, Use
from xpuify.scan.findings import Inventory, Placed
from xpuify.scan.secrets import masked

_HANDLING = {Route.SUBSTITUTE: Handling.RUN, Route.TRANSLATE: Handling.BUILD}


def find(inventory: Inventory, graph: Graph, versions: dict[str, str]) -> list[Blocker]:
    imports = {(each.path, each.line): each.fact for each in inventory.of(Import)}
    blockers = [*_packages(inventory, graph, imports, versions), *own_kernels(inventory, graph, imports)]
    # A version may be a URL with a token in it, and a condition may compare with one.
    blockers = [replace(each, version=masked(each.version), switch=masked(each.switch)) for each in blockers]
    return sorted(blockers, key=lambda blocker: (not blocker.required, blocker.name))


def _packages(
    inventory: Inventory, graph: Graph, imports: dict[tuple[str, int], Import], versions: dict[str, str]
) -> Iterator[Blocker]:
    needs: defaultdict[str, list[Need]] = defaultdict(list)
    for finding in inventory.findings:
        if finding.rule.name == "cuda-package" and (statement := imports.get((finding.path, finding.line))):
            needs[finding.subject].append(need_at(graph, finding, statement.guard, statement.switch, statement.module))
    declarations: defaultdict[str, list[Placed[Requirement]]] = defaultdict(list)
    for each in inventory.of(Requirement):
        if packages()[each.fact.name].status == Status.CUDA_ONLY:
            declarations[each.fact.name].append(each)
    uses: defaultdict[str, set[str]] = defaultdict(set)
    for use in inventory.of(Use):
        uses[use.fact.package].add(use.fact.name.removesuffix(".*"))

    for name in needs.keys() | declarations.keys():
        package, declared = packages()[name], sorted(declarations[name], key=lambda each: bool(each.fact.group))
        need = strongest(needs[name]) if needs[name] else _declared_only(package, declared[0])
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


def _declared_only(package: Package, declared: Placed[Requirement]) -> Need:
    # A GPU build of something else, such as `faiss-gpu`, has no import of its own to look for.
    required = not (package.imports or declared.fact.group or is_aside(declared.path))
    reason = "The project installs it in any case." if required else "It is declared, but the project never imports it."
    distance = Distance.REQUIRED if required else Distance.UNREACHED
    return Need(
        declared.path, declared.line, distance, reason, chain=(f"{declared.path}:{declared.line}", package.name)
    )
