"""A member's statement in headless Chromium: on a phone, on a desktop and on paper."""

import base64
import re

import numpy as np
import pytest

from pacore import energy
from tests.energy.settlement.villages import readings, saved
from tests.pages.reading import ODD_NAMES

LAYOUT = """(() => {
  const all = selector => [...document.querySelectorAll(selector)];
  const box = element => element.getBoundingClientRect();
  const labels = all("svg text").map(box), meet = (a, b) =>
    a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  return {
    rows: all("#bill tbody tr").length,
    width: document.documentElement.scrollWidth,
    name: document.querySelector("h1 bdi").textContent,
    due: document.getElementById("due").innerText,
    dueBottom: box(document.getElementById("due")).bottom,
    cut: all("td, th, svg text, rect").map(box).filter(b => b.left < 0 || b.right > innerWidth).length,
    overlaps: labels.filter(a => labels.some(b => meet(a, b))).length,
    thinnest: Math.min(...all("rect").map(bar => box(bar).width)),
    smallest: Math.min(...all("svg text, small, td, p").map(e => parseFloat(getComputedStyle(e).fontSize))),
  };
})()"""


@pytest.mark.parametrize("days", [31, 366])
def test_a_statement_fits_a_phone_and_one_sheet_of_paper(browser, tmp_path, days):
    """It has every kind of line, a long name, a late start and a gap."""
    names = (*ODD_NAMES, "Dee")
    load, pv, times = readings("2024-01-01", days)
    load[np.arange(len(load)) % 17 == 0, 2] = np.nan
    members = {name: {} for name in names} | {names[2]: {"joined": "2024-01-03", "left": "2024-01-30"}}
    market = energy.community(load, pv, 0.3, 0.1, bonus=0.01, times=times, members=members)
    certificate = saved("adjusted", names, price=0.27, producer_price=0.26, fee=36.6, currency="<€>")
    settled = energy.settle(certificate, market, true_up=True)
    settled.write(statements=tmp_path)
    browser.open(path := tmp_path / settled.statement_files[names[2]])
    for width in (320, 1200):
        browser.call(
            "Emulation.setDeviceMetricsOverride", width=width, height=640, deviceScaleFactor=1, mobile=True
        )
        layout = browser.call("Runtime.evaluate", expression=LAYOUT, returnByValue=True)["result"]["value"]
        assert (layout["width"], layout["name"], layout["cut"], layout["overlaps"]) == (width, names[2], 0, 0)
        assert f"{abs(settled.due[names[2]]):.2f} <€>" in layout["due"] and layout["dueBottom"] < 640
        assert layout["rows"] == 6 and layout["smallest"] >= 11 and layout["thinnest"] >= 2
    for width, height in ((8.27, 11.69), (8.5, 11)):  # A4 and Letter
        printed = base64.b64decode(
            browser.call("Page.printToPDF", paperWidth=width, paperHeight=height)["data"]
        )
        assert len(re.findall(rb"/Type\s*/Page\b", printed)) == 1
    assert [each["request"]["url"] for each in browser.seen("Network.requestWillBeSent")] == [path.as_uri()]
    assert browser.seen("Log.entryAdded") == []
