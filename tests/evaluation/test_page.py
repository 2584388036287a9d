from dataclasses import replace
from xml.etree import ElementTree

import pytest

from platewise.datasets.stores import Store
from platewise.evaluation.charts import line_chart
from platewise.evaluation.page import html_page
from platewise.evaluation.report import Report
from tests.datasets.examples import PHOTO, write
from tests.evaluation.results import reads, result
from tests.web.browsing import CHROMIUM, chromium

HOSTILE = '"><img src=x onerror=alert(1)><script>alert(2)<\\script>'


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_the_page_in_a_browser(tmp_path):
    store = Store.at(write(tmp_path, {f"{HOSTILE}.jpg": PHOTO}))
    outcomes = reads(("AB1", result(HOSTILE)), (HOSTILE, None), source=HOSTILE) + reads(
        ("CD2", result("CD2")), ("E3", None)
    )
    outcomes[:2] = [
        replace(one, sample=replace(one.sample, store=store, image=f"{HOSTILE}.jpg")) for one in outcomes[:2]
    ]
    write(tmp_path, {"report.html": html_page(Report.of(outcomes, settings={"data": HOSTILE}))})

    with chromium() as browser:
        page, requests = browser.new_page(viewport={"width": 390, "height": 800}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        assert len(requests) == 1
        assert page.locator("script").count() == 0
        assert page.locator("dd").inner_text() == HOSTILE
        assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [280, 280]
        assert "No such file" in page.locator("figure").last.inner_text()
        assert page.locator("svg polyline").count() == 4
        assert "25.0%" in page.locator(".headline").first.inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize(
    "points", [[], [(1, 1)], [(0, 5), (1, float("nan")), (2, 5)], [(x, -1e-7 * x) for x in range(5000)]]
)
def test_charts_hold_any_line(points):
    chart = line_chart(HOSTILE, {HOSTILE: points, "other": []}, "x", "y")
    drawn = ElementTree.fromstring(chart).find("{*}polyline").get("points").split()
    assert bool(drawn) == bool(points) and len(drawn) <= 401
    assert all(0 < float(value) < 380 for point in drawn for value in point.split(","))
