"""Assessing and porting from Python, as the commands do. Neither imports torch; `xpuify.verify` has the rest.

from xpuify import api

assessment = api.assess("path/to/project")
print(assessment.verdict, [blocker.name for blocker in assessment.blockers if blocker.required])
"""

import os
from collections.abc import Callable
from pathlib import Path

from xpuify import assess as assessing
from xpuify.assess.model import Assessment, Blocker, Evidence, Verdict
from xpuify.errors import InputError, XpuifyError
from xpuify.port.diff import diff
from xpuify.port.plan import Change, Plan, plan
from xpuify.port.write import write
from xpuify.report import render
from xpuify.scan.findings import Finding, Inventory
from xpuify.scan.project import Progress

__all__ = [
    "Assessment",
    "Blocker",
    "Change",
    "Evidence",
    "Finding",
    "InputError",
    "Plan",
    "Verdict",
    "XpuifyError",
    "assess",
    "diff",
    "plan",
    "render",
    "write",
]

StrPath = str | os.PathLike[str]


def assess(
    target: StrPath = ".",
    *,
    environment: StrPath | None = None,
    compile: bool = False,
    evidence: StrPath | None = None,
    progress: Progress | None = None,
    announce: Callable[[str], None] = lambda message: None,
) -> Assessment:
    """Assess a folder, file, archive or git URL, which is only read.

    `environment` is an interpreter whose installed packages are followed too. `compile` puts CUDA files through the
    translator's checks. `evidence` is a recording, whose calls are attached to the blockers.
    """
    attach = _attacher(Path(evidence)) if evidence else lambda assessment: assessment
    return attach(
        assessing.assess(
            os.fspath(target),
            environment=os.fspath(environment) if environment else None,
            compiler=_survey if compile else None,
            progress=progress,
            announce=announce,
        )
    )


def _survey(root: Path, inventory: Inventory) -> None:
    from xpuify.translate.survey import survey

    survey(root, inventory)


def _attacher(folder: Path) -> Callable[[Assessment], Assessment]:
    """A bad recording is refused before the scan, which may be long."""
    from xpuify.verify import evidence, recording

    reference = recording.load(folder)
    return lambda assessment: evidence.attached(assessment, reference, folder)
