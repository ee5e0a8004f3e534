"""An assessment, as every report format receives it."""

from dataclasses import dataclass
from enum import StrEnum

from xpuify.catalog.terms import Handling, Route
from xpuify.scan.findings import Finding, Skipped


class Verdict(StrEnum):
    COMPLETE = "COMPLETE"
    PARTIAL = "PARTIAL"
    BLOCKED = "BLOCKED"


class RepoClass(StrEnum):
    TRAINING_SCRIPT = "training-script"
    API_FIRST = "api-first"
    SERVING_LAUNCH = "serving-launch"
    KERNEL = "kernel"
    NO_CUDA = "no-cuda"


@dataclass(frozen=True)
class RecordedTensor:
    label: str
    shape: tuple[int, ...]
    dtype: str
    least: float | None = None  # Given for outputs, where it is finite.
    greatest: float | None = None


@dataclass(frozen=True)
class RecordedCall:
    """The first call of an operation with one set of shapes and dtypes."""

    operation: str
    site: str  # "file:line".
    count: int  # Of all the operation's calls, whatever their shapes.
    inputs: tuple[RecordedTensor, ...]
    arguments: dict[str, bool | int | float | str | None]
    outputs: tuple[RecordedTensor, ...]
    stored: tuple[str, ...]  # The names of its whole inputs and outputs in the recording's calls.safetensors.


@dataclass(frozen=True)
class Evidence:
    recording: str
    device: str
    revision: str
    calls: tuple[RecordedCall, ...]


@dataclass(frozen=True)
class Blocker:
    """A CUDA-only component, whether or not xpuify has a way past it."""

    name: str  # The normalised distribution name, or "cuda-extension" for the project's own kernels.
    required: bool
    reason: str  # Why it is required, or why it is optional.
    switch: str  # What avoids it: a condition, a function not to call, an extra not to install.
    route: Route
    handling: Handling
    advice: str
    version: str
    path: str
    line: int
    chain: tuple[str, ...]  # "file:line" of each import from an entry point, then the name that is imported.
    operation: str  # What the component computes.
    uses: tuple[str, ...]  # The names of it that the project reaches.
    evidence: Evidence | None = None


@dataclass(frozen=True)
class Provider:
    """One thing to change so that a client of NVIDIA's cloud API talks to another server."""

    kind: str  # "endpoint", "key", "model" or "client".
    value: str
    change: str
    path: str  # Of its first use.
    line: int
    count: int


@dataclass(frozen=True)
class Step:
    purpose: str
    command: str  # Ready to paste; empty for work by hand.
    skill: str = ""  # The matching skill of intel/gpu-ai-skills.


@dataclass(frozen=True)
class Assessment:
    path: str  # The folder, file, archive or URL that was assessed.
    revision: str  # A git commit or an archive's digest; empty if it has none.
    verdict: Verdict
    decided_by: str  # One sentence: the rule that gave the verdict.
    repo_class: RepoClass  # The dominant part.
    mixed: bool  # Whether other parts are substantial too.
    files_read: int
    findings: list[Finding]  # By path, then line.
    blockers: list[Blocker]  # The required ones first.
    providers: list[Provider]
    skipped: list[Skipped]
    next_steps: list[Step]
