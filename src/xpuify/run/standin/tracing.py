"""Keeping the stand-in out of torch.compile's way."""

from collections.abc import Callable
from typing import TypeVar

Function = TypeVar("Function", bound=Callable[..., object])


def constant(function: Function) -> Function:
    """`torch.compiler.assume_constant_result`, without the second that it takes to import the compiler."""
    vars(function)["_dynamo_marked_constant"] = True
    return function
