"""The wind study, on small generated files and on the public data."""

from datetime import datetime, timedelta
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from casestudies.wind import data, study
from casestudies.wind.__main__ import main
from pacore import InputError

HOUR = timedelta(hours=1)


def publish(folder):
    """Two zones whose output is speed / 100 and speed / 50 in March, and 0.3 later, at a speed of 10."""

    def write(name, header, rows):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        lines = (f"{zone},{end:%Y%m%d} {end.hour}:00,{rest}\n" for zone, end, rest in rows)
        (folder / name).write_text(f"ZONEID,TIMESTAMP,{header}\n" + "".join(lines))

    april, december = datetime(2012, 4, 1), datetime(2013, 12, 1, 1)
    for zone, full in ((2, 100), (10, 50)):
        march = [(zone, april - v * HOUR, f"{v / full},1,1,{0.6 * v},{-0.8 * v}") for v in range(40)]
        later = [
            (zone, april + k * HOUR, f"{'NA' if (zone, k) == (2, 2) else 0.3},1,1,6,8") for k in (1, 2, 3)
        ]
        write(f"Task 15/a/Task15_W_Zone{zone}.csv", "TARGETVAR,U10,V10,U100,V100", march + later)
        write(
            f"Task 15/b/TaskExpVars15_W_Zone{zone}.csv", "U10,V10,U100,V100", [(zone, december, "1,1,0,20")]
        )
    write("Solution/solution15_W.csv", "TARGETVAR", [(10, december, 0.1), (2, december, 0.5)])
    return folder


def test_the_published_layout_gives_forecast_errors_worked_by_hand(tmp_path):
    market = data.read_market(publish(tmp_path))
    assert market.members == ("farm02", "farm10")
    assert market.labels == ["2012-04-01T00:00", "2012-04-01T02:00", "2013-12-01T00:00"]
    assert market.positions == pytest.approx(np.array([[-0.2, -0.1], [-0.2, -0.1], [-0.3, 0.3]]))


def test_the_power_curve_never_falls():
    speeds = np.arange(40.0)
    middles, outputs = data.power_curve(speeds[::-1], np.where(speeds < 30, speeds, 0)[::-1])
    assert middles.tolist() == [2 * k + 0.5 for k in range(20)]
    assert outputs.tolist() == [min(middle, 28.5) for middle in middles]


@pytest.mark.parametrize(
    ("row", "message"),
    [("2,20131201 1:00,0.6", "Zone 2 has two different rows"), ("2,1.12.2013 02:00,0.6", "solution15_W")],
)
def test_a_damaged_published_file_is_refused(tmp_path, row, message):
    with (publish(tmp_path) / "Solution" / "solution15_W.csv").open("a") as file:
        file.write(row)
    with pytest.raises(InputError, match=message):
        data.read_market(tmp_path)


def test_a_folder_without_the_files_says_what_it_needs(tmp_path, capsys):
    assert main([str(tmp_path)]) == 2
    assert "actual.csv" in capsys.readouterr().err


def tidy(folder, days):
    """Three farms, on one day in five, so on 73 days a year. Returns the forecast errors."""
    times = [datetime(2021, 1, 1) + (120 * day + hour) * HOUR for day in range(days) for hour in range(24)]
    actual, forecast = np.random.default_rng(1).uniform(size=(2, len(times), 3)).round(3)
    for name, values in (("actual", actual), ("forecast", forecast)):
        lines = (f"{at.isoformat()},{a},{b},{c}\n" for at, (a, b, c) in zip(times, values, strict=True))
        (folder / f"{name}.csv").write_text("timestamp,a,b,c\n" + "".join(lines))
    return forecast - actual


def test_the_command_counts_later_violations_as_a_plain_table_does(tmp_path, capsys, monkeypatch):
    errors = tidy(tmp_path, 120)[73 * 24 :]
    studies = []
    monkeypatch.setattr(study, "SIZES", (25,))
    monkeypatch.setattr(
        "casestudies.wind.__main__.run", lambda *given: studies.append(study.run(*given)) or studies[0]
    )
    assert main([str(tmp_path), "--draws", "1", "--figures", str(tmp_path)]) == 0
    assert [size.hours for size in studies[0].sizes] == [25, 73 * 24 // 3]

    # Penalties of 20 and 10 per MWh: a group saves 15 on each MWh by which its absolute error falls.
    keys, groups = studies[0].later.certificate, np.array(list(product([0, 1], repeat=3))).T
    values = 15 * (np.abs(errors) @ groups - np.abs(errors @ groups))
    gains = (values - values[:, -1:] * (keys.shares @ groups)).max(axis=1)
    exceeded = np.count_nonzero(gains > keys.tolerance)
    assert exceeded > 0 and f"exceeded in {exceeded} of 1,128 later hours" in capsys.readouterr().out
    assert (tmp_path / "bounds.png").read_bytes().startswith(b"\x89PNG")


def test_less_than_a_year_is_refused(tmp_path, capsys):
    tidy(tmp_path, 3)
    assert main([str(tmp_path)]) == 2
    assert "within a year" in capsys.readouterr().err


def test_the_ten_farms_keep_their_promise_in_the_months_after(shared, monkeypatch):
    monkeypatch.setattr(study, "SIZES", (400,))
    found = study.run(data.read_market(shared / "data" / "gefcom2014_wind"), draws=1)
    assert [size.hours for size in found.sizes] == [400, 365 * 24 // 10]
    for size in found.sizes:
        for (trial,) in size.trials.values():
            assert trial.rate < trial.pooled < trial.paper / 5
            assert trial.paper <= size.a_priori["corollary-1"] < 1
    assert found.persistence > 0.5
    assert str(found.year) in Path(study.__file__).with_name("README.md").read_text(encoding="utf-8")
