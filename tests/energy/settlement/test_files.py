import os
import re
import unicodedata
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pacore import InputError, energy
from pacore.energy.settlement.names import file_names
from tests.energy import plain
from tests.energy.settlement.villages import NAMES, cents, pro_rata, readings, saved, table, village
from tests.pages.reading import ODD_NAMES, Parsed

COLUMNS = ["member", "received_kwh", "delivered_kwh", "energy", "adjustment", "fee", "due", "saving"]


def everything(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def outputs(folder):
    return {
        "bills": folder / "bills.csv",
        "energy": folder / "kwh.csv",
        "statements": folder / "pages" / "june",
    }


def page_of(path):
    return Parsed(path.read_text(encoding="utf-8"))


def amounts(page, within):
    return cents([text for text in page.texts(within) if re.fullmatch(r"-?[\d,]+\.\d\d", text)])


def test_names_stay_text_in_tables(tmp_path):
    names = ("=SUM(A1)", "'=SUM(A1)", "007", "timestamp", "https://Müller.example")
    settled = energy.settle(saved(names=names, price=0.2, fee=10), village(members=names))
    settled.write(bills=tmp_path / "bills.csv", energy=tmp_path / "kwh.csv")
    settled.write(bills=tmp_path / "bills.XLSX")
    written, guarded = table(tmp_path / "bills.csv"), ("'=SUM(A1)", "''=SUM(A1)", *names[2:])
    assert list(written) == COLUMNS and written["member"] == guarded
    assert (tmp_path / "kwh.csv").read_text("utf-8-sig").splitlines()[0] == ",".join(["timestamp", *guarded])
    assert (sum(cents(written[name]) for name in COLUMNS[3:6]) == cents(written["due"])).all()
    with (tmp_path / "bills.XLSX").open("rb") as file:
        header, *rows = openpyxl.load_workbook(file).active.rows
    assert [cell.value for cell in header] == COLUMNS
    assert [(row[0].value, row[0].data_type, row[0].hyperlink) for row in rows] == [
        (n, "s", None) for n in names
    ]
    assert [(row[6].value, row[6].number_format) for row in rows] == [
        (float(x), "#,##0.00") for x in written["due"]
    ]


HARD_NAMES = [
    "a/b",
    "a_b",
    "A_B",
    "a\\b",
    "..",
    ".",
    "con",
    "NUL.txt",
    "é",
    "e\u0301",
    "x" * 300,
    "x" * 301,
    "a.",
]


@given(
    st.lists(
        st.text("aAİıßs/\\:. _~-\0\né\u0301東", min_size=1) | st.sampled_from(HARD_NAMES),
        unique=True,
        max_size=20,
    )
)
def test_two_names_never_share_a_file(names):
    names = list(dict.fromkeys([*names, *HARD_NAMES, "Ann Lee"]))
    files = dict(zip(names, file_names(names), strict=True))
    assert len({unicodedata.normalize("NFC", name).casefold() for name in files.values()}) == len(names)
    for name in files.values():
        assert not re.search(r'[\x00-\x1f/\\:*?"<>|]|^[. -]|^(con|nul)\.', name, re.IGNORECASE)
        assert len(name.encode()) < 256
    assert files["Ann Lee"] == "Ann Lee.html" and files["a/b"] == file_names(["a/b"])[0]


@pytest.mark.parametrize("rule", ["adjusted", "tariff", "equal"])
def test_a_statement_adds_up_and_tells_of_nobody_else(rule, tmp_path):
    names = (*ODD_NAMES, "Dolores")
    load, pv, times = readings("2024-01-01", 20)
    load[8:14, 3] = np.nan
    members = {name: {} for name in names} | {"Dolores": {"joined": "2024-01-02"}}
    market = energy.community(load, pv, 0.3, 0.1, bonus=0.01, times=times, members=members)
    certificate = saved(rule, names, price=0.27, producer_price=0.26, fee=36.6, currency="<€>")
    settled = energy.settle(certificate, market, true_up=True, max_gain=0)
    settled.write(statements=tmp_path)
    assert len(list(tmp_path.iterdir())) == 4
    for i, name in enumerate(settled.members):
        page = page_of(tmp_path / settled.statement_files[name])
        assert [other for other in names if other in page.text] == [name]
        assert not page.tags & {"script", "img", "a"} and "rect" in page.tags
        for part, total in (("bill", settled.bills.due[i]), ("comparison", settled.bills.saving[i])):
            *lines, last = amounts(page, part)
            assert sum(lines) == last == total
        trades = re.findall(r"([\d,.]+) kWh at ([\d.]+) per kWh\s+-?([\d,.]+)", " ".join(page.texts("bill")))
        assert len(trades) >= 1 + (i < 3)
        for kwh, price, amount in trades:
            assert float(kwh.replace(",", "")) * float(price) == pytest.approx(float(amount), abs=0.011)
        change = settled.bills.change[i] / 100
        assert f"you {'pay' if change >= 0 else 'are paid'} {abs(change):.2f}" in page.texts("change")[-1]
        assert ("missing" in page.text) == (name == "Dolores")
    assert "missing for 6 intervals of 6 hours: 3 to 4 January 2024" in page.text
    assert "Fee for 19 days, at 36.60 a year" in page.text and "joined on 2 January 2024" in page.text
    assert f"You pay {settled.due['Dolores']:.2f} <€>" in page.text


def test_the_chart_draws_each_day_to_scale(tmp_path):
    energy.settle(saved(), village()).write(statements=tmp_path)
    received = pro_rata(np.subtract(*readings("2024-01-01", 20)[:2]))[0][:, 3].reshape(20, 4).sum(axis=1)
    page = page_of(tmp_path / "Dee.html")
    heights = [float(bar["height"][:-1]) for tag, bar in page.elements if tag == "rect"]
    assert np.array(heights) / 100 * float(page.texts("svg")[0]) == pytest.approx(
        received[received > 0], abs=0.01
    )


def test_undated_periods_get_statements_too(tmp_path):
    market = energy.community(*plain.random_arrays(3, 73, 0), 0.1, fee=10)
    energy.settle(energy.certify(market), market).write(**outputs(tmp_path))
    assert table(tmp_path / "bills.csv")["fee"] == ("2.00",) * 3
    assert "days 1 to 73" in page_of(min((tmp_path / "pages" / "june").iterdir())).text


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize(
    ("step", "error"), [("fsync", OSError), ("replace", OSError), ("replace", KeyboardInterrupt)]
)
def test_a_run_that_fails_leaves_everything_as_it_was(tmp_path, monkeypatch, earlier, step, error):
    if earlier:
        energy.settle(saved(), village(seed=1)).write(**outputs(tmp_path))
    before, settled = everything(tmp_path), energy.settle(saved(), village())
    owner, calls = os if step == "fsync" else Path, iter(range(100))
    real = getattr(owner, step)

    def failing(*arguments):
        if next(calls) == 4:
            raise error(28, "No space left on device")
        return real(*arguments)

    monkeypatch.setattr(owner, step, failing)
    with pytest.raises(InputError if error is OSError else error):
        settled.write(**outputs(tmp_path))
    assert everything(tmp_path) == before


def test_no_bill_is_written_without_its_prices(tmp_path):
    load, pv, times = readings("2024-01-01", 20)
    buy = np.where(np.arange(80) == 50, np.nan, 0.3)
    market = energy.community(load, pv, buy, 0.1, times=times, members=NAMES)
    with pytest.raises(
        InputError, match="price is missing in 1 of the billed intervals, first at 2024-01-13 12:00"
    ):
        energy.settle(saved(), market).write(**outputs(tmp_path))
    assert not everything(tmp_path)
    energy.settle(saved(), market, last="2024-01-12").write(**outputs(tmp_path))


def test_the_command_bills_with_the_saved_terms_and_a_newer_table(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = energy.synthetic_community(4, 20, seed=1, start="2023-05-22")
    data.write(tmp_path)
    meters = "--load", "load.csv", "--pv", "pv.csv"
    terms = "--buy", 0.3, "--sell", 0.07, "--price", 0.2, "--fee", 36.5, "--currency", "EUR"
    assert cli("community", *meters, *terms, "--out", "rule.json").status == 0
    settle = "settle", "rule.json", *meters, "--bills", "out/bills.csv", "--statements", "out"
    assert cli(*settle, "--json").json == cli(*settle, *terms, "--json").json

    Path("members.csv").write_text(f"member,left\n{data.members[0]},31.05.2023\n")
    run = cli(*settle, "--members", "members.csv", "--from", "2023-06-01", "--true-up", "--out", "june.json")
    assert "Bills for 3 members, 1 to 10 June 2023" in run.out and "keeps 3.00 EUR" in run.out
    assert f"not from this run: {data.members[0]}.html" in run.err
    assert table(Path("out/bills.csv"))["fee"] == ("0.00", "1.00", "1.00", "1.00")
    assert cli(*settle[:6], "--fee", 0, "--json").json["kept"] == 0

    before = everything(tmp_path)
    for wrong, message in [
        (("--price", 0.25), "saved with --price 0.2"),
        (("--allocation", "merit"), "saved with --allocation pro-rata"),
        (("--energy", "kwh.xlsx"), "in .csv"),
        (("--energy", "out/bills.csv"), "other files"),
        (("--members", "members.csv", "--energy", "members.csv"), "other files"),
        (("--energy", "nowhere/kwh.csv"), "Cannot write"),
        (("--statements", "load.csv"), "is a file"),
    ]:
        run = cli(*settle, *wrong)
        assert run.status == 2 and message in run.err
    assert everything(tmp_path) == before


def test_a_meter_that_was_silent_all_month_is_still_a_member(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = energy.synthetic_community(4, 10, seed=3, start="2023-05-01")
    load, pv = (pl.read_csv(path) for path in list(data.write(tmp_path).values())[:2])
    silent, consumer = (pl.lit(None).alias(name) for name in data.members[:2])
    assert data.pv[:, 0].any() and not data.pv[:, 1].any()
    pv.with_columns(consumer).write_csv("pv.csv")
    terms = "--buy", 0.3, "--sell", 0.07, "--fee", 36.5, "--partial-pv"
    assert cli("community", "--load", "load.csv", "--pv", "pv.csv", *terms, "--out", "rule.json").status == 0

    load.with_columns(silent).write_csv("silent-load.csv")
    pv.with_columns(silent, consumer).write_csv("silent-pv.csv")
    for used, made in (("silent-load.csv", "pv.csv"), ("load.csv", "silent-pv.csv")):
        bills = cli("settle", "rule.json", "--load", used, "--pv", made, "--json").json["bills"]
        assert [each["missing"] for each in bills.values()] == [240, 0, 0, 0]
        assert bills[data.members[0]]["due"] == 1
    Path("members.csv").write_text(f"member,left\n{data.members[1]},2023-05-09\n")
    run = cli("settle", "rule.json", "--load", "load.csv", "--pv", "pv.csv", "--members", "members.csv")
    assert run.status == 0 and "missing" not in run.out
    pv.drop(data.members[:2]).write_csv("pv.csv")
    assert "PV file has none" in cli("settle", "rule.json", "--load", "load.csv", "--pv", "pv.csv").err


@pytest.mark.parametrize("owners", [{}, {"Ann": 0.4, "Dee": 0.6}])
@pytest.mark.parametrize("rule", ["adjusted", "equal"])
def test_money_balances_with_batteries_a_plant_a_margin_and_a_bonus(rule, owners, tmp_path):
    load, pv, times = readings("2024-01-01", 3)
    members = {name: {"owns": owners.get(name)} for name in NAMES} | {"community": {"battery_kwh": 6}}
    members["Bob"] |= {"battery_kwh": 8}
    terms = {"price": 0.2, "producer_price": 0.17, "fee": 36.6, "bonus": 0.02, "plant": pv[:, 0] / 3}
    market = energy.community(load, pv, 0.3, 0.1, times=times, members=members, **terms)
    certificate = energy.certify(market, rule=rule)
    settled = energy.settle(certificate, market, true_up=True)
    bills, sharing = settled.bills, settled.market.sharing
    assert bills.due.sum() == sum(bills.kept.values()) and bills.kept["fees"] == 120
    assert bills.kept["margin"] == round(3 * sharing.shared.sum())
    if owners:  # the community has nothing of its own, so the members get all of the saving
        assert bills.kept["assets"] == 0 and bills.received.sum() == bills.delivered.sum()
        assert bills.saving.sum() + 120 == round(100 * sharing.saving.sum())
    halves = (energy.settle(certificate, market, **end) for end in ({"last": times[0]}, {"first": times[4]}))
    assert np.abs(sum(half.bills.due for half in halves) - (bills.due - bills.change)).max() <= 2
    settled.write(statements=tmp_path)
    for i, name in enumerate(NAMES):
        page = page_of(tmp_path / f"{name}.html")
        assert sum(amounts(page, "comparison")[:-1]) == bills.saving[i] and "perfect foresight" in page.text
