import random
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xpuify.tune import busiest
from xpuify.tune.findings import Finding
from xpuify.tune.search import Duplicate, Rejected, search, settings

AXES = {"width": ["", "8", "16", "32"], "unroll": ["", "1", "4"]}


def variants(cost, noise=0.0, seed=0):
    """What builds variants whose times are `cost` of their settings, made longer by a random share."""
    dice = random.Random(seed)

    def prepare(choice):
        seconds = cost(settings(choice))
        return lambda: seconds * (1 + dice.expovariate(1) * noise)

    return prepare


@given(st.sampled_from(AXES["width"]), st.sampled_from(AXES["unroll"]), st.integers())
def test_the_good_variant_is_found_from_a_bad_default(width, unroll, seed):
    def cost(chosen):
        return (1 + (chosen.get("width", "") != width)) * (1 + (chosen.get("unroll", "") != unroll))

    outcome = search(variants(cost, 0.05, seed), "unroll=1 width=32", AXES)
    assert cost(settings(outcome.winner)) == 1
    assert outcome.speedup == pytest.approx(cost(settings(outcome.default)), rel=0.15)


@pytest.mark.parametrize("noise", [0.02, 0.3, 1.0])
def test_noise_seldom_displaces_the_default_and_never_for_a_clearly_slower_variant(noise):
    def winners(others):
        return [search(variants(lambda s: others if s else 1, noise, seed), "", AXES).winner for seed in range(300)]

    assert winners(1.0).count("") >= 297
    assert set(winners(1.2)) == {""}


@pytest.mark.parametrize(("others", "least", "most"), [(0.8, 95, 100), (1.0, 0, 1), (1.2, 0, 0)])
def test_a_short_noisy_kernel_is_timed_until_its_gain_is_clear(others, least, most):
    def cost(chosen):
        return 1e-3 * (others if chosen else 1)

    winners = [search(variants(cost, 0.5, seed), "", AXES).winner for seed in range(100)]
    assert least <= 100 - winners.count("") <= most


@pytest.mark.parametrize(("its_time", "winner"), [(0.5, "width=8"), (0.98, "width=8"), (1.02, "")])
def test_a_stored_winner_stays_while_it_is_the_faster(its_time, winner):
    prepare = variants(lambda chosen: its_time if chosen == {"width": "8"} else 1)
    assert search(prepare, "", AXES, stored="width=8").winner == winner


def test_a_gain_too_small_to_matter_keeps_the_default():
    assert search(variants(lambda chosen: 0.97 if chosen else 1), "", AXES).winner == ""


def test_axes_are_searched_again_after_a_gain():
    costs = {(None, None): 4, (None, "4"): 3, ("16", "4"): 1}
    outcome = search(variants(lambda s: costs.get((s.get("width"), s.get("unroll")), 5)), "", AXES)
    assert (outcome.winner, outcome.speedup) == ("unroll=4 width=16", 4)


def test_a_rejected_variant_is_reported_and_a_duplicate_is_not():
    def cost(chosen):
        if chosen.get("width") == "16":
            raise Rejected("its result differs")
        if "unroll" in chosen:
            raise Duplicate
        return 1

    outcome = search(variants(cost), "", AXES)
    assert outcome.rejected == {"width=16": "its result differs"}
    assert set(outcome.ratios) == {"width=8", "width=32"}


def test_when_time_is_up_the_best_so_far_is_kept():
    answers = iter([True])
    outcome = search(variants(lambda s: 1 / int(s.get("width", 1))), "", AXES, lambda: next(answers, False))
    assert (outcome.winner, outcome.finished) == ("width=8", False)


def test_the_busiest_are_tried_then_routes_and_what_could_not_be_timed_is_listed():
    rows = [
        ("route", 90, ""),
        ("kernel", 80, ""),
        ("operation", 19.5, ""),
        ("kernel", 0.5, ""),
        ("operation", 0, "large"),
    ]
    candidates = [
        SimpleNamespace(finding=Finding(kind, "", "", "", 1, seconds, left_alone=why)) for kind, seconds, why in rows
    ]
    assert [each.finding.seconds for each in busiest(candidates, None)] == [80, 19.5, 90, 0]
    assert [each.finding.seconds for each in busiest(candidates, 3)] == [80, 19.5, 0.5, 90, 0]
