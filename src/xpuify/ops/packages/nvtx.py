"""nvtx's ranges and marks, as ranges in torch's profiler. That has no place for colours, categories or payloads."""

import functools
import sys
import threading
from collections import defaultdict
from collections.abc import Callable
from typing import Any, Self

__all__ = ["annotate", "enabled", "end_range", "mark", "pop_range", "push_range", "start_range"]


class _Stacks(threading.local):
    def __init__(self) -> None:
        self.by_domain: dict[str | None, list[Any]] = defaultdict(list)


_pushed = _Stacks()


def enabled() -> bool:
    return True


def start_range(
    message: str | None = None, color: Any = None, domain: str | None = None, category: Any = None, payload: Any = None
) -> Any:
    if "torch" not in sys.modules:  # Then no profiler can be listening.
        return None
    name = f"{domain}: {message}" if domain else message or ""
    return sys.modules["torch"].profiler.record_function(name).__enter__()


def end_range(range_id: Any) -> None:
    if range_id is not None:
        range_id.__exit__(None, None, None)


def mark(
    message: str | None = None,
    color: Any = "blue",
    domain: str | None = None,
    category: Any = None,
    payload: Any = None,
) -> None:
    end_range(start_range(message, domain=domain))


def push_range(
    message: str | None = None,
    color: Any = "blue",
    domain: str | None = None,
    category: Any = None,
    payload: Any = None,
) -> None:
    _pushed.by_domain[domain].append(start_range(message, domain=domain))


def pop_range(domain: str | None = None) -> None:
    if _pushed.by_domain[domain]:
        end_range(_pushed.by_domain[domain].pop())


class annotate:
    """A range around a `with` block, or around each call of a function."""

    def __init__(
        self,
        message: str | None = None,
        color: Any = None,
        domain: str | None = None,
        category: Any = None,
        payload: Any = None,
    ) -> None:
        self.message, self.domain = message, domain

    def __enter__(self) -> Self:
        push_range(self.message, domain=self.domain)
        return self

    def __exit__(self, *exception: object) -> None:
        pop_range(self.domain)

    def __call__(self, func: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(func)
        def annotated(*args: Any, **kwargs: Any) -> Any:
            with annotate(self.message or func.__name__, domain=self.domain):
                return func(*args, **kwargs)

        return annotated
