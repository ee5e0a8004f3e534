"""What else would fit: other context lengths, quantizations and numbers of cards."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from xpuify.fit.memory import Memory, Plan, estimate, tensor_parallel_size
from xpuify.fit.model import Model
from xpuify.fit.quantization import BYTES_PER_WEIGHT, is_quantized

MOST_CARDS = 16  # Of those that are suggested.

_QUANTIZATIONS = ("bf16", "fp8", "int4")  # Both vLLM and SGLang have XPU kernels for these.
_CONTEXT_STEP = 256
_UNDECLARED_CONTEXT = 2**20
_MOST_REQUESTS = 1024


@dataclass(frozen=True)
class Option:
    """The reach of one quantization. Each figure changes one thing in the plan, and is 0 if nothing fits."""

    quantization: str
    fits: bool
    longest_context: int
    most_requests: int
    fewest_cards: int


@dataclass(frozen=True)
class Advice:
    model: Model
    plan: Plan
    memory: Memory
    options: list[Option]  # The plan's own quantization first.
    suggestions: list[str]
    notes: list[str]


def advise(model: Model, plan: Plan) -> Advice:
    weight = BYTES_PER_WEIGHT[plan.quantization]
    smaller = [] if is_quantized(plan.quantization) else [q for q in _QUANTIZATIONS if BYTES_PER_WEIGHT[q] < weight]
    options = [_option(model, replace(plan, quantization=name)) for name in (plan.quantization, *smaller)]
    suggestions = list(_suggestions(plan, options)) or ["Choose a smaller model, or a card with more memory."]
    return Advice(model, plan, estimate(model, plan), options, suggestions, list(_notes(model, plan)))


def _option(model: Model, plan: Plan) -> Option:
    def fits(changed: Plan) -> bool:
        return estimate(model, changed).fits

    limit = max(model.longest_context or _UNDECLARED_CONTEXT, plan.context)
    context = _largest(limit, lambda tokens: fits(replace(plan, context=tokens)))
    rounded = context if context == limit else context - context % _CONTEXT_STEP
    cards = range(1, (1 if plan.gpu.integrated else max(MOST_CARDS, plan.cards)) + 1)
    return Option(
        plan.quantization,
        fits(plan),
        longest_context=max(rounded, plan.context) if fits(plan) else rounded,
        most_requests=_largest(max(_MOST_REQUESTS, plan.requests), lambda count: fits(replace(plan, requests=count))),
        fewest_cards=next((count for count in cards if fits(replace(plan, cards=count))), 0),
    )


def _largest(limit: int, fits: Callable[[int], bool]) -> int:
    return bisect_left(range(1, limit + 1), True, key=lambda value: not fits(value))


def _suggestions(plan: Plan, options: list[Option]) -> Iterator[str]:
    own, *smaller = options
    if own.fits:
        yield f"The context can be up to {own.longest_context:,} tokens."
        if own.fewest_cards < plan.cards:
            yield f"It also fits on {own.fewest_cards} of the cards: use the others for replicas."
        return
    if own.longest_context:
        yield f"Shorten the context to {own.longest_context:,} tokens."
    if own.most_requests:
        yield f"Limit the requests at once to {own.most_requests:,}."
    if quantized := next((option for option in smaller if option.fits), None):
        yield f"Quantize to {quantized.quantization}, which leaves room for {quantized.longest_context:,} tokens."
    if own.fewest_cards:
        yield f"Use {own.fewest_cards} cards."
    if not quantized and smaller and smaller[-1].fewest_cards:
        yield f"Quantize to {smaller[-1].quantization} and use {smaller[-1].fewest_cards} cards."


def _notes(model: Model, plan: Plan) -> Iterator[str]:
    devices, used = plan.cards * plan.gpu.devices_per_card, tensor_parallel_size(model, plan)
    if plan.quantization == "nvfp4":
        yield "NVFP4 has no XPU kernel, so this will not run even if it fits: use an fp8 or int4 checkpoint."
    if used < devices:
        yield f"The model's heads do not divide among {devices} devices, so it is sized for {used}."
    if model.longest_context and plan.context > model.longest_context:
        yield f"The model declares a context of only {model.longest_context:,} tokens."
    if model.has_vision:
        yield "The image encoder's weights are counted; its activations are not."
    if plan.gpu.integrated:
        yield f"This GPU shares the system's memory, taken here as {plan.gpu.memory_gib} GiB."
    yield "This is an estimate from config.json, and no measurement."
