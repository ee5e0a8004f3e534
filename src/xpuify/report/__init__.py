"""An assessment in; a report out. Each format is a module with `render(assessment) -> str`, imported on use."""

import importlib
from typing import TYPE_CHECKING

from xpuify.errors import InputError

if TYPE_CHECKING:  # Commands that only print must not wait for the scanners to load.
    from xpuify.assess.model import Assessment

FORMATS = {"md": "markdown", "json": "json_report", "sarif": "sarif", "html": "page"}


def render(assessment: "Assessment", format_name: str = "md") -> str:
    """The report as `md`, `json`, `sarif` or `html`."""
    if format_name not in FORMATS:
        raise InputError(f"there is no format {format_name!r}; choose from {', '.join(FORMATS)}")
    return str(importlib.import_module(f"{__name__}.{FORMATS[format_name]}").render(assessment))


def verdict_line(assessment: "Assessment") -> str:
    """The line that other tools look for, in the words of Intel's migration report."""
    return f"Migration result: {assessment.verdict}"
