"""The study of the homes, on a tiny wheel that the tests build. Nothing is downloaded."""

import json
import shutil
import subprocess
from datetime import datetime, timedelta
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest

from casestudies.homes import study, wheel
from casestudies.homes.__main__ import main
from pacore import InputError

DAYS = 6
FOLDER = "citylearn/data/citylearn_challenge_2022_phase_all"


def build_wheel(path, first=datetime(2016, 7, 31, 23)):
    """At noon home 1 has 3 kWh to spare, and homes 2 and 10 lack 1 and 3. At other hours nobody has any."""
    loads, sizes = {1: 1.00004, 2: 1, 10: 3}, {1: 5.0, 2: 4.0, 10: 4.0}
    stamps = [first + timedelta(hours=hour) for hour in range(24 * DAYS)]
    with ZipFile(path, "w") as archive:
        buildings = {}
        for home, load in loads.items():
            lines = ["Month,Hour,Day Type,DHW,Equipment Electric Power [kWh],Solar Generation [W/kW]"]
            for at in stamps:
                sun = 800.0 if home == 1 and at.hour + 1 == 12 else 0
                lines.append(f"{at.month}.0,{at.hour + 1}.0,{at.isoweekday()}.0,,{load},{sun}")
            archive.writestr(f"{FOLDER}/Building_{home}.csv", "\n".join(lines))
            pv = {"attributes": {"nominal_power": sizes[home]}}
            buildings[f"Building_{home}"] = {"energy_simulation": f"Building_{home}.csv", "pv": pv}
        archive.writestr(f"{FOLDER}/schema.json", json.dumps({"buildings": buildings}))
        archive.writestr(
            f"{FOLDER}/pricing.csv", "Electricity Pricing [$/kWh],Next\n" + "0.55,9\n" * len(stamps)
        )
    return path


@pytest.fixture
def tiny(tmp_path):
    return build_wheel(tmp_path / "tiny.whl")


def test_the_wheel_is_converted(tiny):
    homes = wheel.read_homes(tiny)
    assert homes.names == ("home01", "home02", "home10")
    assert homes.times[[0, -1]].tolist() == [datetime(2016, 8, 1), datetime(2016, 8, 6, 23)]
    assert (homes.load == [1, 1, 3]).all() and (homes.buy == 0.55).all()
    assert homes.pv[12].tolist() == [4, 0, 0] and homes.pv.sum() == 4 * DAYS


def test_another_calendar_is_refused(tmp_path):
    with pytest.raises(InputError, match="hours of Building_1"):
        wheel.read_homes(build_wheel(tmp_path / "later.whl", datetime(2017, 7, 31, 23)))


@pytest.mark.parametrize("content", [None, b"not a zip", b"PK\x05\x06" + bytes(18)])
def test_a_missing_broken_or_empty_wheel_gets_one_message(tmp_path, capsys, content):
    if content:
        (tmp_path / "x.whl").write_bytes(content)
    assert main(["--wheel", str(tmp_path / "x.whl")]) == 2
    out, err = capsys.readouterr()
    assert not out and "x.whl" in err and "pip download --no-deps citylearn==2.1.2" in err


def test_a_failed_download_says_why(monkeypatch, capsys):
    failed = subprocess.CompletedProcess([], 1, "", "Looking\nNo module named pip\n")
    monkeypatch.setattr(wheel.subprocess, "run", lambda *_, **__: failed)
    assert main([]) == 2
    assert "(No module named pip)" in capsys.readouterr().err


def test_the_command_fetches_the_wheel_and_finds_the_gains_worked_by_hand(
    tiny, tmp_path, monkeypatch, capsys
):
    def pip(command, **_):
        assert command[1:4] == ["-m", "pip", "download"] and "--no-deps" in command
        shutil.copy(tiny, command[command.index("--dest") + 1])
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setattr(wheel.subprocess, "run", pip)
    assert main(["--splits", "1", "--figures", str(tmp_path / "new")]) == 0
    out = " ".join(capsys.readouterr().out.split())
    # All three save 3 kWh at 0.50, and so do homes 1 and 10. They gain what home 2 is paid: 1/3, or 1/8.
    assert "The 3 members shared 18 kWh, and saved 9.00 USD" in out
    assert "| Equal shares | 3.00 | 33.3% | 0.50 |" in out
    assert "| Mid-market price | 1.1" in out and "| 12.5% | 0.19 |" in out
    assert "| Fitted shares | 0.00 |" in out and "| Marginal price | 0.00 |" in out
    assert sorted(path.name for path in (tmp_path / "new").iterdir()) == ["rules.png", "seasons.png"]


def test_the_measured_homes_give_the_known_figures_and_the_page(shared):
    load, pv, buy = (
        pl.read_csv(shared / "data" / "citylearn2022" / f"{name}.csv.gz", infer_schema_length=None)
        for name in ("load", "pv", "prices")
    )
    times = load["timestamp"].to_numpy().astype("datetime64[s]")
    values = (each.drop("timestamp").to_numpy() for each in (load, pv))
    found = study.run(wheel.Homes(tuple(load.columns[1:]), times, *values, buy[:, 1].to_numpy()), splits=1)
    assert (round(found.shares.tolerance, 5), found.shares.support_size) == (4.86702, 8)
    assert round(found.shares.risk, 4) == 0.0930
    assert study.unseen_rate(found.seasonal) > 3 * found.seasonal.certificate.risk
    assert study.unseen_rate(found.shuffled[0]) < found.shuffled[0].certificate.risk
    assert np.count_nonzero(found.seasonal.in_scope) == 243

    page = " ".join(Path(study.__file__).with_name("README.md").read_text(encoding="utf-8").split())
    for line in str(found).splitlines():
        if "at random" not in line and "---" not in line:
            assert " ".join(line.split()) in page
