"""Running a project's own build, in a copy, with our compilers."""

import fcntl
import os
import re
import signal
import subprocess
import tomllib
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.requirements import Requirement
from pyproject_hooks import BackendUnavailable, BuildBackendHookCaller

from xpuify import cache
from xpuify.catalog import cuda_parts
from xpuify.errors import InputError, XpuifyError
from xpuify.translate import toolchain
from xpuify.translate.extension import journal, sources, toolkit, wheels

Tell = Callable[[str], None]

_SHOWN_LINES = 25
_MISSING_HEADER = re.compile(r"fatal error: '?([^\s':]+)(?:' file not found|: No such file)")


def build(target: str, output: Path, tell: Tell, allow_missing: bool = False) -> Path:
    """Build a folder, an sdist or `NAME==VERSION` into a wheel in `output`."""
    origin = sources.locate(target)
    if output.exists() and not output.is_dir():
        raise InputError(f"{output} is a file; name a folder for the wheel")
    toolchain.clang()
    environment = {**os.environ, **toolkit.environment(), journal.ALLOW_MISSING: "1" * allow_missing}
    python_path = [str(toolkit.home() / "python"), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    environment["PYTHONPATH"] = os.pathsep.join(str(Path(folder).absolute()) for folder in python_path if folder)

    tell(f"Building {target} in a copy. This runs the project's own build code.")
    if isinstance(origin, Requirement):
        origin = sources.download(origin)
    workspace = cache.directory() / "builds" / cache.key(str(origin))
    workspace.mkdir(parents=True, exist_ok=True)
    with _locked(workspace, tell) as lock, TemporaryDirectory(dir=workspace) as scratch:
        root = sources.copy(origin, workspace / "source")
        run = _Run(root, workspace, {**environment, journal.WORKSPACE: str(workspace)}, tell, lock)
        return wheels.finish(run.make_wheel(Path(scratch)), output)


@contextmanager
def _locked(workspace: Path, tell: Tell) -> Iterator[int]:
    """The back end is handed this descriptor: if it outlives a killed command, the next build waits for it."""
    with Path(f"{workspace}.lock").open("ab") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            tell("Waiting for another build of this project to end.")
            fcntl.flock(file, fcntl.LOCK_EX)
        yield file.fileno()
        fcntl.flock(file, fcntl.LOCK_UN)  # A daemon that the build started, such as ccache's, may have it open too.


class _Run:
    """One run of the project's build back end."""

    def __init__(self, root: Path, workspace: Path, environment: Mapping[str, str], tell: Tell, lock: int) -> None:
        self.root, self.environment, self.tell, self.lock = root, environment, tell, lock
        self.journal, self.log = workspace / journal.FILE, workspace / "build.log"
        self.failures: list[journal.Compiled] = []
        self.notes: set[str] = set()
        try:
            settings = root / "pyproject.toml"
            self.system = tomllib.loads(settings.read_text("utf-8-sig") if settings.exists() else "").get(
                "build-system", {}
            )
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"the project's pyproject.toml is not valid TOML: {error}") from None

    def make_wheel(self, folder: Path) -> Path:
        name = self.system.get("build-backend", "setuptools.build_meta:__legacy__")
        backend = BuildBackendHookCaller(str(self.root), name, self.system.get("backend-path"), self._watch)
        try:
            with warnings.catch_warnings(action="ignore"):  # They are for the project's authors.
                return folder / backend.build_wheel(str(folder))
        except BackendUnavailable:
            raise XpuifyError(f"the project builds with {name}, which is not installed{self._lacking()}") from None

    def _watch(
        self, cmd: Sequence[str], cwd: str | None = None, extra_environ: Mapping[str, str] | None = None
    ) -> None:
        self.journal.write_bytes(b"")
        with self.log.open("wb") as log, self.journal.open("rb") as entries:
            environment = {**self.environment, **(extra_environ or {})}
            process = subprocess.Popen(
                cmd, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log, pass_fds=[self.lock]
            )
            try:
                while not _has_ended(process):
                    self._report(journal.read_new(entries))
            finally:
                process.send_signal(signal.SIGINT)
                process.wait()
            self._report(journal.read_new(entries))
        # Some builds carry on without a CUDA extension that fails to compile.
        if process.returncode or any(failure.source.endswith(".cu") for failure in self.failures):
            raise XpuifyError(f"{self._cause()}\nThe whole log is in {self.log}")

    def _report(self, entries: list[journal.Compiled]) -> None:
        for entry in entries:
            if "/CMakeFiles/" in entry.source:
                continue  # CMake is trying the compiler out.
            time = f" ({entry.seconds:.0f} s)" if entry.outcome == "compiled" else ""
            self.tell(f"  {entry.outcome:9} {self._relative(entry.source)}{time}")
            if entry.outcome == "failed":
                self.failures.append(entry)
                continue
            for line in self._relative(entry.messages).splitlines():
                if "warning:" in line and re.search("xpuify:|Intel GPU", line) and line not in self.notes:
                    self.notes.add(line)
                    self.tell(f"    {line}")

    def _cause(self) -> str:
        if not self.failures:
            ending = self.log.read_text(errors="replace").strip().splitlines()[-_SHOWN_LINES:]
            return self._relative("\n".join([f"the project's build failed{self._lacking()}:", *ending]))
        failure = self.failures[0]
        header = _MISSING_HEADER.search(failure.messages)
        if header and (part := cuda_parts.by_header(header[1])) and part.instead:
            return f"{self._relative(failure.source)} needs {part.name}, which is only for NVIDIA; {part.instead}"
        lines = [line for line in failure.messages.splitlines() if not line.startswith("In file included from")]
        first = next((index for index, line in enumerate(lines) if "error:" in line), 0)
        shown = [f"{failure.source} did not compile:", *lines[first : first + _SHOWN_LINES]]
        if "cannot be translated" in failure.messages:
            shown.append("With --allow-missing the other kernels are built, and these raise when called.")
        return self._relative("\n".join(shown))

    def _lacking(self) -> str:
        """The build is not isolated, because it must see the user's own torch."""
        wanted = [Requirement(line) for line in self.system.get("requires", [])]
        names = [each.name for each in wanted if not each.marker or each.marker.evaluate()]
        absent = [name for name in names if not any(metadata.distributions(name=name))]
        return f" (its build requirements are not all here: pip install {' '.join(absent)})" if absent else ""

    def _relative(self, text: str) -> str:
        return text.replace(f"{self.root}/", "")


def _has_ended(process: subprocess.Popen[bytes]) -> bool:
    try:
        process.wait(0.2)
    except subprocess.TimeoutExpired:
        return False
    return True
