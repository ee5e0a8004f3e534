"""torch-points-kernels' CUDA kernels against its CPU ones, or against plain PyTorch where it has none."""

import pytest
import torch
import torch_points_kernels as points
from check_against_cpu import assert_same, seeded  # noqa: F401
from torch_points_kernels.chamfer_dist import chamfer_dist


@pytest.fixture
def clouds():
    return torch.rand(2, 700, 3) + 1, torch.rand(2, 90, 3) + 1


def test_furthest_points(clouds):
    found = points.furthest_point_sample(clouds[0].cuda(), 50)
    assert torch.equal(found.cpu().long(), points.points_cpu.fps(clouds[0], 50, False))


@pytest.mark.parametrize("mode", ["dense", "partial_dense"])
def test_ball_query(mode, clouds):
    inputs = dict(zip("xy", clouds, strict=True))
    if mode == "partial_dense":
        batches = {f"batch_{name}": torch.arange(2).repeat_interleave(each.shape[1]) for name, each in inputs.items()}
        inputs = {name: each.flatten(0, 1) for name, each in inputs.items()} | batches

    def distances(device):
        _, found = points.ball_query(0.15, 60, mode=mode, **{name: each.to(device) for name, each in inputs.items()})
        return found.cpu().sort().values

    torch.testing.assert_close(distances("cuda"), distances("cpu"))


def test_interpolation(clouds):
    def interpolated(features):
        distances, neighbours = points.three_nn(*(each.to(features.device) for each in clouds))
        return points.three_interpolate(features, neighbours, (-distances).softmax(-1))

    assert_same(interpolated, torch.randn(2, 12, 90))


def test_chamfer_distance(clouds):
    def distance(ours, theirs):
        if ours.is_cuda:
            return 1000 * chamfer_dist(ours, theirs)
        squares = (ours[:, :, None] - theirs[:, None]).square().sum(-1)
        return 1000 * (squares.amin(1).mean() + squares.amin(2).mean())

    assert_same(distance, *clouds)
