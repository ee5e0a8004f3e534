"""What becomes of each dependency."""

import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from importlib.metadata import Distribution
from pathlib import Path, PurePosixPath

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from xpuify.assess.model import Blocker
from xpuify.catalog.packages import Status, by_distribution, packages
from xpuify.catalog.substitutes import substitutes
from xpuify.catalog.terms import Handling, Route
from xpuify.catalog.torch_api import XPU_INDEX
from xpuify.install import unfinished
from xpuify.install.declared import CONSTRAINT
from xpuify.install.resolver import Resolved, Resolver
from xpuify.install.uv import with_pips_places
from xpuify.machine import software
from xpuify.scan import dependencies, facts
from xpuify.scan.source import Source

# These come from PyTorch's own index, built for one another.
_TORCH_FAMILY = ("torch", "torchvision", "torchaudio")
_CUDA_INDEX = re.compile(r"(?!-e|--editable)-.*((/|\+|%2B)cu\d+|download\.pytorch\.org|nvidia\.com)")


class Action(StrEnum):
    INSTALL = "install"
    KEEP = "keep"
    DROP = "drop"
    SUBSTITUTE = "substitute"
    UNCOMPILED = "install without kernels"
    BUILD = "build"
    REMAINS = "remains"


@dataclass(frozen=True)
class Item:
    action: Action
    name: str
    target: str = ""  # What uv or `xpuify build` is given.
    reason: str = ""
    wanted_by: tuple[str, ...] = ()
    is_direct: bool = True


@dataclass
class Plan:
    items: list[Item] = field(default_factory=list)
    options: list[str] = field(default_factory=list)  # Indexes, and the like.

    def of(self, *actions: Action) -> list[Item]:
        return [item for item in self.items if item.action in actions]


