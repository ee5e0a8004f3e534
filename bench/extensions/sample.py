"""A pytest plugin that keeps a seeded few of each test's cases, among which every option has every value."""

import random
from itertools import groupby


def pytest_collection_modifyitems(items):
    kept = []
    for _, group in groupby(items, lambda item: item.originalname):
        cases = list(group)
        random.Random(0).shuffle(cases)
        unseen = set().union(*map(values_of, cases))
        while True:
            best = max(cases, key=lambda case: len(values_of(case) & unseen))
            kept.append(best)
            if not (unseen := unseen - values_of(best)):
                break
    items[:] = kept


def values_of(case):
    parameters = case.callspec.params if hasattr(case, "callspec") else {}
    return {(name, repr(value)) for name, value in parameters.items()}
