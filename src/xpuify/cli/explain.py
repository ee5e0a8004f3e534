"""Give the route for one API, package or rule, and the reason. With no name, choose a route by answering questions.

examples:
  xpuify explain torch.cuda.get_device_capability
  xpuify explain flash-attn
  xpuify explain __shfl_down_sync
  xpuify explain CUDA_VISIBLE_DEVICES
  xpuify explain -- --attention-backend
  xpuify explain
"""

import argparse
import sys

from xpuify.report import markdown
from xpuify.report.explain import explain
from xpuify.report.outline import Explanation
from xpuify.report.selector import select_route


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", nargs="?", help="an API, package, variable, image, rule or route")


def main(options: argparse.Namespace) -> int:
    explanations = [select_route(_show)] if options.name is None else explain(options.name)
    for index, explanation in enumerate(explanations):
        if index:
            print()
        _show(explanation)
    return 0


def _show(explanation: Explanation) -> None:
    if sys.stdout.isatty():
        from xpuify.report import terminal

        terminal.show_explanation(explanation)
    else:
        print(markdown.explanation(explanation))
