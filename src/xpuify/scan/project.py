"""A whole project: what its readers need to know first, and the reading itself."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

from xpuify.scan import settings
from xpuify.scan.facts import Extension, Import, Wrapper
from xpuify.scan.file import scan_file
from xpuify.scan.findings import Inventory, Skipped
from xpuify.scan.hindsight import keep_shared_imports, withdraw_guesses
from xpuify.scan.python.guards import TESTS
from xpuify.scan.source import Context
from xpuify.scan.target import Target
from xpuify.scan.walk import File, walk

Progress = Callable[[int, int], None]

_BATCH_BYTES = 1 << 20
_worker_read: Callable[[list[File]], Inventory]


def scan(target: Target, context: Context | None = None, progress: Progress | None = None) -> Inventory:
    root = target.root
    chosen = settings.load(root)
    found = [File(target.only.name, target.only.stat().st_size)] if target.only else [*walk(root, chosen.exclusion())]
    files = [each for each in found if isinstance(each, File)]
    context = _informed(context or Context(), root, files)

    inventory = Inventory(entry_points=chosen.entry_points)
    inventory.skipped = [*target.skipped, *(each for each in found if isinstance(each, Skipped))]
    batches, done = list(_batches(files)), 0
    for batch, part in zip(batches, _read_all(root, context, batches), strict=True):
        inventory.extend(part)
        done += len(batch)
        if progress:
            progress(done, len(files))

    _reread_callers(root, context, files, inventory)
    findings = [finding for finding in inventory.findings if finding.rule.name not in chosen.ignore]
    if all(finding.rule.name == "requirement-conditional" for finding in findings):
        findings = []  # Asking for JAX or XGBoost does not, by itself, ask for CUDA.
    settled = keep_shared_imports(withdraw_guesses(findings, inventory), inventory)
    inventory.findings = sorted(settled, key=lambda each: (each.path, each.line))
    inventory.skipped = sorted({each.path: each for each in reversed(inventory.skipped)}.values())
    return inventory


def _informed(context: Context, root: Path, files: list[File]) -> Context:
    modules = [file.path.removesuffix(".py").split("/") for file in files if file.path.endswith(".py")]
    packages = {"/".join(parts[:-1]) for parts in modules if parts[-1] == "__init__"}
    # A name is importable at the top if what holds it is no package. Deep in the tree, it takes a package to count.
    own = {
        name
        for parts in modules
        for depth, name in enumerate(parts)
        if "/".join(parts[:depth]) not in packages
        and (depth == len(parts) - 1 == 0 or "/".join(parts[: depth + 1]) in packages)
        and not {"tests", "test"} & set(parts[:depth])
    }
    if "" in packages:
        own.add(root.name)
    context = replace(
        context,
        own_modules=frozenset(own),
        stems=frozenset(name for parts in modules for name in parts),
        has_kernels=any(file.path.endswith((".cu", ".cuh")) for file in files),
    )
    scripts = _read(root, context, [file for file in files if file.path.rpartition("/")[2] == "setup.py"])
    declared = (placed.fact.module for placed in scripts.of(Extension))
    return replace(context, extensions=frozenset(filter(None, declared)))


def _reread_callers(root: Path, context: Context, files: list[File], inventory: Inventory) -> None:
    """A device test may guard a kernel that another file wraps, which is known only once all have been read."""
    wrappers = frozenset(each.fact.name for each in inventory.of(Wrapper))
    tested = {each.path for each in inventory.findings if each.edits and each.rule.name in TESTS}
    callers = {each.path for each in inventory.of(Import) if each.path in tested and wrappers & {*each.fact.names}}
    again = _read(root, replace(context, wrappers=wrappers), [file for file in files if file.path in callers])
    inventory.findings = [*(each for each in inventory.findings if each.path not in callers), *again.findings]
    inventory.digests |= again.digests


def _batches(files: list[File]) -> Iterator[list[File]]:
    cuts, size = [0], 0
    for index, file in enumerate(files, 1):
        size += min(file.size, _BATCH_BYTES // 8)
        if size >= _BATCH_BYTES or index == len(files):
            cuts.append(index)
            size = 0
    return (files[start:end] for start, end in pairwise(cuts))


def _read_all(root: Path, context: Context, batches: list[list[File]]) -> Iterator[Inventory]:
    read = partial(_read, root, context)
    workers = min(os.cpu_count() or 1, len(batches) // 2, 8)
    if workers < 2:
        yield from map(read, batches)
        return
    from concurrent.futures import ProcessPoolExecutor  # Small projects are done before it would have loaded.

    with ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(read,)) as pool:
        yield from pool.map(_work, batches)


def _start_worker(read: Callable[[list[File]], Inventory]) -> None:
    """Each worker is handed the context once, so that what it remembers about the context holds for every batch."""
    global _worker_read
    _worker_read = read


def _work(files: list[File]) -> Inventory:
    return _worker_read(files)


def _read(root: Path, context: Context, files: list[File]) -> Inventory:
    inventory = Inventory()
    for file in files:
        scan_file(root / file.path, file, context, inventory)
    return inventory
