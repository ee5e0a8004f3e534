"""Trials run in a process of their own, so that a variant which crashes or hangs costs only itself."""

import os
import pickle
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from xpuify import tunings
from xpuify.errors import XpuifyError
from xpuify.tune.findings import Candidate, Finding, Subject
from xpuify.tune.search import Rejected, Timer, search, settings

PATIENCE = 180  # Seconds for one build or launch, beyond 50 times what the launch took in the program.
MOST_CRASHES = 3

Mark = Callable[[str | None], None]  # Says which variant is about to run, or None for work that is no variant's.


class Crashed(Exception):
    def __init__(self, choice: str | None, how: str) -> None:
        super().__init__(how)
        self.choice = choice


@dataclass
class Worker:
    folder: Path
    python: Sequence[str] = (sys.executable, "-P")  # What takes `-m MODULE`.
    environment: dict[str, str] = field(default_factory=lambda: dict(os.environ))

    def call(self, job: Callable[[Mark], Any], patience: float = PATIENCE) -> Any:
        exchange, marker, log = (self.folder / name for name in ("job", "job.marker", "job.log"))
        exchange.write_bytes(pickle.dumps(job))
        marker.write_bytes(pickle.dumps(None))
        with log.open("wb") as output:
            command = [*self.python, "-m", __name__, str(exchange)]
            streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": output}
            process = subprocess.Popen(command, env=self.environment, **streams)
        try:
            while process.poll() is None and time.time() - marker.stat().st_mtime < patience:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(1)
            status = process.poll()
        finally:
            process.kill()
            process.wait()
        if status == 0:
            return pickle.loads(exchange.read_bytes())
        said = log.read_text(errors="replace").strip().rpartition("\n")[2].removeprefix("xpuify: ")
        how = "did not finish" if status is None else f"crashed ({said if status > 0 else f'signal {-status}'})"
        raise Crashed(pickle.loads(marker.read_bytes() or pickle.dumps(None)), how)

    def tune(self, candidate: Candidate, gpu: str, seconds: float) -> Finding:
        finding, banned = candidate.finding, dict[str, str]()
        patience = PATIENCE + 50 * finding.seconds / finding.calls
        while True:
            try:
                return self.call(partial(tune, candidate, gpu, seconds, banned), patience)  # type: ignore[no-any-return]
            except Crashed as crash:
                if crash.choice is None or len(banned) == MOST_CRASHES:
                    finding.left_alone = f"its replay {crash}"
                    return finding
                banned[crash.choice] = f"it {crash}"


def tune(candidate: Candidate, gpu: str, seconds: float, banned: dict[str, str], mark: Mark) -> Finding:
    def prepare(choice: str) -> Timer:
        if choice in banned:
            raise Rejected(banned[choice])
        mark(choice)
        timer = subject.prepare(choice)

        def marked() -> float:
            mark(choice)
            return timer()

        return marked

    try:
        subject = candidate.open(gpu)
        deadline = time.monotonic() + seconds
        outcome = search(prepare, subject.default, subject.axes, lambda: time.monotonic() < deadline, _stored(subject))
        mark(None)
        subject.conclude(candidate.finding, outcome)
        candidate.finding.outcome = outcome
    except (Rejected, XpuifyError) as reason:
        candidate.finding.left_alone = str(reason)
    return candidate.finding


def _stored(subject: Subject) -> str:
    """An earlier winner, if it is still on offer: the program may have dropped an implementation of its own."""
    earlier = next((each for each in tunings.load() if each.key == subject.untuned.key), subject.untuned)
    choice = earlier.specialised_choice or earlier.choice
    return choice if all(value in subject.axes.get(name, ()) for name, value in settings(choice).items()) else ""


def main(exchange: Path) -> None:
    def mark(choice: str | None) -> None:
        exchange.with_suffix(".marker").write_bytes(pickle.dumps(choice))

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A crash is one of the expected outcomes.
    exchange.write_bytes(pickle.dumps(pickle.loads(exchange.read_bytes())(mark)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
