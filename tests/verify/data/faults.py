"""One small training program with faults that can be switched on, and where each of them must be found."""

import contextlib
import itertools

import torch
import torch.nn.functional as F
from torch import nn

from xpuify.ops.packages import flash_attn

WIDTH = 16

# Each fault's kind of divergence, and the operation that must be named first.
FAULTS = {
    "mask-aligned-top-left": ("value", "Net.attention/flash_attn.flash_attn_func"),
    "attention-scale-dropped": ("value", "Net.attention/flash_attn.flash_attn_func"),
    "attention-dropout-lost": ("missing", "Net.attention"),
    "heads-interleaved": ("value", "Net.attention"),
    "fp16-accumulation": ("value", "Net.pool"),
    "one-percent-in-fp32": ("value", "Net.mix"),
    "one-percent-from-step-three": ("value", "Net.mix"),
    "one-element-wrong": ("value", "Net.mix"),
    "tail-of-tile-unwritten": ("value", "Net.mix"),
    "weights-transposed": ("value", "Net.mix"),
    "tf32-matmul": ("value", "Net.mix"),
    "nan": ("nan", "Net.mix"),
    "overflow": ("nan", "Net.mix"),
    "dtype-changed": ("dtype", "Net.mix"),
    "shape-changed": ("shape", "Net.mix"),
    "crash": ("crash", "Net.mix"),
    "race-between-runs": ("nondeterminism", "Net.mix"),
    "norm-epsilon": ("value", "Net.norm"),
    "unbiased-variance": ("value", "Net.norm"),
    "activation-approximated": ("value", "Net.activation/Swish"),
    "wrong-gradient": ("value", "Net.activation/Swish"),
    "wrong-weight-gradient": ("value", "Net.norm"),
    "gradient-cut": ("missing", "Net.norm"),
    "dropout-unscaled": ("value", "Net.dropout"),
    "dropout-left-in-eval": ("value", "Net.dropout"),
    "batch-norm-momentum": ("value", "Net.statistics"),
    "autocast-island-off": ("setting", "Net.phase"),
    "autocast-switched-off": ("dtype", "Net.lowered"),
    "missing-stream-wait": ("stream-order", "Net.overlap"),
    "residual-dropped": ("value", "Net"),
    "layer-skipped": ("missing", "Net.dropout"),
    "layer-repeated": ("extra", "Net.dropout"),
    "tokens-off-by-one": ("value", "the script"),
    "loss-summed": ("value", "the script"),
    "optimizer-step-skipped": ("missing", "optimizer"),
    "last-step-skipped": ("missing", "optimizer"),
    "learning-rate": ("setting", "optimizer"),
    "weight-decay-coupled": ("value", "optimizer"),
    "gradients-not-zeroed": ("value", "Net.head"),
    "clipping-skipped": ("value", "optimizer"),
    "weight-frozen": ("missing", "Net.head"),
    "result-postprocessed": ("value", "the script"),
    "stays-on-the-cpu": ("device", "the script"),
}

# Other ways to compute the same thing.
FAITHFUL = ["unchanged", "attention-by-sdpa", "plain-activation", "native-norm", "split-matmul", "foreach-optimizer"]


class Faulty(nn.Module):
    def __init__(self, fault):
        super().__init__()
        self.fault = fault


class Attention(Faulty):
    """Six queries look back over eight keys."""

    def forward(self, x):
        heads = x.unflatten(-1, (-1, 2)).mT if self.fault == "heads-interleaved" else x.unflatten(-1, (2, -1))
        q, k = heads[:, 2:], heads
        dropout = 0.0 if self.fault == "attention-dropout-lost" else 0.1
        if self.fault == "attention-by-sdpa":
            mask = torch.ones(6, 8, dtype=torch.bool, device=x.device).tril(2)
            q, k = q.transpose(1, 2), k.transpose(1, 2)
            return F.scaled_dot_product_attention(q, k, k, mask, dropout).transpose(1, 2).flatten(2)
        options = {"window_size": (-1, 2)} if self.fault == "mask-aligned-top-left" else {"causal": True}
        scale = 1.0 if self.fault == "attention-scale-dropped" else None
        return flash_attn.flash_attn_func(q, k, k, dropout, scale, **options).flatten(2)


class Pool(Faulty):
    def forward(self, terms):
        if self.fault != "fp16-accumulation":
            return terms.sum(0, dtype=torch.float32).half()
        total = torch.zeros_like(terms[0])
        for row in terms:
            total = total + row
        return total


class Mix(Faulty):
    def __init__(self, fault):
        super().__init__(fault)
        self.weight = nn.Parameter(torch.randn(WIDTH, WIDTH) / 4)
        self.calls, self.run = 0, 0

    def forward(self, x):
        self.calls += 1
        y = x @ (self.weight.T if self.fault == "weights-transposed" else self.weight)
        match self.fault:
            case "one-percent-in-fp32":
                y = y * 1.01
            case "one-percent-from-step-three" if self.calls >= 3:
                y = y * 1.01
            case "one-element-wrong":
                y[2, 3, 5] += 0.1
            case "tail-of-tile-unwritten":
                y[-1, -1, -3:] = 0
            case "tf32-matmul":
                y = x.half().float() @ self.weight.half().float()  # Also ten bits of mantissa.
            case "nan" | "overflow":
                y[1, 1, 1] = torch.nan if self.fault == "nan" else torch.inf
            case "dtype-changed":
                y = y.double()
            case "shape-changed":
                y = y[:, 1:]
            case "crash" if self.calls == 2:
                raise RuntimeError("the kernel failed to launch")
            case "race-between-runs" if self.run == 1:
                y = y.roll(1, 0)
            case "split-matmul":
                y = x[..., 5:] @ self.weight[5:] + x[..., :5] @ self.weight[:5]
        return y


