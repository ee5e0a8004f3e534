"""Show or clear the cache of compiled kernels, runtimes and redirected code. All of it is made again on demand.

XPUIFY_CACHE_DIR moves the cache, and XPUIFY_CACHE_GB sets the size past which it drops what was used longest ago.

examples:
  xpuify cache
  xpuify cache clear
"""

import argparse
from collections import Counter

from xpuify import cache
from xpuify.cache import upkeep
from xpuify.report.text import printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["show", "clear"], default="show")


def main(options: argparse.Namespace) -> int:
    root = cache.directory()
    sizes: Counter[str] = Counter()
    for entry in upkeep.entries(root):
        sizes[entry.path.parent.name] += entry.size
    if options.action == "clear":
        upkeep.clear(root)
        print(printable(f"Removed {sizes.total() / 1e6:,.1f} MB from {root}"))
        return 0
    bound = f"of at most {upkeep.limit() / 1e9:g} GB" if upkeep.is_ours(root) else "never trimmed: it held other files"
    print(printable(str(root)))
    for name, size in [*sizes.most_common(), (f"total, {bound}", sizes.total())]:
        print(printable(f"{size / 1e6:10,.1f} MB  {name}"))
    return 0
