"""What xpuify knows. Each table is a TOML file in `data/`, with a module of the same name that types it."""

import tomllib
from pathlib import Path
from typing import Any


def load(table: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "data" / f"{table}.toml").read_text(encoding="utf-8"))
