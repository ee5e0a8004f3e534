import re
from pathlib import Path

import pytest

from xpuify.translate import runtime, support_page

PAGE = (Path(__file__).parents[2] / "docs" / "cuda-support.md").read_text(encoding="utf-8")
SUPPLIED, _, REFUSED = PAGE.partition("## Refused")


def test_the_page_is_current():
    assert support_page.render() == PAGE, "run: python -m xpuify.translate.support_page > docs/cuda-support.md"


def test_every_call_of_the_runtime_is_listed():
    texts = (header.read_text() for header in (runtime.HEADERS / "xpuify/api").glob("*.h"))
    declared = {name for text in texts for name in re.findall(r"^XPUIFY_API [^(]*?\b(cuda\w+)\(", text, re.M)}
    assert len(declared) > 150
    assert declared <= set(re.findall(r"`(\w+)`", SUPPLIED))


@pytest.mark.parametrize(
    ("name", "supplied"),
    [("cudaLaunchKernelEx", True), ("__hfma2", True), ("lop3", True), ("cuMemAlloc", False), ("nvrtc.h", False)],
)
def test_a_name_is_on_one_side(name, supplied):
    assert (f"`{name}`" in SUPPLIED, f"`{name}`" in REFUSED) == (supplied, not supplied)
