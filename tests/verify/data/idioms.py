"""Ways in which real programs use torch, none of which may upset a check."""

import copy
import io

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader


def rounding_otherwise(model, device):
    """Makes the check need its probes."""
    if device != "cpu":
        model.register_forward_hook(lambda module, inputs, output: (3 * output) / 3)
    return model.to(device)


def adversarial_with_a_gradient_penalty(device):
    maker = rounding_otherwise(nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.ReLU(True)), device)
    critic = nn.Sequential(nn.utils.spectral_norm(nn.Linear(8, 8)), nn.Tanh(), nn.Linear(8, 1)).to(device)
    optimizers = [torch.optim.Adam(each.parameters()) for each in (maker, critic)]
    for _ in range(2):
        made = maker(torch.randn(6, 4, device=device))
        (slope,) = torch.autograd.grad(critic(made).sum(), made, create_graph=True)
        (slope.square().mean() + critic(made).mean()).backward()
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()


def closure_and_reentrant_checkpoint(device):
    model = rounding_otherwise(nn.Sequential(nn.LazyLinear(3), nn.Dropout(0.2)), device)
    x = torch.randn(5, 3, device=device, requires_grad=True)
    average = copy.deepcopy(model(x).detach())
    optimizer = torch.optim.LBFGS(model.parameters(), max_iter=2)

    def closure():
        optimizer.zero_grad()
        loss = (checkpoint(model, x, use_reentrant=True) - average).square().sum()
        loss.backward()
        return loss

    optimizer.step(closure)


def attend(x):
    return F.scaled_dot_product_attention(x, x, x)


def transforms_and_torchscript(device):
    model = nn.Linear(4, 4).to(device)
    x = torch.randn(1, 2, 3, 4, device=device)
    return [torch.vmap(torch.func.jacrev(model))(x[0, 0]), torch.jit.script(attend)(x), torch.jit.script(model)(x)]


def loader_with_a_worker_and_sparse_gradients(device):
    table = nn.Embedding(9, 3, sparse=True).to(device)
    optimizer = torch.optim.SGD(table.parameters(), 0.1)
    for batch in DataLoader(range(9), batch_size=5, shuffle=True, num_workers=1):
        table(batch.to(device)).sum().backward()
        optimizer.step()


def race_into_a_module(device):
    model, x = nn.Linear(4, 4).to(device), torch.ones(4, device=device)
    if device != "cpu":
        side = torch.xpu.Stream()
        side.wait_stream(torch.xpu.current_stream())
        with torch.xpu.stream(side):
            x = x.clone()
    model(x)


def averaged_weights_that_only_a_checkpoint_holds(device):
    model = nn.Linear(4, 4).to(device)
    model(torch.ones(4, device=device))
    share = 0.1 if device == "cpu" else 0.11
    average = {name: torch.lerp(torch.zeros_like(each), each, share) for name, each in model.state_dict().items()}
    torch.save({"average": average}, io.BytesIO())


def checkpoints_with_a_generators_state_and_by_the_clock(device):
    model = nn.Linear(4, 4).to(device)
    state = torch.get_rng_state() if device == "cpu" else torch.xpu.get_rng_state()
    for _ in range(3 if device == "cpu" else 2):
        torch.save({"model": model.state_dict(), "generator": state}, io.BytesIO())
    model(torch.ones(4, device=device))


class Waves(nn.Module):
    def forward(self, x, total, rows):
        total += x[rows.long()]
        return torch.sin(4096 * x)


def magnified_rounding_of_plain_code(device, scale=1.0):
    x, total, rows = torch.rand(99, device=device), torch.zeros(9, device=device), torch.arange(9.0, device=device)
    waves = Waves()
    for _ in range(2):
        waves(x if device == "cpu" else x.nextafter(x + 1), total, rows)
    return nn.Tanh()(total * (1.0 if device == "cpu" else scale))


def fault_in_what_a_module_wrote_to(device):
    return magnified_rounding_of_plain_code(device, 1.001)


IDIOMS = {
    magnified_rounding_of_plain_code: None,
    fault_in_what_a_module_wrote_to: ("value", "the script"),
    adversarial_with_a_gradient_penalty: None,
    closure_and_reentrant_checkpoint: None,
    transforms_and_torchscript: None,
    loader_with_a_worker_and_sparse_gradients: None,
    race_into_a_module: ("stream-order", "Linear"),
    averaged_weights_that_only_a_checkpoint_holds: ("value", "the script"),
    checkpoints_with_a_generators_state_and_by_the_clock: None,
}
