"""pytorch-fast-transformers' CUDA kernels against its CPU ones. Its own tests are sized for a large GPU.

Its k-means is left out: that allocates one cuRAND state, and writes one for each cluster.
"""

import pytest
import torch
from check_against_cpu import assert_same, seeded  # noqa: F401
from fast_transformers import aggregate, sparse_product
from fast_transformers.causal_product import causal_dot_product
from fast_transformers.hashing import compute_hashes
from fast_transformers.local_product import local_dot_product, local_weighted_average

BATCH, HEADS, LENGTH, GROUPS, CHOSEN = 2, 2, 70, 5, 8


def sequences(count, width=32):
    return torch.randn(count, BATCH, HEADS, LENGTH, width)


def lengths(like, dtype):
    return torch.full([BATCH], LENGTH, dtype=dtype, device=like.device)


def sorted_groups():
    groups = torch.randint(GROUPS, (BATCH, HEADS, LENGTH)).sort().values
    return groups.int(), torch.nn.functional.one_hot(groups).sum(2).int()


def assert_same_outputs(function, *inputs):
    found = function(*(each.cuda() for each in inputs))
    assert found.is_cuda
    torch.testing.assert_close(found.cpu(), function(*inputs), rtol=1e-4, atol=1e-4)


def test_causal_product():
    assert_same(causal_dot_product, *sequences(3) / 2)


def test_local_attention():
    """Not the keys' gradient, for which the CUDA source reads each window backwards."""
    keys, *others = sequences(3)

    def attention(queries, values):
        mask = queries.new_zeros(LENGTH, LENGTH)
        scores = local_dot_product(queries, keys.to(queries.device), mask, lengths(queries, torch.long), 8)
        return local_weighted_average(scores.softmax(-1), values)

    assert_same(attention, *others)


@pytest.mark.parametrize("clustered", [False, True])
def test_sparse_attention(clustered):
    def attention(queries, keys, values, chosen, *groups):
        if not clustered:
            weights = sparse_product.sparse_dot_product(queries, keys, chosen).softmax(-1)
            return sparse_product.sparse_weighted_average(weights, values, chosen)
        scores = sparse_product.clustered_sparse_dot_product(queries, keys, chosen, *groups, None)
        return sparse_product.clustered_sparse_weighted_average(scores.softmax(-1), values, chosen, *groups)

    chosen = torch.rand(BATCH, HEADS, GROUPS if clustered else LENGTH, LENGTH).topk(CHOSEN).indices
    assert_same(attention, *sequences(3), chosen, *sorted_groups())


@pytest.mark.parametrize("clustered", [False, True])
def test_aggregate_and_broadcast(clustered):
    def means(values, groups, counts):
        shares, ones = 1 / counts, torch.ones_like(counts).float()
        if not clustered:
            return aggregate.broadcast(aggregate.aggregate(values, groups, shares), groups, ones)
        centres = aggregate.clustered_aggregate(values, groups, shares, lengths(values, torch.int32))
        return aggregate.clustered_broadcast(centres, groups, counts, ones)

    assert_same_outputs(means, *sequences(1), *sorted_groups())


def test_hashes():
    assert_same_outputs(compute_hashes, torch.randn(300, 32), torch.randn(20, 33))
