import os
import sys

# `python -m` looks for modules in the current folder first. That is often the project, whose code must not run.
if not sys.flags.safe_path:
    sys.path[0] = os.path.dirname(sys.executable)  # noqa: PTH120 (pathlib could be the project's too)

from xpuify.cli import main

raise SystemExit(main())
