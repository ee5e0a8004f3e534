"""Changes to torch and other modules that last for one run."""

import functools
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import torch

HOME = "__xpuify_home__"  # Marks a wrapper, and says where it was put.
_ABSENT = object()


class Patches(ExitStack):
    def set(self, owner: object, name: str, value: object) -> None:
        before = vars(owner).get(name, _ABSENT)
        setattr(owner, name, value)
        if before is _ABSENT:
            self.callback(delattr, owner, name)
        else:
            self.callback(setattr, owner, name, before)

    def wrap(self, owner: Any, name: str, around: Callable[..., Any]) -> None:
        """Have calls of `owner.name` go to `around`, which gets the original as its first argument."""
        original = getattr(owner, name)

        @functools.wraps(original)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            return around(original, *args, **kwargs)

        setattr(wrapper, HOME, f"{owner.__name__}:{name}")
        self.set(owner, name, wrapper)
        builtins = torch.jit._builtins._get_builtin_table()  # type: ignore[no-untyped-call]
        if id(original) in builtins:  # TorchScript knows these by identity.
            builtins[id(wrapper)] = builtins[id(original)]
            self.callback(builtins.pop, id(wrapper))

    def override(self, dispatch_key: str, kernels: dict[str, Callable[..., Any]], with_keys: bool = False) -> None:
        """Replace aten kernels. C++ callers and all threads get them, and no other operator pays anything."""
        library: Any = torch.library.Library("aten", "IMPL")  # type: ignore[no-untyped-call]
        self.callback(library._destroy)
        with warnings.catch_warnings(action="ignore"):
            for operator, kernel in kernels.items():
                library.impl(operator, kernel, dispatch_key, with_keyset=with_keys)


def aten(operator: str) -> Any:
    name, _, overload = operator.partition(".")
    return getattr(getattr(torch.ops.aten, name), overload or "default")
