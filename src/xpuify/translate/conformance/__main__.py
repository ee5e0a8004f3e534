"""Run conformance programs: python -m xpuify.translate.conformance [--device xpu] [AREA | AREA/NAME ...]"""

import argparse
import sys
from collections import Counter

from xpuify.translate.conformance import programs, run_all

parser = argparse.ArgumentParser(prog="python -m xpuify.translate.conformance")
parser.add_argument("names", nargs="*", metavar="AREA[/NAME]")
parser.add_argument("--device", choices=["xpu", "rehearsal"], default="rehearsal")
options = parser.parse_args()
if unknown := [name for name in options.names if not programs([name])]:
    parser.error(f"no program is called {unknown[0]}")

counts = Counter[str]()
for outcome in run_all(options.device, options.names):
    counts[outcome.status] += 1
    print(f"{outcome.status} {outcome.name}\n{outcome.detail}".strip(), flush=True)
print(", ".join(f"{count} {status}" for status, count in counts.items()), f"on the {options.device} device")
sys.exit(counts["failed"] > 0)
