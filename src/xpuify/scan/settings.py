"""`[tool.xpuify]` in the project's `pyproject.toml`."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from xpuify.errors import InputError
from xpuify.scan.rule import DECLARED
from xpuify.scan.source import as_utf8


@dataclass(frozen=True)
class Settings:
    exclude: tuple[str, ...] = ()  # Patterns as in .gitignore.
    ignore: tuple[str, ...] = ()  # Names of rules.
    entry_points: tuple[str, ...] = ()  # Files; with none, they are worked out.

    def exclusion(self) -> Callable[[str], bool]:
        if not self.exclude:
            return lambda path: False
        from pathspec import GitIgnoreSpec  # Slow to import, and most projects exclude nothing.

        try:
            return GitIgnoreSpec.from_lines(self.exclude).match_file
        except ValueError as error:
            raise InputError(f"`exclude` in [tool.xpuify]: {error}") from None


def load(root: Path) -> Settings:
    path = root / "pyproject.toml"
    text = as_utf8(path.read_bytes()).decode(errors="replace") if path.is_file() and not path.is_symlink() else ""
    if "tool.xpuify" not in text:
        return Settings()
    try:
        table = tomllib.loads(text).get("tool", {}).get("xpuify", {})
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"cannot read the settings in {path}: {error}") from None
    for key, value in table.items():
        _check_known(key, ["exclude", "ignore", "entry-points"], "setting")
        if not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
            raise InputError(f"`{key}` in [tool.xpuify] must be a list of strings")
    for rule in table.get("ignore", ()):
        _check_known(rule, list(DECLARED), "rule")
    for file in table.get("entry-points", ()):
        if not (root / file).is_file():
            raise InputError(f"`entry-points` in [tool.xpuify] names {file}, which is no file of the project")
    return Settings(**{key.replace("-", "_"): tuple(value) for key, value in table.items()})


def _check_known(name: str, known: list[str], kind: str) -> None:
    if name not in known:
        nearest = get_close_matches(name, known, n=1, cutoff=0)[0]
        raise InputError(f"[tool.xpuify] names an unknown {kind}, `{name}`; the nearest is `{nearest}`")
