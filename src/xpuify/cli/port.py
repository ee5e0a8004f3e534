"""Make a project run on an Intel GPU and still run on NVIDIA. Prints a diff; --write applies it.

examples:
  xpuify port . | less
  xpuify port . --write
  xpuify port train.py --to xpu
  xpuify port . --endpoint http://localhost:8000/v1
"""

import argparse
import sys
from contextlib import closing

from xpuify.port.diff import diff
from xpuify.port.plan import plan
from xpuify.port.write import write
from xpuify.report.port_summary import summary
from xpuify.report.progress import ProgressBar


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a folder or a file")
    parser.add_argument("--write", action="store_true", help="change the files, in place of printing a diff")
    parser.add_argument(
        "--to",
        choices=["neutral", "xpu"],
        default="neutral",
        help="neutral (the default) serves both vendors; xpu serves Intel alone, and edits launch files in place",
    )
    parser.add_argument("--substitute", action="store_true", help="import flash-attn and the like from xpuify")
    parser.add_argument("--endpoint", metavar="URL", default="", help="the server that replaces NVIDIA's cloud API")


def main(options: argparse.Namespace) -> int:
    with closing(ProgressBar(sys.stderr)) as bar:
        planned = plan(
            options.path,
            to=options.to,
            substitute=options.substitute,
            endpoint=options.endpoint,
            progress=bar.update,
        )
    backup = write(planned) if options.write else None
    if not options.write:
        sys.stdout.buffer.write(diff(planned))
        sys.stdout.flush()
    print(summary(planned, written=options.write, backup=backup), file=sys.stderr)
    return 0
