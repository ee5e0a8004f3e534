"""Show or clear the cache of compiled kernels, runtimes and redirected code. All of it is made again on demand.

examples:
  xpuify cache
  xpuify cache clear
"""

import argparse
from pathlib import Path

from xpuify import cache


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["show", "clear"], default="show")


def main(options: argparse.Namespace) -> int:
    sizes = {folder.name: _size(folder) for folder in cache.kinds()}
    if options.action == "clear":
        cache.clear()
        print(f"Removed {sum(sizes.values()) / 1e6:,.1f} MB from {cache.directory()}")
        return 0
    print(cache.directory())
    for name, size in [*sizes.items(), ("total", sum(sizes.values()))]:
        print(f"{size / 1e6:10,.1f} MB  {name}")
    return 0


def _size(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())
