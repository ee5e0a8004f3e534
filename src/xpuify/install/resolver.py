"""Resolving requirements with uv, as if each CUDA package were an empty one.

The empty stand-ins take the place of any version that anything asks for. So no CUDA package is downloaded or built,
none brings dependencies that it does not need here, and the answer still says who wanted each.
"""

import re
import zipfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from xpuify.errors import XpuifyError
from xpuify.install.uv import uv

# Paths and editable requirements are listed with no name.
_LINE = re.compile(r"(?![\s#])(?P<pin>(?:(?P<name>[\w.-]+)(?:==| @ ))?\S.*?)(?: +# via (?P<via>.*))? *")
_WANTED = "wanted.in"

Held = dict[str, tuple[str, ...]]  # The requirements of each stand-in.


class Resolved(NamedTuple):
    name: str
    pin: str  # Empty for one that is held back.
    wanted_by: tuple[str, ...]  # Other distributions.
    is_direct: bool  # Whether the project itself asks for it.


@dataclass
class Resolver:
    folder: Path
    is_held: Callable[[str], bool]
    needs: Callable[[str], Iterable[str]]  # What the stand-in for a held package requires.
    preferred: Mapping[str, str]  # Versions to keep if they fit.

    def resolve(self, lines: Iterable[str], limits: list[str], suspects: set[str]) -> list[Resolved]:
        """`suspects` are held back from the start, and any other name that `is_held` as soon as it turns up."""
        held: Held = dict.fromkeys(suspects, ())
        with TemporaryDirectory(prefix="xpuify-") as name:
            scratch = Path(name)
            (scratch / _WANTED).write_text("\n".join(lines))
            while True:
                resolved = self._compile(scratch, held, limits)
                news: Held = {each.name: () for each in resolved if each.pin and self.is_held(each.name)}
                if not news:
                    resolved = self._for_this_platform(resolved, scratch, held, limits)
                    needs = {each.name: tuple(self.needs(each.name)) for each in resolved if not each.pin}
                    news = {name: each for name, each in needs.items() if each != held[name]}
                if not news:
                    return resolved
                held |= news

    def _for_this_platform(
        self, resolved: list[Resolved], scratch: Path, held: Held, limits: list[str]
    ) -> list[Resolved]:
        """An override drops the marker of what it replaces, so a package may seem wanted that is not.

        It is not if the same releases resolve with no override for it, and with no release of it allowed.
        """
        limits = [*limits, *(each.pin for each in resolved if each.pin.startswith(f"{each.name}=="))]
        for doubtful in [each.name for each in resolved if not each.pin and not each.is_direct]:
            others = {name: needs for name, needs in held.items() if name != doubtful}
            with suppress(XpuifyError):
                resolved = self._compile(scratch, others, [*limits, f"{doubtful}<0"])
                held, limits = others, [*limits, f"{doubtful}<0"]
        return resolved

    def _compile(self, scratch: Path, held: Held, limits: list[str]) -> list[Resolved]:
        overrides, constraints, pins = (scratch / name for name in ("overrides.txt", "limits.in", "pins.txt"))
        overrides.write_text("".join(f"{name} @ {_stand_in(scratch, name, held[name]).as_uri()}\n" for name in held))
        constraints.write_text("\n".join(limits))
        pins.write_text("".join(f"{name}=={version}\n" for name, version in self.preferred.items() if name not in held))
        options = ("--overrides", overrides, "--output-file", pins, "--annotation-style=line", "--no-header")
        uv("compile", scratch / _WANTED, "--constraints", constraints, *options, folder=self.folder)
        resolved = []
        for line in filter(None, map(_LINE.fullmatch, pins.read_text().splitlines())):
            sources = (line["via"] or "").split(", ")
            wanted_by = tuple(each for each in sources if each and not each.startswith("-"))
            is_direct = any(each.endswith(_WANTED) for each in sources)
            pin = "" if line["name"] in held else line["pin"]
            resolved.append(Resolved(line["name"] or line["pin"], pin, wanted_by, is_direct))
        return resolved


def _stand_in(scratch: Path, name: str, needs: tuple[str, ...]) -> Path:
    stem = f"{name.replace('-', '_')}-{len(needs)}"  # Another version for other contents, since uv caches metadata.
    path = scratch / f"{stem}-py3-none-any.whl"
    if not path.exists():
        headers = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {len(needs)}"]
        headers += [f"Requires-Dist: {each}" for each in needs]
        with zipfile.ZipFile(path, "w") as wheel:
            wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join(headers) + "\n")
    return path
