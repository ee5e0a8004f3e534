"""torch-cluster's CUDA kernels against its CPU ones, or against the definition where the result is random."""

import pytest
import torch
import torch_cluster as cluster
from check_against_cpu import seeded  # noqa: F401


def pairs(edges):
    return edges[0].mul(10_000).add(edges[1]).sort().values


SEARCHES = {
    "knn": lambda x, y, in_x, in_y: pairs(cluster.knn(x, y, 7, in_x, in_y)),
    "radius": lambda x, y, in_x, in_y: pairs(cluster.radius(x, y, 0.2, in_x, in_y, max_num_neighbors=300)),
    "nearest": lambda x, y, in_x, in_y: cluster.nearest(x, y, in_x, in_y),
    "fps": lambda x, y, in_x, in_y: cluster.fps(x, in_x, 0.1, random_start=False),
    "grid": lambda x, y, in_x, in_y: cluster.grid_cluster(x, y[0]),
}


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("search", SEARCHES)
def test_searches(search, dtype):
    clouds = [torch.rand(points, 3, dtype=dtype) for points in (1500, 400)]
    inputs = [*clouds, *(torch.randint(3, [len(cloud)]).sort().values for cloud in clouds)]
    found = SEARCHES[search](*(each.cuda() for each in inputs))
    assert found.is_cuda and found.unique().numel() > 1
    assert torch.equal(found.cpu(), SEARCHES[search](*inputs))


def random_graph(nodes):
    ring = torch.eye(nodes, dtype=torch.bool).roll(1, 0)
    joined = ring | (torch.rand(nodes, nodes) < 3 / nodes)
    return (joined | joined.T).fill_diagonal_(False)


@pytest.mark.parametrize("weighted", [False, True])
def test_graclus_finds_a_maximal_matching(weighted):
    joined = random_graph(1500)
    rows, columns = joined.nonzero().T.cuda()
    weights = (rows * columns % 101 + 1).float() if weighted else None
    labels = cluster.graclus_cluster(rows, columns, weights).cpu()
    together = (labels[:, None] == labels).fill_diagonal_(False)
    alone = ~together.any(1)
    assert together.sum(1).max() == 1 and joined[together].all() and not joined[alone][:, alone].any()


@pytest.mark.parametrize("bias", [1, 4])  # With a bias, the kernel draws from cuRAND.
def test_random_walks_follow_edges(bias):
    joined, starts = random_graph(1500), torch.arange(1500)
    walks = cluster.random_walk(*joined.nonzero().T.cuda(), starts.cuda(), 1 if bias > 1 else 10, p=bias).cpu()
    assert torch.equal(walks[:, 0], starts) and joined[walks[:, :-1], walks[:, 1:]].all()
