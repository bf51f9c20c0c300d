"""Reports in headless Chromium."""

import pytest

import pacore
from pacore import energy
from pacore.reports import write_report
from tests.games.examples import game_of, random_tables
from tests.pages.reading import ODD_NAMES

LAYOUT = """(() => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const box = element => element.getBoundingClientRect();
  const shown = all("svg").filter(svg => box(svg).width > 0);
  const words = shown.flatMap(svg => all("text", svg).map(text => [box(text), box(svg), text.textContent]));
  return {
    width: document.documentElement.scrollWidth,
    verdict: document.getElementById("verdict").innerText,
    verdictTop: box(document.getElementById("verdict")).top,
    figures: all("figure").length,
    shown: shown.length,
    smallest: Math.min(...shown.flatMap(svg => all("text", svg)).map(
      text => parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getScreenCTM().a)),
    cut: words.filter(([word, svg]) => word.left < svg.left - 2 || word.right > svg.right + 2).map(w => w[2]),
    active: all("script, img, a, iframe").length,
    names: all("tbody th").map(cell => cell.textContent),
  };
})()"""


@pytest.mark.parametrize("kind", ["game", "community"])
def test_a_report_fits_a_phone_and_a_desktop_and_fetches_nothing(browser, trio, tmp_path, kind):
    game = trio if kind == "community" else game_of(random_tables(0, agents=3), agents=ODD_NAMES)
    certificate = (energy if kind == "community" else pacore).certify(game)
    write_report(certificate, path := tmp_path / "report.html", game=game)
    browser.open(path)
    for width in (360, 620, 1200):
        browser.call(
            "Emulation.setDeviceMetricsOverride", width=width, height=700, deviceScaleFactor=1, mobile=True
        )
        layout = browser.call("Runtime.evaluate", expression=LAYOUT, returnByValue=True)["result"]["value"]
        assert layout["width"] == width
        assert layout["verdict"] == str(certificate).splitlines()[0]
        assert layout["verdictTop"] < 200
        assert layout["shown"] == layout["figures"] >= 3
        assert layout["smallest"] >= 8
        assert layout["cut"] == []
        assert layout["active"] == 0
        assert sorted(layout["names"][:3]) == sorted(certificate.agents)
    assert [each["request"]["url"] for each in browser.seen("Network.requestWillBeSent")] == [path.as_uri()]
    assert browser.seen("Log.entryAdded") == []
