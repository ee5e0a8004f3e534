"""Requests for NVIDIA hardware by name: to Slurm, PBS, LSF and Grid Engine, and in cloud and CI settings."""

import re
from collections.abc import Iterator

from xpuify.catalog.terms import Area, Risk, Route
from xpuify.scan.facts import Hit
from xpuify.scan.parsing.words import Word
from xpuify.scan.rule import Rule

GPU_MODEL = Rule(
    name="scheduler-gpu-model",
    title="Request for an NVIDIA machine",
    area=Area.LAUNCH,
    risk=Risk.SAFE,
    tier=2,
    rung=1,
    route=Route.CONFIGURE,
    why="The job asks for an NVIDIA GPU by name, so it will never be given an Intel one.",
    fix="Ask for Intel GPUs by the name that your cluster gives them; on Slurm, `sinfo -o '%P %G %f'` lists those.",
    example="#!/bin/bash\n#SBATCH --gres=gpu:a100:4\n",
    example_path="job.sbatch",
)

_MODEL = re.compile(
    r"""(?<![a-z\d])
        (?: [ahvp]100s?l? | [ah]800 | g?[hb]200 | h20 | a10g? | a[34]0 | a[456]000 | l40?s? | t4 | k80 | p40
          | [rg]tx[_-]?\w+ | tesla | volta | ampere | hopper | nvidia | cuda\d* )
        (?![a-z\d])""",
    re.I | re.VERBOSE,
)
_DIRECTIVE = re.compile(r"^[ \t]*#(?:SBATCH|PBS|BSUB|\$|OAR)[ \t]+([^#\r\n]*)", re.M)
_REQUEST = re.compile(
    r"(?<!\S)(?:--(?:gres|gpus[\w-]*|constraint|partition)[= ]+|-(?:[CGplqR]|gpu)\s*)(\"[^\"]*\"|\S+)",
)
_KEY = re.compile(
    r"^(?:gpus?|gres|partition|constraint|runs_on|runner)$|gpu_(?:type|model|name|product)$|accelerators?(?:_type)?$"
)


def directives(script: Word) -> Iterator[Hit]:
    for directive in _DIRECTIVE.finditer(script.text):
        line = script.group(directive, 1)
        for request in _REQUEST.finditer(line.text):
            yield from _named_model(line.group(request, 1))


def setting(key: str, value: Word) -> Iterator[Hit]:
    if (
        _KEY.search(key)
        and not key.startswith("nvidia_com")
        and len(value.text) < 80
        and not re.match(r"cuda(?::|$)|\$\(|`", value.text)
    ):
        yield from _named_model(value)


def _named_model(request: Word) -> Iterator[Hit]:
    model = next(request.find(_MODEL), None)
    if model and "cpu" not in re.split("[-_]", request.text) and not request.text.startswith("nvidia.com/"):
        yield Hit(request.start, request.end, GPU_MODEL, model.text.upper())