class Norm(Faulty):
    def __init__(self, fault):
        super().__init__(fault)
        self.weight = nn.Parameter(torch.ones(WIDTH))

    def forward(self, x):
        if self.fault == "native-norm":
            return F.layer_norm(x, (WIDTH,), self.weight, eps=1e-5)
        x = x.detach() if self.fault == "gradient-cut" else x
        weight = 2 * self.weight - self.weight.detach() if self.fault == "wrong-weight-gradient" else self.weight
        variance = x.var(-1, keepdim=True, correction=int(self.fault == "unbiased-variance"))
        return (
            (x - x.mean(-1, keepdim=True))
            * (variance + (1e-3 if self.fault == "norm-epsilon" else 1e-5)).rsqrt()
            * weight
        )


class Swish(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, fault):
        ctx.save_for_backward(x)
        ctx.fault = fault
        return F.hardswish(x) if fault == "activation-approximated" else x * x.sigmoid()

    @staticmethod
    def backward(ctx, gradient):
        (x,) = ctx.saved_tensors
        s = x.sigmoid()
        return gradient * (s if ctx.fault == "wrong-gradient" else s + x * s * (1 - s)), None


class Activation(Faulty):
    def forward(self, x):
        return F.silu(x) if self.fault == "plain-activation" else Swish.apply(x, self.fault)


class Dropout(Faulty):
    def forward(self, x):
        y = F.dropout(x, 0.1, self.training and self.fault != "dropout-left-in-eval")
        return 0.9 * y if self.fault == "dropout-unscaled" else y


class Phase(Faulty):
    """A float32 island, whose result is cast back."""

    def forward(self, x):
        with torch.autocast("cpu" if self.fault == "autocast-island-off" else x.device.type, enabled=False):
            return (x.float() @ x.float().mT).cos().to(x.dtype)


class Overlap(Faulty):
    def forward(self, x):
        if x.is_cpu:
            return 2 * x + 1
        side = torch.xpu.Stream()
        side.wait_stream(torch.xpu.current_stream())
        with torch.xpu.stream(side):
            doubled = 2 * x
        if self.fault != "missing-stream-wait":
            torch.xpu.current_stream().wait_stream(side)
        doubled.record_stream(torch.xpu.current_stream())
        return doubled + 1


class Net(Faulty):
    def __init__(self, fault):
        super().__init__(fault)
        self.tokens = nn.Embedding(21, WIDTH)
        self.attention, self.mix, self.norm = Attention(fault), Mix(fault), Norm(fault)
        self.activation, self.dropout = Activation(fault), Dropout(fault)
        self.statistics = nn.BatchNorm1d(6, momentum=0.9 if fault == "batch-norm-momentum" else 0.1)
        self.head = nn.Linear(WIDTH, 20)
        self.head.bias.requires_grad_(fault != "weight-frozen")
        self.lowered, self.phase = nn.Linear(WIDTH, WIDTH), Phase(fault)
        self.pool, self.overlap = Pool(fault), Overlap(fault)

    def forward(self, tokens):
        x = self.attention(self.tokens(tokens))
        y = self.activation(self.norm(self.mix(x)))
        for _ in range({"layer-skipped": 0, "layer-repeated": 2}.get(self.fault, 1)):
            y = self.dropout(y)
        return self.head(self.statistics(y if self.fault == "residual-dropped" else x + y))

    def extras(self, device):
        """These are kept apart from training, whose tolerance their half precision would widen."""
        x = self.overlap(torch.randn(4, WIDTH, device=device))
        lowering = torch.autocast(device, torch.bfloat16)
        with contextlib.nullcontext() if self.fault == "autocast-switched-off" else lowering:
            self.phase(self.lowered(x))
        self.pool(torch.rand(1024, 4, device=device).half())


def program(fault):
    runs = itertools.count()

    def train(device):
        device = "cpu" if fault == "stays-on-the-cpu" else device
        model = Net(fault).to(device)
        model.mix.run = next(runs)
        kind = torch.optim.Adam if fault == "weight-decay-coupled" else torch.optim.AdamW
        rate = 2e-3 if fault == "learning-rate" else 1e-3
        optimizer = kind(model.parameters(), rate, weight_decay=0.1, foreach=fault == "foreach-optimizer")
        for step in range(3):
            tokens = torch.randint(20, (4, 8), device=device)
            logits = model(tokens + (fault == "tokens-off-by-one"))
            reduction = "sum" if fault == "loss-summed" else "mean"
            F.cross_entropy(logits.mT, tokens[:, 2:], reduction=reduction).backward()
            if fault != "clipping-skipped":
                nn.utils.clip_grad_norm_(model.parameters(), 0.1)
            if step != {"optimizer-step-skipped": 1, "last-step-skipped": 2}.get(fault):
                optimizer.step()
            if fault != "gradients-not-zeroed":
                optimizer.zero_grad()
        with torch.no_grad():
            model.extras(device)
        return logits.softmax(0 if fault == "result-postprocessed" else -1)

    return train