class Planner:
    def __init__(self, folder: Path, blockers: Iterable[Blocker]) -> None:
        self._folder = folder
        self._blockers = {blocker.name: blocker for blocker in blockers}
        self._installed: Mapping[str, Distribution] = software.installed(sys.path)
        self._unfinished = unfinished.names()
        self._specifiers: dict[str, str] = {}

    def plan(self, lines: Iterable[str]) -> Plan:
        result, wanted, limits = Plan(), [], []
        for line in filter(_applies, lines):
            if line.startswith(CONSTRAINT):
                limit = line.removeprefix(CONSTRAINT)
                if not self._is_held(canonicalize_name(re.split(r"[^\w.-]", limit)[0])):
                    limits.append(limit)
            elif item := self._decided_by_line(line):
                result.items.append(item)
            elif line.startswith("-") and not line.startswith(("-e", "--editable")):
                result.options.append(line)
            else:
                wanted.append(line)
        names = (name for each in packages().values() for name in (each.name, *each.aliases) if name.isascii())
        suspects = {name for name in (*names, *_TORCH_FAMILY) if re.fullmatch(r"[\w-]+", name) and self._is_held(name)}
        versions = {name: each.version for name, each in self._installed.items()}
        result.options = with_pips_places(result.options)
        asked = [*result.options, *wanted]
        for each in Resolver(self._folder, self._is_held, self._needs, versions).resolve(asked, limits, suspects):
            if not each.pin:
                action, target, reason = self._route(each.name)
                result.items.append(Item(action, each.name, target, reason, each.wanted_by, each.is_direct))
            elif each.pin == f"{each.name}=={versions.get(each.name)}":
                again = Item(Action.INSTALL, each.name, each.pin, "An earlier run stopped before it was whole.")
                result.items.append(again if each.name in self._unfinished else Item(Action.KEEP, each.name))
            elif need := self._broken_by(each):
                reason = f"{versions[each.name]} stays, since {need}. The project would have {each.pin}."
                result.items.append(Item(Action.KEEP, each.name, reason=reason, wanted_by=each.wanted_by))
            else:
                change = f"{each.pin} replaces {versions[each.name]}." if each.name in versions else ""
                result.items.append(Item(Action.INSTALL, each.name, each.pin, change))
        return result

    def _needs(self, name: str) -> list[str]:
        """What a held package brings with it. Projects import these without listing them."""
        package, present = by_distribution(name), self._installed.get(name)
        if name in _TORCH_FAMILY or package is None:
            return []
        action = self._route(name)[0]
        if action == Action.KEEP and present:
            return list(filter(_applies, present.requires or []))
        return list(substitutes()[package.name].requires) if action in (Action.SUBSTITUTE, Action.UNCOMPILED) else []

    def _broken_by(self, resolved: Resolved) -> str | None:
        """The resolver sees an empty torch, so a frozen list could take away what the real one, or xpuify, needs."""
        version = resolved.pin.removeprefix(f"{resolved.name}==")
        if version == resolved.pin or resolved.name not in self._installed:
            return None
        for owner in filter(self._installed.__contains__, (*_TORCH_FAMILY, "xpuify")):
            for need in map(Requirement, filter(_applies, self._installed[owner].requires or [])):
                if canonicalize_name(need.name) == resolved.name and not need.specifier.contains(version, True):
                    return f"{owner} needs {need.specifier}"
        return None

    def _decided_by_line(self, line: str) -> Item | None:
        """Lines that the resolver must not see: it would fetch a CUDA wheel, or run a CUDA build, to learn a name."""
        if _CUDA_INDEX.match(line):
            return Item(Action.DROP, line, reason="It is an index of CUDA builds.")
        try:
            requirement = Requirement(line)
        except InvalidRequirement:
            return self._decided_by_location(line)
        self._specifiers[canonicalize_name(requirement.name)] = "" if requirement.url else str(requirement.specifier)
        return None

    def _decided_by_location(self, line: str) -> Item | None:
        location = re.sub(r"^(-e|--editable)[ =]*|\[.*\]$", "", line)
        folder = self._folder / location
        if folder.is_dir() and folder.samefile(self._folder):
            return Item(
                Action.DROP, line, reason="It is the project itself. If it must be installed, use pip's `--no-deps`."
            )
        if folder.is_dir() and any(folder.rglob("*.cu")):
            return Item(Action.BUILD, location, str(folder), "It has CUDA kernels.")
        listing = PurePosixPath("requirements.txt")
        read = dependencies.reader_for(listing, b"")
        named = [
            fact.name
            for fact in (read(Source(listing, line.encode())) if read else ())
            if isinstance(fact, facts.Requirement)
        ]
        if not (named and self._is_held(named[0])):
            return None
        action, target, reason = self._route(named[0])
        if action == Action.BUILD:
            return Item(Action.REMAINS, named[0], reason="Get its source, and run `xpuify build --install` on it.")
        return Item(action, named[0], target, reason)

    def _is_held(self, name: str) -> bool:
        package = by_distribution(name)
        if name in _TORCH_FAMILY or package is None:
            return name in _TORCH_FAMILY
        if package.name == "triton":
            # Without an XPU torch, the usual Triton serves the rehearsal device.
            return "torch" not in self._installed or software.is_xpu_build(self._installed["torch"])
        is_blocked = package.status in (Status.CUDA_ONLY, Status.RUNTIME_WHEEL, Status.OBSOLETE)
        return is_blocked or package.name in ("vllm", "sglang")

    def _route(self, name: str) -> tuple[Action, str, str]:
        package, present = by_distribution(name), self._installed.get(name)
        if name in _TORCH_FAMILY or package is None:
            return self._route_of_torch(name)
        if present and present.read_text("xpuify-build.json"):
            return Action.KEEP, "", "It was built by xpuify."
        if package.status in (Status.RUNTIME_WHEEL, Status.OBSOLETE) or package.name == "triton":
            return Action.DROP, "", package.advice
        blocker, target = self._blockers.get(package.name), name + self._specifiers.get(name, "")
        substitute = substitutes().get(package.name)
        if substitute and not (blocker and blocker.uses and blocker.handling != Handling.RUN):
            if not substitute.keeps:
                return Action.SUBSTITUTE, "", "`xpuify run` supplies it."
            is_whole = present and name not in self._unfinished
            return (Action.KEEP if is_whole else Action.UNCOMPILED), target, "`xpuify run` supplies its kernels."
        if blocker and not blocker.required:
            return Action.DROP, "", f"It is optional. {blocker.reason}"
        if package.route == Route.TRANSLATE:
            return Action.BUILD, target, "Its kernels are translated."
        return Action.REMAINS, "", package.advice

    def _route_of_torch(self, name: str) -> tuple[Action, str, str]:
        how = f"`pip install {name} --index-url {XPU_INDEX}`"
        present, torch = self._installed.get(name), self._installed.get("torch")
        if present is None:
            return Action.REMAINS, "", f"Get its XPU build with {how}."
        asked = self._specifiers.get(name, "")
        note = (
            f" The project asks for {asked}."
            if asked and present.version not in Requirement(name + asked).specifier
            else ""
        )
        if torch and not software.is_xpu_build(torch):
            note += f" It serves for rehearsal; an Intel GPU needs {how}."
        return Action.KEEP, "", f"{present.version} stays.{note}"


def _applies(line: str) -> bool:
    """uv forgets the marker of a requirement that it overrides, so markers are settled first."""
    try:
        marker = Requirement(line).marker
    except InvalidRequirement:
        return True
    return marker is None or marker.evaluate({"extra": ""})
