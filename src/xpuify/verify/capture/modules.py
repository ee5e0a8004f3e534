"""Watching every `nn.Module`, under a name that does not depend on the classes inside a model."""

import weakref
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import nn

from xpuify.verify.capture.observer import Observer
from xpuify.verify.capture.operations import Call, Operation, keep_setting, watch
from xpuify.verify.capture.patches import Patches
from xpuify.verify.capture.sampling import Plan
from xpuify.verify.trace import Kind

# These add nothing of their own, and a port may well do without them.
_WRAPPERS = (nn.DataParallel, nn.parallel.DistributedDataParallel)
_NEVER_CALLED = (nn.ModuleList, nn.ModuleDict, nn.ParameterList, nn.modules.linear.NonDynamicallyQuantizableLinear)


class _Names:
    """An outermost module is named for its class, and the rest for their paths from it."""

    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self._names: dict[int, tuple[weakref.ref[nn.Module], str]] = {}  # By identity: a module may define equality.
        self._models: Counter[str] = Counter()
        self.loose: set[str] = set()  # Modules without weights that a model calls and does not own: mere functions.

    def of(self, module: nn.Module) -> str:
        if id(module) not in self._names:
            stack = self._observer.thread.stack
            name = f"{stack[-1].key.name}.{type(module).__name__}" if stack else type(module).__name__
            if next(module.parameters(), None) is not None:  # A loss that is made anew at each step keeps its name.
                name = name if stack else self._as_recorded(name, module)
                self._models[name] += 1
                name += f"#{self._models[name]}" if self._models[name] > 1 else ""
            elif stack:
                self.loose.add(name)
            self._add(module, name)
        return self._names[id(module)][1]

    def _as_recorded(self, name: str, model: nn.Module) -> str:
        """A port may rename its model's class. It is then known by its parts."""
        plan = self._observer.sampler
        if not isinstance(plan, Plan) or (Kind.OUTPUT, name) in plan.counts:
            return name
        parts = defaultdict(set)
        for kind, recorded in plan.counts:
            root, _, part = recorded.partition(".")
            if kind is Kind.OUTPUT and part and "/" not in recorded and root not in self._models:
                parts[root].add(part)
        own = {part for part, _ in model.named_modules()}
        return next((root for root, wanted in parts.items() if wanted <= own), name)

    def _add(self, root: nn.Module, prefix: str) -> None:
        for name, module in root.named_modules(prefix=prefix):
            if (identity := id(module)) not in self._names:
                self._names[identity] = weakref.ref(module, partial(self._forget, identity)), name
                if not isinstance(module, _NEVER_CALLED):
                    self._observer.modules[name] = None
        weights = list(root.named_parameters(prefix=prefix))
        known = {id(weight) for weight in self._observer.weights.values()} if weights else set()
        for name, weight in weights:
            if id(weight) not in known:
                self._observer.weights[name] = weight

    def _forget(self, identity: int, _: object) -> None:
        self._names.pop(identity, None)


def install(patches: Patches, observer: Observer) -> None:
    names = _Names(observer)

    def call(original: Callable[..., Any], module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(module, _WRAPPERS):
            return original(module, *args, **kwargs)
        name = names.of(module)
        operation = Operation(name, type(module).__name__, module, is_module=True, optional=name in names.loose)
        return watch(observer, Call(operation, args, kwargs), partial(original, module))

    def make_region(original: Callable[..., Any], region: Any, /, *args: Any, **kwargs: Any) -> None:
        original(region, *args, **kwargs)
        region.is_island = not kwargs.get("enabled", args[2] if len(args) > 2 else True)
        observer.asked_for_a_gpu |= not region.is_island and region.device != "cpu"

    def enter_region(original: Callable[..., Any], region: Any) -> Any:
        """An island that names the wrong device leaves autocast on, and its result may be cast back unseen."""
        entered, stack = original(region), observer.thread.stack
        if getattr(region, "is_island", False) and stack and not stack[-1].opaque:
            is_on = torch.is_autocast_enabled(observer.device_type)
            keep_setting(observer, f"{stack[-1].key.name}: full-precision region", optional=True, autocast=is_on)
        return entered

    patches.wrap(nn.Module, "_call_impl", call)
    patches.wrap(torch.autocast, "__init__", make_region)
    patches.wrap(torch.autocast, "__enter__", enter_region)
