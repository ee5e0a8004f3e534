"""`pytest --xpuify=rehearsal`: run a test suite on the rehearsal device. Without the option, it does nothing."""

from collections import Counter
from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from xpuify.rehearsal import Notice, Setup


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("xpuify")
    group.addoption("--xpuify", choices=["rehearsal"], help="give the tests an xpu device with no Intel GPU")
    group.addoption("--xpuify-gpu", metavar="CARD", help="the card whose limits apply (default: b70)")
    group.addoption("--xpuify-devices", metavar="N", type=int, help="how many devices there are")
    group.addoption("--xpuify-strict", action="store_true", help="also fail tests that would fall back on a card")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Before any conftest.py, which may well ask whether an XPU is available."""
    options = early_config.known_args_namespace
    if not options.xpuify:
        return
    from xpuify import rehearsal
    from xpuify.errors import XpuifyError

    try:
        setup = rehearsal.enable(options.xpuify_gpu, options.xpuify_devices)
    except XpuifyError as error:
        raise pytest.UsageError(f"xpuify: {error}") from None
    judge = Judge(setup, options.xpuify_strict)
    early_config.add_cleanup(rehearsal.listen(judge.hear))
    early_config.pluginmanager.register(judge)


class Judge:
    """Fails a test that has a stream-order fault, and lists every notice at the end."""

    def __init__(self, setup: "Setup", strict: bool) -> None:
        self.setup = setup
        self.faults = {"stream-order", "cpu-fallback", "quadratic-attention"} if strict else {"stream-order"}
        self.heard: list[Notice] = []
        self.counts: Counter[str] = Counter()

    def hear(self, notice: "Notice") -> None:
        self.heard.append(notice)

    def pytest_report_header(self) -> str:
        return f"xpuify: rehearsing {self.setup} on the CPU; this checks device logic, not Intel's drivers or speed"

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        heard, self.heard = self.heard, []
        faults = dict.fromkeys(str(notice) for notice in heard if notice.kind in self.faults)
        if faults and report.passed:
            report.outcome, report.longrepr = "failed", "\n".join(faults)
        # On the report, so that they reach the summary from xdist's workers too.
        vars(report)["xpuify_notices"] = dict(Counter(map(str, heard)))
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.counts.update(getattr(report, "xpuify_notices", {}))

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self.counts:
            terminalreporter.section("xpuify rehearsal")
        for notice, count in self.counts.most_common():
            terminalreporter.line(f"{count} x {notice}")
