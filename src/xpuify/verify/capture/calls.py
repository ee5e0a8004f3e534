"""Watching calls into compiled extensions, substituted packages, custom operators and autograd functions."""

import inspect
import sys
from collections.abc import Callable
from functools import partial
from importlib.machinery import ExtensionFileLoader, SourceFileLoader
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

import torch

from xpuify.catalog.substitutes import substitutes
from xpuify.verify.capture.observer import Observer
from xpuify.verify.capture.operations import Call, Operation, keep_setting, labelled_inputs, watch
from xpuify.verify.capture.patches import HOME, Patches

_PRESENTED = "xpuify.ops.packages."
_TORCH_NAMESPACES = ("aten", "prim", "prims", "profiler", "c10d", "_c10d_functional", "inductor", "mkldnn")
_RECURRENT = ("lstm", "gru", "rnn_tanh", "rnn_relu")
_DROPOUT_NAMES = ("dropout_p", "p", "dropout")


def install(patches: Patches, observer: Observer) -> None:
    calls = _Calls(patches, observer)
    for module in list(sys.modules.values()):
        if type(module) is ModuleType:
            calls.adopt(module)
    for loader in ExtensionFileLoader, SourceFileLoader:
        patches.wrap(loader, "exec_module", calls.load)
    patches.wrap(torch._ops.OpOverload, "__call__", calls.operator)
    patches.wrap(torch._ops.OpOverloadPacket, "__call__", calls.operator)
    patches.wrap(torch.nn.functional, "scaled_dot_product_attention", calls.attention)
    for name in _RECURRENT:
        patches.wrap(torch._VF, name, calls.recurrent)

    apply = vars(torch.autograd.Function)["apply"].__func__
    patches.set(torch.autograd.Function, "apply", classmethod(lambda *args, **kw: calls.function(apply, *args, **kw)))


class _Calls:
    def __init__(self, patches: Patches, observer: Observer) -> None:
        self.patches, self.observer = patches, observer
        self.substituted = {module: names for each in substitutes().values() for module, names in each.modules.items()}

    def load(self, original: Callable[..., None], loader: object, module: ModuleType) -> None:
        original(loader, module)
        self.adopt(module)

    def adopt(self, module: ModuleType) -> None:
        """A substituted package has the same names here as the real one has on the reference machine."""
        name = str(vars(module).get("__name__")).removeprefix(_PRESENTED)
        is_compiled = type(vars(module).get("__loader__")) is ExtensionFileLoader
        if (name not in self.substituted and not is_compiled) or (package := name.partition(".")[0]) == "torch":
            return
        for attribute, function in list(vars(module).items()):
            if hasattr(function, HOME) or not inspect.isroutine(function):
                continue
            target = _Found(resolve_name, f"{module.__name__}:{attribute}")
            if attribute in self.substituted.get(name, ()):
                operation = Operation(f"{package}.{attribute}", "substitute", target, opaque=True, has_workspace=True)
                self.patches.wrap(module, attribute, partial(self._substitute, operation, _dropout_of(function)))
            elif is_compiled and inspect.isbuiltin(function) and "torch.Tensor" in (function.__doc__ or ""):
                operation = Operation(f"{name}.{attribute}", "extension", target, opaque=True)
                self.patches.wrap(module, attribute, partial(self._watch, operation))

    def _watch(self, operation: Operation, original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return watch(self.observer, Call(operation, args, kwargs), original)

    def _substitute(
        self, operation: Operation, dropout: tuple[int, str] | None, original: Any, /, *args: Any, **kwargs: Any
    ) -> Any:
        if dropout:
            args, kwargs = self._without_dropout(*dropout, args, kwargs)
        return self._watch(operation, original, *args, **kwargs)

    def attention(self, original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        args, kwargs = self._without_dropout(4, "dropout_p", args, kwargs)
        target = _Found(resolve_name, "torch.nn.functional:scaled_dot_product_attention")
        operation = Operation("scaled_dot_product_attention", "torch", target, opaque=True)
        return self._watch(operation, original, *args, **kwargs)

    def recurrent(self, original: Callable[..., Any], /, *args: Any) -> Any:
        place = 5 if isinstance(args[3], bool) else 6  # Packed sequences bring their batch sizes.
        if args[place + 1]:  # It is training.
            args, _ = self._without_dropout(place, "dropout", args, {})
        return original(*args)

    def _without_dropout(
        self, place: int, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """No mask can be handed to a fused kernel. It runs without one, and its probability is compared instead."""
        probability = args[place] if len(args) > place else kwargs.get(name)
        if not probability:
            return args, kwargs
        self.observer.note("Dropout inside fused kernels, such as attention, was switched off; its rate was compared.")
        keep_setting(self.observer, "dropout inside a fused kernel", probability=float(probability))
        if len(args) > place:
            return (*args[:place], 0.0, *args[place + 1 :]), kwargs
        return args, {**kwargs, name: 0.0}

    def operator(self, original: Callable[..., Any], operator: Any, /, *args: Any, **kwargs: Any) -> Any:
        name = getattr(operator, "_qualified_op_name", None) or operator._schema.name
        if _is_ours_or_torchs(name.partition("::")[0]) or not labelled_inputs(args, kwargs):  # Or it is a query.
            return original(operator, *args, **kwargs)
        target = _Found(resolve_name, f"torch:ops.{name.replace('::', '.')}")
        operation = Operation(name, "extension", target, opaque=True)
        return self._watch(operation, partial(original, operator), *args, **kwargs)

    def function(self, apply: Callable[..., Any], owner: Any, /, *args: Any, **kwargs: Any) -> Any:
        package = owner.__module__.partition(".")[0]
        if package in ("torch", "xpuify") or package in self.substituted:
            return apply(owner, *args, **kwargs)
        operation = Operation(owner.__name__, "function", _Found(getattr, owner, "apply"))
        return self._watch(operation, partial(apply, owner), *args, **kwargs)


def _is_ours_or_torchs(namespace: str) -> bool:
    return namespace in _TORCH_NAMESPACES or namespace.startswith("xpuify")


class _Found:
    """Stands for a function that cannot be pickled, and loads as whatever `find` returns."""

    def __init__(self, find: Callable[..., Any], *where: object) -> None:
        self.recipe = find, where

    def __reduce__(self) -> tuple[Any, ...]:
        return self.recipe


def _dropout_of(function: Callable[..., Any]) -> tuple[int, str] | None:
    try:
        names = list(inspect.signature(function).parameters)
    except ValueError:  # It is compiled.
        return None
    return next(((names.index(name), name) for name in _DROPOUT_NAMES if name in names), None)
