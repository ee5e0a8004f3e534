"""Ending a program that would run for hours, at the same place on both sides."""

import threading
from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

from xpuify.verify.capture.patches import Patches


class Enough(BaseException):
    """Its text says how far the program got."""


def install(patches: Patches, most: int, *, is_known_to_train: bool) -> None:
    """It ends after an optimizer's last step. While it has made no optimizer, its models' calls count instead."""
    steps = Counter[int]()
    calls, trains, thread = 0, False, threading.local()

    def stepped(optimizer: object, *_: object) -> None:
        steps[id(optimizer)] += 1
        if steps[id(optimizer)] >= most:
            raise Enough(f"optimizer step {most:,}")

    def make_optimizer(original: Callable[..., None], *args: Any, **kwargs: Any) -> None:
        nonlocal trains
        trains = True
        original(*args, **kwargs)

    def call(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        nonlocal calls
        if torch.compiler.is_compiling() or trains or getattr(thread, "is_inside", False):
            return original(*args, **kwargs)
        if calls >= most:
            raise Enough(f"call {most:,} of its models")
        calls += 1
        thread.is_inside = True
        try:
            return original(*args, **kwargs)
        finally:
            thread.is_inside = False

    patches.callback(register_optimizer_step_post_hook(stepped).remove)
    if not is_known_to_train:
        patches.wrap(torch.optim.Optimizer, "__init__", make_optimizer)
        patches.wrap(torch.nn.Module, "_call_impl", call)
