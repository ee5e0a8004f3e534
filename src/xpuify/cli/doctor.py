"""Check that this machine is ready: cards, drivers, torch, the compiler, and a real computation. Nothing is changed.

examples:
  xpuify doctor
  xpuify doctor --device rehearsal
  xpuify doctor --selftest -o selftest.json
"""

import argparse
import json
import platform
from dataclasses import asdict
from pathlib import Path

from xpuify import __version__
from xpuify.errors import InputError
from xpuify.files import write_output
from xpuify.report.text import printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=["xpu", "rehearsal"], default="xpu")
    parser.add_argument("--docker", action="store_true", help="check Docker too")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument(
        "--selftest",
        metavar="AREA",
        nargs="*",
        help="also compare CUDA programs, built by `xpuify cc`, with their output on NVIDIA (default: all of them)",
    )
    parser.add_argument(
        "-o", "--output", metavar="FILE", type=Path, help="save JSON (--selftest: xpuify-selftest.json)"
    )


def main(options: argparse.Namespace) -> int:
    from xpuify.machine import examine
    from xpuify.machine.check import verdict

    output = options.output or (None if options.selftest is None else Path("xpuify-selftest.json"))
    if output and (output.is_dir() or not output.parent.is_dir()):
        raise InputError(f"cannot write {output}; give -o a file in a folder that exists")
    checks = examine(options.device, docker=options.docker)
    if options.selftest is not None:
        from xpuify.machine.selftest import selftest

        checks += selftest(options.device, options.selftest, checks)

    result = verdict(checks)
    about = {"xpuify": __version__, "kernel": platform.release(), "device": options.device}
    document = json.dumps({"schema": 1, "verdict": result, **about, "checks": list(map(asdict, checks))}, indent=2)
    if output:
        write_output(output, f"{document}\n".encode())
    if options.json:
        print(document)
        return int(result == "BLOCKED")
    for check in checks:
        print(printable(f"{check.status}  {check.name}: {check.detail}"))
        if check.fix:
            print(f"      {check.fix}")
    print(f"\n{result}" + f"\nSaved in {output}, to share." * bool(output))
    return int(result == "BLOCKED")
