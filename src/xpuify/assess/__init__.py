"""Findings in; blockers, routes and a verdict out."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from xpuify.assess import blockers, steps, usage, verdict
from xpuify.assess.graph import Graph
from xpuify.assess.layout import is_aside
from xpuify.assess.model import Assessment, Blocker, Provider
from xpuify.assess.texts import Texts
from xpuify.catalog.terms import Handling
from xpuify.scan import providers
from xpuify.scan.facts import ProviderUse
from xpuify.scan.findings import Finding, Inventory, Placed
from xpuify.scan.project import Progress, scan
from xpuify.scan.secrets import masked
from xpuify.scan.target import opened


def assess(
    target: str = ".",
    *,
    environment: str | None = None,
    compiler: Callable[[Path, Inventory], None] | None = None,
    progress: Progress | None = None,
    announce: Callable[[str], None] = lambda message: None,
) -> Assessment:
    """Assess a folder, file, archive or git URL. `environment` is an interpreter whose packages are followed too."""
    with opened(str(target), announce) as place:
        inventory = scan(place, progress=progress)
        if compiler:
            compiler(place.root, inventory)
        files_read, versions = len(inventory.files), dict[str, str]()
        graph = Graph(inventory)
        used = usage.usage(inventory, graph, Texts(place.root, is_one_file=bool(place.only)))
    if environment:
        versions = _add_environment(inventory, environment)
        graph = Graph(inventory, graph.entry_points)

    found = blockers.find(inventory, graph, versions)
    findings = _routed(inventory.findings, found)
    swaps = _providers(inventory)
    result, decided_by = verdict.decide(findings, found, swaps, inventory.skipped)
    repo_class, mixed = verdict.classify(findings, swaps)
    is_on_disk = place.label == str(place.only or place.root)
    folder = str(target) if is_on_disk else None
    return Assessment(
        path=place.label,
        revision=place.revision,
        verdict=result,
        decided_by=decided_by,
        repo_class=repo_class,
        mixed=mixed,
        files_read=files_read,
        findings=findings,
        blockers=found,
        providers=swaps,
        skipped=inventory.skipped,
        next_steps=list(steps.next_steps(folder, findings, found, swaps, used, is_one_file=bool(place.only))),
    )


def _add_environment(inventory: Inventory, python: str) -> dict[str, str]:
    """Add the CUDA-only imports of the installed packages that the project reaches, and return their versions."""
    from xpuify.assess import environment  # importlib.metadata is slow to load.

    folders = environment.site_folders(python)
    reached = environment.follow(inventory, folders)
    reached.findings = [each for each in reached.findings if each.rule.name == "cuda-package"]
    inventory.extend(reached)
    return environment.versions(folders)


def _routed(findings: list[Finding], found: list[Blocker]) -> list[Finding]:
    """A package has one route for the whole project, which each of its findings then takes."""
    by_name = {blocker.name: blocker for blocker in found}
    return [
        replace(each, handling=blocker.handling, route=blocker.route)
        if each.rule.name in ("cuda-package", "requirement-cuda-only")
        and each.handling not in (Handling.NONE, Handling.PORT)
        and (blocker := by_name.get(each.subject))
        else each
        for each in findings
    ]


def _providers(inventory: Inventory) -> list[Provider]:
    uses: defaultdict[tuple[str, str], list[Placed[ProviderUse]]] = defaultdict(list)
    for each in sorted(inventory.of(ProviderUse), key=lambda each: (is_aside(each.path), each.path, each.line)):
        uses[each.fact.kind, each.fact.value].append(each)
    if all(kind == "model" for kind, _ in uses):
        return []  # A model named nvidia/… may as well come from the hub.
    return [
        Provider(kind, masked(value), providers.change(kind, value), places[0].path, places[0].line, len(places))
        for (kind, value), places in sorted(uses.items())
    ]
