"""Run unmodified CUDA PyTorch code on an Intel GPU, or rehearse it without one, and say what ran where.

Options come before the program. All that follows the program is its own.

examples:
  xpuify run train.py --epochs 3
  xpuify run --device rehearsal --gpu b580 --strict train.py
  xpuify run -m torch.distributed.run --nproc-per-node 2 train.py
  xpuify run --ledger ledger.json -- bash train.sh
"""

import argparse

from xpuify.cli.program import ProgramParser, add_device_options, device_settings
from xpuify.run import launch


def pass_through(arguments: list[str]) -> int:
    parser = ProgramParser("run", __doc__)
    configure(parser)
    options, words = parser.split(arguments)
    parser.require_program(words)
    trace = options.trace or ("xpuify-trace.json" if options.profile else None)
    settings = device_settings(options)._replace(
        strict=options.strict, ledger=options.ledger, trace=trace, quiet=options.quiet
    )
    match words:
        case ["-m", name, *rest]:
            launch.module(settings, name, rest)
        case [script, *rest] if script != "--":
            launch.script(settings, script, rest)
    return launch.command(settings, words[1:])


def configure(parser: argparse.ArgumentParser) -> None:
    add_device_options(parser)
    add = parser.add_argument
    add("--strict", action="store_true", help="make any fallback an error")
    add("--ledger", metavar="FILE", help="also write the ledger as JSON")
    add("--quiet", action="store_true", help="do not print the ledger")
    add("--profile", action="store_true", help="time each operation, and write a trace")
    add("--trace", metavar="FILE", help="profile, and write the trace here (default: xpuify-trace.json)")
