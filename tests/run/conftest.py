import json
import os

import pytest


@pytest.fixture
def rehearse(xpuify, tmp_path):
    """`xpuify run --device rehearsal`, with the ledger as the result's `ledger`."""

    def run(*arguments, env=None, **options):
        ledger = tmp_path / "ledger.json"
        environment = {**os.environ, "OMP_NUM_THREADS": "1", **(env or {})}
        result = xpuify("run", "--device", "rehearsal", "--ledger", ledger, *arguments, env=environment, **options)
        result.ledger = json.loads(ledger.read_text()) if ledger.exists() else None
        return result

    return run
