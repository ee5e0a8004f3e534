import torch

from snake import _C


class SnakeFunction(torch.autograd.Function):
    @staticmethod
    @torch.amp.custom_fwd(device_type="cuda")
    def forward(ctx, x, alpha):
        ctx.save_for_backward(x, alpha)
        return _C.forward(x.contiguous(), alpha)

    @staticmethod
    @torch.amp.custom_bwd(device_type="cuda")
    def backward(ctx, grad):
        x, alpha = ctx.saved_tensors
        return tuple(_C.backward(grad.contiguous(), x.contiguous(), alpha))


class Snake(torch.nn.Module):
    """x + sin(alpha * x)^2 / alpha over (batch, channels, length), with one alpha for each channel."""

    def __init__(self, channels):
        super().__init__()
        self.alpha = torch.nn.Parameter(torch.ones(channels))

    def forward(self, x):
        return SnakeFunction.apply(x, self.alpha)
