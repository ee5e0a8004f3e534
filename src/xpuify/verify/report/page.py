"""The porting report as one HTML file, in the look of the assessment's. It needs no network and has no script."""

from importlib.resources import files

import jinja2
from markupsafe import Markup

from xpuify.report.outline import Line, Style, prose
from xpuify.report.text import printable
from xpuify.verify.report import plots
from xpuify.verify.report.facts import Data
from xpuify.verify.report.sections import COLUMNS, finding, sections, table

_SHAPES = {
    Style.PLAIN: Markup("{}"),
    Style.STRONG: Markup("<strong>{}</strong>"),
    Style.FAINT: Markup('<span class="faint">{}</span>'),
    Style.CODE: Markup("<code>{}</code>"),
    Style.PLACE: Markup("<code>{}</code>"),
}


def render(data: Data) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"drawn": _drawn, "printable": printable}
    style = _asset("xpuify.report", "page.css") + _asset(__package__, "report.css")
    return environment.from_string(_asset(__package__, "report.html")).render(
        data=data,
        finding=prose(finding(data)),
        sections=sections(data),
        columns=COLUMNS,
        rows=table(data),
        plots=plots.plots(data),
        frame=plots,
        style=Markup(style),
    )


def _asset(package: str, name: str) -> str:
    return (files(package) / "assets" / name).read_text(encoding="utf-8")


def _drawn(line: Line) -> Markup:
    return Markup().join(_SHAPES[span.style].format(span.text) for span in line)
