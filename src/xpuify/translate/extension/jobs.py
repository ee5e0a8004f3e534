"""Keeping every core busy across a project's extensions, with no more than MAX_JOBS compilers at a time."""

import copy
import fcntl
import itertools
import os
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from xpuify.translate.extension import journal

_BUILD_TOOLS = ("setuptools.", "distutils.", "torch.", "Cython.")


@contextmanager
def turn() -> Iterator[None]:
    """Wait until this compiler may run."""
    workspace = journal.workspace()
    if workspace is None:
        yield
        return
    for number in itertools.cycle(range(_limit())):
        with (workspace / f"job-{number}.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.1 / _limit())
            else:
                yield
                return


def share_between_extensions(command: Any) -> None:
    """Make setuptools' `build_ext` compile its extensions side by side, unless the project has its own way."""
    if len(command.extensions) > 1 and command.build_extension.__module__.startswith(_BUILD_TOOLS):
        command._build_extensions_serial = command._build_extensions_parallel = lambda: _build_together(command)


def _build_together(command: Any) -> None:
    pool = ThreadPoolExecutor(_limit())
    builds: list[Future[None]] = []
    try:
        for extension in command.extensions:
            builds.append(pool.submit(_build_one, command, extension, builds[-1:]))
        for build in builds:
            build.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _build_one(command: Any, extension: Any, earlier: list[Future[None]]) -> None:
    """In a folder of its own, since two may share a source file. They link in order, since one may need another."""

    def link_in_turn(*arguments: Any, **options: Any) -> None:
        for build in earlier:
            build.result()
        command.compiler.link_shared_object(*arguments, **options)

    own = copy.copy(command)
    own.build_temp = f"{command.build_temp}/{extension.name}"
    own.compiler = copy.copy(command.compiler)
    own.compiler.link_shared_object = link_in_turn
    with command._filter_build_errors(extension):
        own.build_extension(extension)


def _limit() -> int:
    jobs = os.environ.get("MAX_JOBS", "")
    return max(1, int(jobs) if jobs.isdigit() else len(os.sched_getaffinity(0)))
