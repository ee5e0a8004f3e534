"""A pytest plugin that runs a seeded few of each test's cases, among which every option has every value."""

import random
from itertools import groupby

skipped = set()


def pytest_runtestloop(session):
    for _, group in groupby(session.items, lambda item: (item.path, item.originalname)):
        cases = list(group)
        places = {case: place for place, case in enumerate(cases)}
        random.Random(0).shuffle(cases)
        unseen = set().union(*map(values_of, cases))
        while cases := [case for case in cases if values_of(case) & unseen]:
            best = max(cases, key=lambda case: len(values_of(case) & unseen))
            if len(values_of(best) & unseen) == 1:  # With one option left to vary, the rest keep to the same kernels.
                best = min(cases, key=places.get)
            cases.remove(best)
            best.ihook.pytest_runtest_protocol(item=best, nextitem=None)
            if best.nodeid not in skipped:  # A case that the test turns down has tried none of its values.
                unseen -= values_of(best)
    return True


def pytest_runtest_logreport(report):
    if report.skipped:
        skipped.add(report.nodeid)


def values_of(case):
    parameters = case.callspec.params if hasattr(case, "callspec") else {"": None}
    return {(name, repr(value)) for name, value in parameters.items()}
