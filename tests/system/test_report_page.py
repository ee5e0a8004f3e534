"""The HTML report of a project with over 5,000 findings, in Chromium."""

import json
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from xpuify.catalog.selector import START, Question, selector

MARKUP = "</script><img src=x><b>&amp;"
FILES = {
    **{f"layers/m{number}.py": "import torch\n" + "torch.cuda.synchronize()\n" * 50 for number in range(100)},
    "main.py": "import model\n\nif __name__ == '__main__':\n    model.run()\n",
    "model.py": "import flash_attn\n",
    "reduce.cu": "__global__ void sum(float* x) { *x += __shfl_down_sync(0xffffffff, *x, 16); }\n",
    os.fsdecode(b"<i>caf\xe9.py"): f"import torch\nx = torch.ones(1).cuda(), '{MARKUP}'\n",
}


@pytest.fixture(scope="module")
def report(tmp_path_factory, xpuify):
    root = tmp_path_factory.mktemp("page")
    (root / "project" / "layers").mkdir(parents=True)
    for name, text in FILES.items():
        (root / "project" / name).write_text(text)
    xpuify("assess", root / "project", "-o", root / "report.html", check=True)
    return (root / "report.html").as_uri(), json.loads(xpuify("assess", root / "project", "--format", "json").stdout)


@pytest.fixture(scope="module")
def browser():
    driver = shutil.which("chromedriver")
    assert driver, "install chromium and chromedriver"
    options = webdriver.ChromeOptions()
    for argument in ("--headless=new", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1200,900"):
        options.add_argument(argument)
    with webdriver.Chrome(options, Service(driver)) as chromium:
        yield chromium


@pytest.fixture
def page(browser, report):
    browser.get(report[0])
    yield browser
    assert browser.get_log("browser") == []  # No script error, and nothing that the page's policy had to refuse.


def one(page, selector):
    return page.find_element(By.CSS_SELECTOR, selector)


def texts(page, selector):
    return page.execute_script("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)


def press(page, *keys):
    ActionChains(page).send_keys(*keys).perform()


def shows(page, report, wanted):
    findings = report[1]["findings"]
    count = sum(map(wanted, findings))
    return count > 0 and one(page, "#count").text == f"{count:,} of {len(findings):,} findings"


def test_it_opens_on_the_conclusions_and_loads_nothing(page, report):
    assert one(page, "h1").text == f"Migration result: {report[1]['verdict']}"
    assert len(report[1]["findings"]) > 5000 and shows(page, report, lambda finding: True)
    assert len(texts(page, "*")) < 500
    assert page.execute_script("return performance.getEntriesByType('resource')") == []


def test_a_blocker_shows_its_import_chain(page):
    assert texts(page, ".chain li")[:3] == ["main.py:1", "model.py:1", "flash_attn"]


def test_filters_combine_and_clear(page, report):
    Select(one(page, "[name=tier]")).select_by_value("5")
    assert shows(page, report, lambda finding: finding["tier"] == 5)
    Select(one(page, "[name=route]")).select_by_value("translate")
    assert shows(page, report, lambda finding: finding["tier"] == 5 and finding["route"] == "translate")
    one(page, "[type=reset]").click()
    assert shows(page, report, lambda finding: True)


def test_a_bar_of_the_chart_lists_its_findings(page, report):
    large, small = (one(page, f".bar [data-rung='{rung}'][data-work=automatic]") for rung in (1, 3))
    assert large.size["width"] > 20 * small.size["width"] > 0
    small.send_keys(Keys.ENTER)
    assert shows(page, report, lambda finding: finding["rung"] == 3 and finding["handling"] == "build")


def test_search_groups_and_more_work_by_keyboard(page, report):
    press(page, "/", "LAYERS/m1")
    assert shows(page, report, lambda finding: finding["path"].startswith("layers/m1"))
    assert len(texts(page, "#groups li")) == 50
    one(page, ".more").send_keys(Keys.ENTER)
    assert len(texts(page, "#groups li")) == 100
    assert page.switch_to.active_element.text.startswith("layers/m10.py:2")

    Select(one(page, "[name=group]")).select_by_value("path")
    assert len(texts(page, "#groups details")) == 11
    one(page, "#groups summary").send_keys(Keys.ENTER)
    WebDriverWait(page, 30, 0.02).until(lambda _: len(texts(page, "#groups li")) == 50)


def test_quoted_text_stays_text(page):
    press(page, "/", "caf")
    assert texts(page, "#groups .place") == [r"<i>caf\xe9.py:2"]
    assert MARKUP in texts(page, "#groups .snippet")[0]
    assert texts(page, "img, b, i") == []


def test_the_selector_walks_the_catalog_by_keyboard(page):
    node = selector()[START]
    one(page, "#question h3").click()
    while isinstance(node, Question):
        assert texts(page, ".answer") == [answer.replace("`", "") for answer in node.answers]
        press(page, Keys.TAB, Keys.TAB, Keys.ENTER)
        node = selector()[list(node.answers.values())[1]]
    assert texts(page, "#question .tag") == [node.route]
    one(page, "#trail button").send_keys(Keys.ENTER)
    assert one(page, "#question h3").text == selector()[START].text


def test_it_fits_a_phone_and_follows_the_colour_scheme(page):
    metrics = {"width": 340, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    page.execute_script("document.querySelectorAll('details').forEach(each => each.open = true)")
    WebDriverWait(page, 30, 0.02).until(lambda _: texts(page, "#groups li"))
    assert page.execute_script("return document.documentElement.scrollWidth") <= 340
    page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})

    backgrounds = set()
    for scheme in ("dark", "light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        backgrounds.add(one(page, "body").value_of_css_property("background-color"))
    assert len(backgrounds) == 2
