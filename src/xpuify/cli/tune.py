"""Find the kernels in which a program spends its time, try their variants, and store the fastest.

The program runs once, as under `xpuify run`; stop a long one with Ctrl-C after some typical work. Variants are then
checked and timed on copies of its data. From then on, `xpuify run` and built programs use the winners.

examples:
  xpuify tune train.py --steps 20
  xpuify tune --device rehearsal -- ./saxpy 1000000
  xpuify tune --top 10 --json tuning.json -m my_package.benchmark
  xpuify tune --list
"""

import argparse
import json
import signal
import sys
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path

from xpuify import tunings
from xpuify.cli.program import ProgramParser, add_device_options, device_settings
from xpuify.errors import InputError, XpuifyError
from xpuify.files import write_output
from xpuify.run.settings import writable


def configure(parser: argparse.ArgumentParser) -> None:
    add_device_options(parser)
    add = parser.add_argument
    add("--top", metavar="N", type=int, help="tune the N busiest (default: up to 5, each with 1%% of the time)")
    add("--seconds", metavar="S", type=float, default=120, help="when to stop trying variants of one (default: 120)")
    add("--json", metavar="FILE", help="also write the report as JSON")
    add("--list", action="store_true", help="show what is stored")
    add("--forget", metavar="PATTERN", help="remove what is stored for kernels of that name; '*' is all")


def pass_through(arguments: list[str]) -> int:
    parser = ProgramParser("tune", __doc__)
    configure(parser)
    options, words = parser.split(arguments)
    if options.list or options.forget is not None:
        if words:
            parser.error("--list and --forget take no program")
        return _list() if options.forget is None else _forget(options.forget)
    parser.require_program(words)
    if (options.top is not None and options.top < 1) or not options.seconds > 0:
        parser.error("--top and --seconds must be above zero")
    return _tune(options, words)


def _tune(options: argparse.Namespace, words: list[str]) -> int:
    if missing := [name for name in ("cloudpickle", "llvmlite", "numpy") if not find_spec(name)]:
        raise XpuifyError(f"{missing[0]} is not installed; run `pip install 'xpuify[tune]'`")
    from xpuify import tune
    from xpuify.tune import report
    from xpuify.tune.program import Program

    for number in signal.SIGTERM, signal.SIGHUP:  # Copies of memory, and trials, must not be left behind.
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    output = writable(options.json)
    result = tune.tune(Program(words, device_settings(options).checked()), options.top, options.seconds)
    print("", *report.as_lines(result), sep="\n", file=sys.stderr)
    if output:
        write_output(Path(output), f"{json.dumps(report.as_data(result), indent=2)}\n".encode())
    return 0


def _list() -> int:
    from xpuify.tune import report

    print("\n".join(report.listing(tunings.load())) or f"Nothing is stored in {tunings.path()}.")
    return 0


def _forget(pattern: str) -> int:
    from xpuify.tune.findings import readable

    def matches(tuning: tunings.Tuning) -> bool:
        return readable(tuning.name) == pattern or fnmatchcase(readable(tuning.name), pattern)

    count = sum(map(matches, tunings.load()))
    if not count and pattern != "*":
        raise InputError(f"nothing is stored for {pattern!r}; `xpuify tune --list` shows the names")
    tunings.update(forget=matches)
    print(f"Removed {count} from {tunings.path()}.")
    return 0
