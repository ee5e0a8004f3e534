"""Serving engines, and how their launches differ on XPU."""

from dataclasses import dataclass, field
from functools import cache

from xpuify.catalog import load


@dataclass(frozen=True)
class EngineOption:
    flags: list[str]  # Its spellings, as flags or as environment variables.
    accepted: list[str]
    advice: str
    renamed: dict[str, str] = field(default_factory=dict)
    otherwise: str | None = None  # For any other value. Empty means that the option goes.


@dataclass(frozen=True)
class Addition:
    words: list[str]
    unless: list[str] = field(default_factory=list)  # Flags that show a choice already made.
    before: str = ""
    sharded: bool = False


@dataclass(frozen=True)
class Engine:
    name: str
    options: list[EngineOption]
    additions: list[Addition]
    title: str
    source: str
    commands: list[str]
    modules: list[str]  # Run with `python -m`.
    image: str
    xpu_image: str
    xpu_image_since: str  # The oldest release seen with an XPU image.
    xpu_image_latest: str
    shard_flags: list[str]
    advice: str
    image_runs_server: bool = False  # Its entry point is the server, so a container's arguments are the server's.


@cache
def engines() -> list[Engine]:
    return [
        Engine(
            name,
            [EngineOption(**option) for option in fields.pop("option")],
            [Addition(**addition) for addition in fields.pop("addition")],
            **fields,
        )
        for name, fields in load("engines").items()
    ]
