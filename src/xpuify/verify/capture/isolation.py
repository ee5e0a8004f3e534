"""Saving one operation with its inputs, and running it again by itself."""

import io
import json
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from types import FunctionType
from typing import Any

import cloudpickle
import safetensors.torch
import torch
from torch import Tensor

from xpuify.verify.capture.observer import Observer
from xpuify.verify.capture.operations import Call, labelled_inputs
from xpuify.verify.capture.patches import HOME
from xpuify.verify.capture.tensors import is_plain
from xpuify.verify.job import Isolation
from xpuify.verify.trace import Key, Kind

OPERATION, TENSORS, CONDITIONS = "operation.pickle", "inputs.safetensors", "conditions.json"
LARGEST_GIB = 2
_RANDOM_STATE, _GRADIENT = "random state", "gradient of "


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Code that the script defines goes in by value, and every tensor goes to a safetensors file."""

    def __init__(self, file: io.BytesIO, tensors: dict[str, Tensor], with_gradients: bool) -> None:
        super().__init__(file)
        self.tensors, self.with_gradients = tensors, with_gradients
        self.names: dict[int, str] = {}
        self.size = 0

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, FunctionType) and hasattr(value, HOME):
            return getattr(value, HOME)
        if not isinstance(value, Tensor) or not is_plain(value):
            return None
        if id(value) not in self.names:
            self.size += value.nbytes
            if self.size > LARGEST_GIB << 30:
                raise pickle.PicklingError(f"its tensors take more than {LARGEST_GIB} GiB")
            self.names[id(value)] = name = f"tensor {len(self.names)}"
            self.tensors[name] = _on_host(value)
            if self.with_gradients and value.is_leaf and value.grad is not None:
                self.tensors[_GRADIENT + name] = _on_host(value.grad)
        is_weight = isinstance(value, torch.nn.Parameter)
        return self.names[id(value)], str(value.device), value.stride(), value.requires_grad, is_weight


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, stored: dict[str, Tensor]) -> None:
        super().__init__(file)
        self.stored = stored
        self.made: dict[str, Tensor] = {}

    def persistent_load(self, identity: Any) -> Any:
        if isinstance(identity, str):
            return resolve_name(identity)
        name, device, strides, requires_grad, is_weight = identity
        if name not in self.made:
            stored = self.stored[name]
            tensor = stored.to(device, copy=True)
            if 0 not in strides:  # Faults often depend on layout.
                tensor = tensor.new_empty_strided(stored.shape, strides).copy_(tensor)
            if is_weight:
                tensor = torch.nn.Parameter(tensor, requires_grad)
            elif requires_grad:
                tensor = tensor.requires_grad_().clone()  # Unlike a leaf, it may be changed in place.
            if _GRADIENT + name in self.stored:
                tensor.grad = self.stored[_GRADIENT + name].to(device)
            self.made[name] = tensor
        return self.made[name]


def _on_host(tensor: Tensor) -> Tensor:
    return tensor.detach().to("cpu", copy=True).contiguous()


@contextmanager
def isolating(observer: Observer, isolation: Isolation) -> Iterator[None]:
    tensors: dict[str, Tensor] = {}
    file, start, device_type = io.BytesIO(), isolation.start, observer.device_type
    conditions: dict[str, Any] = {}

    def witness(key: Key, value: Any) -> None:
        if key == start:
            tensors[_RANDOM_STATE] = torch.get_rng_state()
            _Pickler(file, tensors, with_gradients=key.kind is Kind.STEP).dump(value)
            conditions.update(
                autocast=torch.is_autocast_enabled(device_type) and str(torch.get_autocast_dtype(device_type)),
                gradients=torch.is_grad_enabled(),
                path=[str(Path(each).absolute()) for each in sys.path if not each.startswith(sys.base_prefix)],
                modules=[name for name, module in list(sys.modules.items()) if _registers_operators(name, module)],
            )
        elif key == start._replace(kind=Kind.OUTPUT_GRADIENT):
            tensors[_GRADIENT + value[0]] = _on_host(value[1])

    observer.witness = witness
    yield
    if conditions:
        (isolation.folder / OPERATION).write_bytes(file.getvalue())
        (isolation.folder / CONDITIONS).write_text(json.dumps(conditions, indent=2) + "\n", encoding="utf-8")
        (isolation.folder / TENSORS).write_bytes(safetensors.torch.save(tensors))


def _registers_operators(name: str, module: object) -> bool:
    """Whether it is a package that defines custom operators, which exist only once it is imported."""
    return name in torch.ops._dir and name != "xpuify" and hasattr(module, "__file__")


class Saved:
    """An operation as the port called it. Loading it runs the code in it, as importing a module would."""

    def __init__(self, folder: Path, device_type: str) -> None:
        self._conditions = json.loads((folder / CONDITIONS).read_text(encoding="utf-8"))
        self._device_type = device_type
        self._stored = safetensors.torch.load((folder / TENSORS).read_bytes())
        sys.path[:0] = [each for each in self._conditions["path"] if each not in sys.path]
        for module in self._conditions["modules"]:
            resolve_name(module)
        self._value = _Unpickler(io.BytesIO((folder / OPERATION).read_bytes()), self._stored).load()

        is_call = isinstance(self._value, Call)
        self.operation = self._value.operation.target if is_call else self._value[0].step
        self.args: tuple[Any, ...] = self._value.args if is_call else ()
        self.kwargs: dict[str, Any] = self._value.kwargs if is_call else {}

    @contextmanager
    def conditions(self) -> Iterator[None]:
        """The autocast, the gradient mode and the random state of the original call."""
        dtype = self._conditions["autocast"] and getattr(torch, self._conditions["autocast"].removeprefix("torch."))
        torch.set_rng_state(self._stored[_RANDOM_STATE])
        with (
            torch.autocast(self._device_type, dtype or None, enabled=bool(dtype)),
            torch.set_grad_enabled(self._conditions["gradients"]),
        ):
            yield

    def results(self, output: Any) -> dict[str, Tensor]:
        """Its outputs; the gradients that the saved ones of those lead to; or the weights after a step."""
        if not isinstance(self._value, Call):
            return {f"{Kind.WEIGHTS} {name}": weight for name, weight in self._value[1].items()}
        operation = self._value.operation
        outputs = dict(operation.results(output, self.args, self.kwargs))
        results = {f"{Kind.OUTPUT} {label}": tensor for label, tensor in outputs.items()}

        given = {label: self._stored[_GRADIENT + label] for label in outputs if _GRADIENT + label in self._stored}
        sources = {f"{Kind.INPUT_GRADIENT} {label}": each for label, each in labelled_inputs(self.args, self.kwargs)}
        if operation.is_module:
            weights = operation.target.named_parameters(prefix=operation.name)
            sources |= {f"{Kind.GRADIENTS} {name}": weight for name, weight in weights}
        sources = {label: tensor for label, tensor in sources.items() if tensor.requires_grad}
        if given and sources:
            ends = [outputs[label] for label in given]
            seeds = [gradient.to(end.device) for gradient, end in zip(given.values(), ends, strict=True)]
            found = torch.autograd.grad(ends, list(sources.values()), seeds, allow_unused=True)
            results |= {label: each for label, each in zip(sources, found, strict=True) if each is not None}
        return results


def replayed(folder: Path, device_type: str) -> dict[str, Tensor]:
    saved = Saved(folder, device_type)
    with saved.conditions():
        output = saved.operation(*saved.args, **saved.kwargs)
    return saved.results(output)
