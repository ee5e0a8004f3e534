"""Report what stands between a project and an Intel GPU. The project is only read, never run or changed.

examples:
  xpuify assess
  xpuify assess mamba_ssm-2.2.4.tar.gz -o report.html
  xpuify assess . --env .venv/bin/python
  xpuify assess . --evidence reference
  xpuify assess . --format sarif -o xpuify.sarif --fail-on blocked
"""

import argparse
import sys
from contextlib import closing
from pathlib import Path

from xpuify import api, report
from xpuify.assess.model import Assessment, Verdict
from xpuify.errors import InputError
from xpuify.files import write_output
from xpuify.report import baseline
from xpuify.report.progress import ProgressBar
from xpuify.report.text import printable

FAILING = {None: (), "partial": (Verdict.PARTIAL, Verdict.BLOCKED), "blocked": (Verdict.BLOCKED,)}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "target", metavar="TARGET", nargs="?", default=".", help="a folder, file, archive or git URL (default: here)"
    )
    parser.add_argument(
        "--format", choices=list(report.FORMATS), help="default: FILE's suffix, else md, or colour on a terminal"
    )
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, help="write the report here; print the verdict")
    parser.add_argument("-q", "--quiet", action="store_true", help="print only the verdict")
    parser.add_argument("--fail-on", choices=["partial", "blocked"], help="exit with 1 at this verdict or a worse one")
    parser.add_argument("--compile", action="store_true", help="put CUDA files through the translator's checks too")
    parser.add_argument("--baseline", metavar="SARIF", type=Path, help="exit with 1 at lock-in that this report lacks")
    parser.add_argument("--evidence", metavar="DIR", help="attach a recording's calls to the blockers")
    parser.add_argument("--env", metavar="PYTHON", help="follow imports into this interpreter's installed packages")


def main(options: argparse.Namespace) -> int:
    if options.output:
        _check_output(options.output)
    known = baseline.read(options.baseline) if options.baseline else None
    with closing(ProgressBar(sys.stderr)) as bar:
        assessment = api.assess(
            options.target,
            environment=options.env,
            compile=options.compile,
            evidence=options.evidence,
            progress=bar.update,
            announce=bar.announce,
        )

    if options.output:
        _save(assessment, options.output, options.format)
    if options.output or options.quiet:
        print(report.verdict_line(assessment))
    elif options.format or not sys.stdout.isatty():
        sys.stdout.buffer.write(report.render(assessment, options.format or "md").encode())
        sys.stdout.flush()
    else:
        from xpuify.report import terminal

        terminal.show_assessment(assessment)
    new = [] if known is None else baseline.new_findings(assessment, known)
    for finding in new:
        print(
            printable(f"{finding.path}:{finding.line}: new: {finding.subject} [{finding.rule.name}]"), file=sys.stderr
        )
    return int(bool(new) or assessment.verdict in FAILING[options.fail_on])


def _check_output(path: Path) -> None:
    """Refuse before the scan, which may be long."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; give -o the name of a file, such as {path / 'report.html'}")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}; create it, or give -o another file")


def _save(assessment: Assessment, path: Path, format_name: str | None) -> None:
    suffix = path.suffix.removeprefix(".").lower()
    data = report.render(assessment, format_name or (suffix if suffix in report.FORMATS else "md")).encode()
    try:
        write_output(path, data)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; give -o another file") from None
