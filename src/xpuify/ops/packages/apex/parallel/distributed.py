from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, distributed, nn
from torch.autograd import Variable

from xpuify.ops.errors import refuse

__all__ = ["DistributedDataParallel"]


class DistributedDataParallel(nn.Module):
    """Reduces the gradients when a backward pass ends, as Apex's `delay_allreduce` does.

    torch's own wrapper would not keep the contract: it reduces only after its `forward`, once, and minds unused
    parameters. `delay_allreduce`, the streams and the triggers only schedule that work, and change no result.
    """

    def __init__(
        self,
        module: nn.Module,
        message_size: int = 10_000_000,
        delay_allreduce: bool = False,
        shared_param: Any = None,
        allreduce_trigger_params: Any = None,
        retain_allreduce_buffers: bool = False,
        allreduce_always_fp32: bool = False,
        num_allreduce_streams: int = 1,
        allreduce_communicators: Any = None,
        gradient_average: bool = True,
        gradient_predivide_factor: float = 1.0,
        gradient_average_split_factor: float | None = None,
        prof: bool = False,
    ) -> None:
        refuse(
            "apex.parallel.DistributedDataParallel",
            "use torch.nn.parallel.DistributedDataParallel",
            shared_param=shared_param,
            retain_allreduce_buffers=retain_allreduce_buffers,
            allreduce_communicators=allreduce_communicators,
            gradient_average_split_factor=gradient_average_split_factor,
            prof=prof,
        )
        super().__init__()
        self.module, self.message_size, self.allreduce_always_fp32 = module, message_size, allreduce_always_fp32
        self.gradient_average, self.gradient_predivide_factor = gradient_average, gradient_predivide_factor
        self._enabled, self._queued_for = True, -1
        for parameter in module.parameters():
            distributed.broadcast(parameter.data, 0)
            if parameter.requires_grad:
                parameter.register_post_accumulate_grad_hook(self._queue_reduction)  # type: ignore[no-untyped-call]

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        return self.module(*inputs, **kwargs)

    def enable_allreduce(self) -> None:
        self._enabled = True

    def disable_allreduce(self) -> None:
        self._enabled = False

    def _queue_reduction(self, parameter: Tensor) -> None:
        backward_pass = torch._C._current_graph_task_id()
        if self._enabled and self._queued_for != backward_pass:
            self._queued_for = backward_pass
            Variable._execution_engine.queue_callback(self._reduce)

    def _reduce(self) -> None:
        for gradients in self._buckets():
            flat = torch.cat([gradient.flatten() for gradient in gradients])
            flat = (flat.float() if self.allreduce_always_fp32 else flat).div_(self.gradient_predivide_factor)
            distributed.all_reduce(flat)
            if self.gradient_average:
                flat *= self.gradient_predivide_factor / distributed.get_world_size()
            for gradient, part in zip(gradients, flat.split_with_sizes([g.numel() for g in gradients]), strict=True):
                gradient.copy_(part.view_as(gradient))

    def _buckets(self) -> Iterator[list[Tensor]]:
        filling: dict[torch.dtype, tuple[list[Tensor], int]] = {}
        for parameter in self.module.parameters():
            if parameter.grad is not None:
                bucket, size = filling.pop(parameter.grad.dtype, ([], 0))
                bucket.append(parameter.grad)
                if size + parameter.numel() >= self.message_size:
                    yield bucket
                else:
                    filling[parameter.grad.dtype] = bucket, size + parameter.numel()
        yield from (bucket for bucket, _ in filling.values())
