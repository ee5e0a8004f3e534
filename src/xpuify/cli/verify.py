"""Record what a script computes on a reference device, or check that its port computes the same.

A check names the first operation that differs, saves a script that reproduces it, and writes the porting report.
A compiled program is compared by what it prints.

examples:
  xpuify verify record -o reference --steps 20 train.py     # beside an NVIDIA GPU; or add --device cpu
  xpuify verify check reference                             # beside an Intel GPU; or add --device rehearsal
  xpuify verify check reference --no-redirect train_xpu.py --batch 8
  xpuify verify record -o printed ./built-by-nvcc && xpuify verify check printed ./built-by-xpuify
"""

import argparse
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xpuify.errors import InputError

if TYPE_CHECKING:  # The verifier is imported only when it runs, so that --help needs no extra.
    from xpuify.verify.job import Device
    from xpuify.verify.printed.stored import Printout
    from xpuify.verify.recording import Recording

_STYLE = argparse.RawDescriptionHelpFormatter
_CHECK_USAGE = "%(prog)s DIR [options] [SCRIPT [ARGS]]"
_RECORD_EXAMPLES = """examples:
  xpuify verify record -o reference --steps 20 train.py --batch 8
  xpuify verify record -o printed ./built-by-nvcc 1000
"""
_CHECK_EXAMPLES = """examples:
  xpuify verify check reference --device rehearsal
  xpuify verify check printed --ignore 'Device: *' ./built-by-xpuify 1000
"""


def pass_through(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("xpuify verify", description=__doc__, formatter_class=_STYLE)
    configure(parser)
    options = parser.parse_args(arguments)
    if options.action == "record":
        return _record(options, options.command[options.command[:1] == ["--"] :])
    # Options may also stand between the recording and the script, so what followed the recording is read again.
    after = argparse.ArgumentParser("xpuify verify check", **_check_settings())
    after.add_argument("command", nargs=argparse.REMAINDER)
    after.parse_args(options.command, options)
    return _check(options, options.command[options.command[:1] == ["--"] :])


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)

    usage = "%(prog)s -o DIR [options] SCRIPT [ARGS]"
    summary = "run a script on the reference device"
    record = actions.add_parser("record", usage=usage, help=summary, epilog=_RECORD_EXAMPLES, formatter_class=_STYLE)
    add = record.add_argument
    add("-o", "--output", metavar="DIR", type=Path, required=True, help="a new folder for the recording")
    add("--device", choices=["cuda", "cpu", "xpu", "rehearsal"], default="cuda", help="default: %(default)s")
    add("--steps", metavar="N", type=int, help="stop after N optimizer steps, or with no optimizer N calls of a model")
    add("--budget", metavar="MIB", type=float, default=32, help="the most to store (default: %(default)s)")
    add("command", metavar="SCRIPT [ARGS]", nargs=argparse.REMAINDER)

    check = actions.add_parser("check", help="compare a port with a recording", **_check_settings())
    check.add_argument("recording", metavar="DIR", type=Path)
    check.add_argument("command", metavar="SCRIPT [ARGS]", nargs=argparse.REMAINDER, help="default: as recorded")


def _check_settings() -> dict[str, Any]:
    parser = argparse.ArgumentParser(add_help=False)
    add = parser.add_argument
    add("--device", choices=["xpu", "rehearsal"], help="default: XPUIFY_DEVICE, or xpu")
    add("-o", "--output", metavar="FOLDER", type=Path, help="where the report goes (default: DIR-report)")
    add("--no-redirect", action="store_true", help="supply the device only, for code that is already ported")
    add("--ignore", metavar="PATTERN", action="append", default=[], help="leave out operations, tensors or lines")
    add("--native", metavar="SCRIPT", type=Path, help="the same work in plain PyTorch, to time the port against")
    add("--allow", metavar="PERCENT", type=float, help="the share of a program's lines that may hold other numbers")
    return {"usage": _CHECK_USAGE, "parents": [parser], "epilog": _CHECK_EXAMPLES, "formatter_class": _STYLE}


