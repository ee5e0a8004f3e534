"""Environment variables, wherever they are set or read."""

import re
from collections.abc import Iterator
from dataclasses import replace

from xpuify.catalog.terms import Area, Handling, Risk, Route
from xpuify.catalog.variables import Effect, variable
from xpuify.scan.facts import Edit, Hit
from xpuify.scan.parsing.words import Word
from xpuify.scan.rule import Rule

RENAMED = Rule(
    name="variable-renamed",
    title="Environment variable with another name on XPU",
    area=Area.LAUNCH,
    risk=Risk.RUNTIME,
    tier=2,
    rung=1,
    route=Route.CONFIGURE,
    why="Intel's driver ignores `CUDA_VISIBLE_DEVICES`, so every process sees every card.",
    fix="Write `ZE_AFFINITY_MASK` for `CUDA_VISIBLE_DEVICES`, and `PYTORCH_ALLOC_CONF` for `PYTORCH_CUDA_ALLOC_CONF`.",
    example="CUDA_VISIBLE_DEVICES=0,1 python train.py\n",
    example_path="train.sh",
)

UNREAD = Rule(
    name="variable-unread",
    title="Environment variable for NVIDIA's software",
    area=Area.LAUNCH,
    risk=Risk.SAFE,
    tier=2,
    rung=4,
    route=Route.CONFIGURE,
    why="Nothing on an Intel GPU acts on it, so whatever it tunes stays at its default.",
    fix="Remove it. If the tuning matters, set the counterpart, such as a `CCL_*` variable for an `NCCL_*` one.",
    example="export NCCL_IB_DISABLE=1\n",
    example_path="train.sh",
)

TOOLKIT = Rule(
    name="variable-toolkit",
    title="Environment variable for a CUDA build",
    area=Area.BUILD,
    risk=Risk.SAFE,
    tier=2,
    rung=1,
    route=Route.CONFIGURE,
    why="It points a build at the CUDA toolkit or at NVIDIA architectures, and does nothing for an Intel GPU.",
    fix="Remove it, and build the extension that it serves with `xpuify build`.",
    example='export TORCH_CUDA_ARCH_LIST="8.0;9.0"\n',
    example_path="build.sh",
)

IN_MESSAGE = "It is only printed here."

_INDICES = re.compile(r"^\s*\d[\d,\s]*$|[$%`{]")


def hit(name: str, start: int, end: int) -> Hit | None:
    """The hit for a variable's name, which lies at start:end."""
    known = variable(name)
    if known is None:
        return None
    if known.rename:
        return Hit(start, end, RENAMED, name, Handling.PORT, (Edit(start, end, known.rename),), known.advice)
    rule = TOOLKIT if known.effect is Effect.BUILD else UNREAD
    handling = Handling.MANUAL if known.effect is Effect.LOST else Handling.NONE
    return Hit(start, end, rule, name, handling, note=known.advice)


def assigned(name: Word, value: Word | None) -> Iterator[Hit]:
    found = hit(name.text, name.start, name.end)
    if found and name.text == "CUDA_VISIBLE_DEVICES" and value and not _INDICES.search(value.text):
        note = "Only lists of indices carry over to `ZE_AFFINITY_MASK`. To hide the GPU, choose the CPU in the program."
        yield replace(found, handling=Handling.MANUAL, edits=(), note=note)
    elif found:
        yield found


def referenced(name: Word, *, in_message: bool = False) -> Iterator[Hit]:
    """A use in a message is no finding, but it must follow a rename; `settle` sees to that."""
    found = hit(name.text, name.start, name.end)
    if found and not in_message:
        yield found
    elif found and found.edits:
        yield replace(found, note=IN_MESSAGE)
