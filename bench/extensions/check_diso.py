"""diso has no CPU version, so its surfaces and their gradients are checked against the definition in plain PyTorch."""

import pytest
import torch
from diso import DiffDMC, DiffMC

SIZE = 24


def crossings(field, shift):
    """For the grid's edges along each axis, where the surface crosses each, and whether it does."""
    places = torch.stack(torch.meshgrid(*[torch.arange(SIZE)] * 3, indexing="ij"), -1) + shift
    for axis in range(3):
        near, far, start, end = (each.narrow(axis, at, SIZE - 1) for each in (field, places) for at in (0, 1))
        crossed = (near < 0) != (far < 0)
        yield start.lerp(end, (near / torch.where(crossed, near - far, 1))[..., None]), crossed


def marching_cubes(field, shift):
    return torch.cat([points[crossed] for points, crossed in crossings(field, shift)])


def dual_marching_cubes(field, shift):
    """A cell that the surface passes once has one vertex, at the mean of its edges' crossings."""
    totals = 0
    for axis, (points, crossed) in enumerate(crossings(field, shift)):
        counted = torch.cat([points, torch.ones_like(points[..., :1])], -1) * crossed[..., None]
        for other in {0, 1, 2} - {axis}:
            counted = counted.narrow(other, 0, SIZE - 1) + counted.narrow(other, 1, SIZE - 1)
        totals = totals + counted
    totals = totals[totals[..., 3] > 0]
    return totals[:, :3] / totals[:, 3:]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize(("kind", "definition"), [(DiffMC, marching_cubes), (DiffDMC, dual_marching_cubes)])
def test_a_sphere(kind, definition, dtype):
    torch.manual_seed(0)
    grid = torch.stack(torch.meshgrid(*[torch.arange(SIZE, dtype=dtype)] * 3, indexing="ij"), -1)
    inputs = (grid - torch.tensor([11.3, 10.9, 12.1])).norm(dim=-1) - 8.4, 0.1 * torch.rand_like(grid)
    ours, theirs = ([each.to(device, copy=True).requires_grad_() for each in inputs] for device in ("cuda", "cpu"))
    (vertices, triangles), wanted = kind(dtype)(*ours, normalize=False), definition(*theirs)

    distances = torch.cdist(vertices.detach().cpu().double(), wanted.detach().double())
    assert len(vertices) == len(wanted) and distances.amin(0).max() < 1e-4 and distances.amin(1).max() < 1e-4
    sides = torch.stack([triangles, triangles.roll(1, 1)], -1).flatten(0, 1).sort().values.cpu()
    edges, uses = sides.unique(dim=0, return_counts=True)
    assert (uses == 2).all() and len(vertices) - len(edges) + len(triangles) == 2  # It is closed, and has no hole.

    gradients = [each.cpu() for each in torch.autograd.grad(vertices.sin().sum(), ours)]
    torch.testing.assert_close(gradients, list(torch.autograd.grad(wanted.sin().sum(), theirs)), rtol=1e-4, atol=1e-4)