def _record(options: argparse.Namespace, command: list[str]) -> int:
    from xpuify.verify import printed, recorder

    if not command:
        raise InputError("name the script to record: xpuify verify record -o DIR SCRIPT [ARGS]")
    script, *arguments = command
    if program := printed.executable(script):
        _refuse("a compiled program", steps=options.steps)
        made = printed.record(program, arguments, options.device, options.output, options.budget)
        varying = f"; {len(made.again):,} changed in a second run, and that part will be left out" * bool(made.again)
        print(f"xpuify: recorded {len(made.text.splitlines()):,} lines in {options.output}{varying}", file=sys.stderr)
        return 0
    trace = recorder.record_script(
        Path(script), arguments, options.device, options.output, options.budget, options.steps
    ).trace
    tensors = sum(len(event.tensors) for event in trace.events)
    size = sum(file.stat().st_size for file in options.output.iterdir()) / 2**20
    lines = [f"recorded {tensors:,} tensors on {trace.environment['name']} in {options.output} ({size:.1f} MiB)"]
    if trace.environment["device"] != options.device:
        lines.append("the script asks for a GPU, so it ran redirected to the rehearsal device, on the CPU's kernels")
    for line in [*lines, *trace.left_out]:
        print(f"xpuify: {line}", file=sys.stderr)
    return 0


def _check(options: argparse.Namespace, command: list[str]) -> int:
    from xpuify.verify import folders
    from xpuify.verify.printed import stored

    if folders.format_of(options.recording) == stored.FORMAT:
        _refuse("a compiled program", output=options.output, native=options.native, no_redirect=options.no_redirect)
        return _check_program(options, command)
    _refuse("a script", allow=options.allow)
    return _check_script(options, command)


def _refuse(subject: str, **options: object) -> None:
    if given := next((name for name, value in options.items() if value), None):
        raise InputError(f"--{given.replace('_', '-')} does not apply to {subject}; leave it out")


def _check_program(options: argparse.Namespace, command: list[str]) -> int:
    from xpuify import run
    from xpuify.report.text import printable
    from xpuify.verify import printed
    from xpuify.verify.printed import stored

    reference = stored.load(options.recording)
    name, arguments = (command[0], command[1:]) if command else _as_recorded(reference, options.recording)
    if not (program := printed.executable(str(name))):
        raise InputError(f"{name} is no compiled program, as this recording's was; build one with `xpuify cc`")
    device: Device = "rehearsal" if run.Settings(device=options.device).checked().rehearses else "xpu"
    verdict = printed.check(reference, program, arguments, device, options.ignore, options.allow or 0)
    print(f"Verification result: {'PASS' if verdict.passed else 'FAIL'}", *map(printable, verdict.remarks), sep="\n")
    return 0 if verdict.passed else 1


def _check_script(options: argparse.Namespace, command: list[str]) -> int:
    from xpuify import run
    from xpuify.run import preflight
    from xpuify.scan.git import revision
    from xpuify.verify import checking, recording, report
    from xpuify.verify.programs import Script
    from xpuify.verify.trace import Kind

    reference = recording.load(options.recording)
    path, arguments = (Path(command[0]), command[1:]) if command else _as_recorded(reference, options.recording)
    settings = run.Settings(device=options.device).checked()
    preflight.check(settings)
    device: Device = "rehearsal" if settings.rehearses else "xpu"
    folder = options.output or Path(f"{os.path.normpath(options.recording.absolute())}-report")

    with ExitStack() as stack:
        redirect = not options.no_redirect
        script = stack.enter_context(Script(path, arguments, device, redirect=redirect))
        native = options.native and stack.enter_context(Script(options.native, arguments, device, redirect=redirect))
        if any(kind is Kind.STEP for kind, _ in reference.trace.counts):
            script.preload.append("torch._dynamo")  # Optimizers import it, which takes seconds in each run.
        reproduce_in = report.prepare(folder)
        print(f"xpuify: running {path} on {device}, several times", file=sys.stderr)
        outcome = checking.check(reference, script, ignore=options.ignore, reproduce_in=reproduce_in, native=native)
    outcome.script, outcome.revision = path.name, revision(path.resolve())
    report.write(outcome, folder)
    print(report.summary(outcome, folder))
    return 0 if outcome.passed else 1


def _as_recorded(reference: "Recording | Printout", folder: Path) -> tuple[Path, list[str]]:
    advice = f"name it after the recording: xpuify verify check {folder} SCRIPT [ARGS]"
    if not reference.script:
        raise InputError(f"this recording was made from a function, and has no script; {advice}")
    if reference.arguments is None:
        raise InputError(f"the script's arguments were not stored, because one looked like a secret; {advice}")
    beside, here = Path(os.path.normpath(folder.resolve() / reference.script)), Path(Path(reference.script).name)
    if not (beside.is_file() or here.is_file()):
        raise InputError(f"the recorded script is not at {beside}; {advice}")
    return beside if beside.is_file() else here, reference.arguments
