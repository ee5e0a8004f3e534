"""Run unmodified CUDA PyTorch code on an Intel GPU, or rehearse it without one, and say what ran where.

Options come before the program. All that follows the program is its own.

examples:
  xpuify run train.py --epochs 3
  xpuify run --device rehearsal --gpu b580 --strict train.py
  xpuify run -m torch.distributed.run --nproc-per-node 2 train.py
  xpuify run --ledger ledger.json -- bash train.sh
"""

import argparse
from itertools import pairwise

from xpuify.run import launch
from xpuify.run.settings import DEVICES, Settings

_TAKE_A_VALUE = ("--device", "--gpu", "--devices", "--ledger", "--trace", "--leave")


def pass_through(arguments: list[str]) -> int:
    parser = _parser()
    own = count_own(arguments, _TAKE_A_VALUE)
    options = parser.parse_args(arguments[:own])
    settings = Settings(
        device=options.device,
        redirect=not options.no_redirect,
        gpu=options.gpu,
        devices=options.devices,
        strict=options.strict,
        leave=options.leave,
        ledger=options.ledger,
        trace=options.trace or ("xpuify-trace.json" if options.profile else None),
        quiet=options.quiet,
    )
    match arguments[own:]:
        case [] | ["--"] | ["-m"]:
            parser.error("name a script, a module after -m, or a command after --")
        case ["-m", name, *rest]:
            launch.module(settings, name, rest)
        case [script, *rest] if script != "--":
            launch.script(settings, script, rest)
    return launch.command(settings, arguments[own + 1 :])


def count_own(arguments: list[str], take_a_value: tuple[str, ...]) -> int:
    """How many words come before the program."""
    for index, (before, word) in enumerate(pairwise(["", *arguments])):
        if word in ("--", "-m") or not (word.startswith("-") or before in take_a_value):
            return index
    return len(arguments)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="xpuify run",
        usage="%(prog)s [OPTIONS] (SCRIPT | -m MODULE | -- COMMAND) [ARGS]",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    configure(parser)
    return parser


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--device", choices=DEVICES, help="default: XPUIFY_DEVICE, or else xpu")
    add("--no-redirect", action="store_true", help="supply the device only, for code that is already ported")
    add("--leave", metavar="PACKAGE", action="append", default=[], help="do not redirect a package that supports XPU")
    add("--gpu", metavar="CARD", help="the card whose limits the rehearsal applies (default: b70)")
    add("--devices", metavar="N", type=int, help="how many devices to rehearse on (default: one for each rank)")
    add("--strict", action="store_true", help="make any fallback an error")
    add("--ledger", metavar="FILE", help="also write the ledger as JSON")
    add("--quiet", action="store_true", help="do not print the ledger")
    add("--profile", action="store_true", help="time each operation, and write a trace")
    add("--trace", metavar="FILE", help="profile, and write the trace here (default: xpuify-trace.json)")
