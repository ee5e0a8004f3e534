"""The advice, for people and for programs."""

import json
from dataclasses import asdict

from xpuify.fit.advice import Advice, Option
from xpuify.fit.memory import GIB, tensor_parallel_size
from xpuify.report.text import counted, printable

SCHEMA_VERSION = 1


def as_json(name: str, advice: Advice) -> str:
    model, plan, memory = advice.model, advice.plan, advice.memory
    document = {
        "schema": SCHEMA_VERSION,
        "fits": memory.fits,
        "model": name,
        "architecture": model.architecture,
        "parameters": model.parameters,
        "active_parameters": model.active_parameters,
        "plan": {**asdict(plan), "gpu": plan.gpu.key, "tensor_parallel_size": tensor_parallel_size(model, plan)},
        "bytes_per_device": {**asdict(memory), "total": memory.total},
        "options": [asdict(option) for option in advice.options],
        "suggestions": advice.suggestions,
        "notes": advice.notes,
    }
    return json.dumps(document, indent=2)


def as_text(name: str, advice: Advice) -> str:
    blocks = [
        _headline(name, advice),
        _breakdown(advice),
        ["Weights  Fits  Longest context  Most requests  Fewest cards", *map(_row, advice.options)],
        ["Room to spare:" if advice.memory.fits else "To make it fit, do one of these:"]
        + [f"  - {suggestion}" for suggestion in advice.suggestions],
        advice.notes,
    ]
    return "\n\n".join("\n".join(lines) for lines in blocks)


def _headline(name: str, advice: Advice) -> list[str]:
    model, plan = advice.model, advice.plan
    cards = plan.gpu.name if plan.cards == 1 else f"{plan.cards} x {plan.gpu.name}"
    active = f", {_size(model.active_parameters)} active" if model.active_parameters < model.parameters else ""
    return [
        f"{'Fits' if advice.memory.fits else 'Does not fit'}: {printable(name)} on {cards}",
        f"{model.architecture}, {_size(model.parameters)} parameters{active}, in {plan.quantization}; "
        f"{plan.engine}, {counted(plan.requests, 'request')} of {plan.context:,} tokens",
    ]


def _breakdown(advice: Advice) -> list[str]:
    memory = advice.memory
    rows = {
        "Weights": memory.weights,
        "KV cache": memory.kv_cache,
        "Recurrent state": memory.recurrent_state,
        "Activations": memory.activations,
        "Overhead": memory.overhead,
        "Total": memory.total,
    }
    lines = [f"  {label:16}{size / GIB:8.2f} GiB" for label, size in rows.items() if size]
    lines[-1] += f", of {memory.usable / GIB:.2f} usable ({advice.plan.gpu.memory_gib} in all)"
    devices = tensor_parallel_size(advice.model, advice.plan)
    return lines if devices == 1 else [f"On each of {devices} devices:", *lines]


def _row(option: Option) -> str:
    context, requests, cards = (
        f"{figure:,}" if figure else "-"
        for figure in (option.longest_context, option.most_requests, option.fewest_cards)
    )
    return f"{option.quantization:9}{'yes' if option.fits else 'no':4}{context:>17}{requests:>15}{cards:>14}"


def _size(parameters: int) -> str:
    return f"{parameters / 1e9:.2f} B" if parameters >= 1e9 else f"{parameters / 1e6:.0f} M"
