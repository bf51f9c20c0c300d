import json
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from operator import getitem

import polars as pl
import pytest

import pacore
from pacore import energy

FITTED = "--rule", "shares"
KEYS = "member,share\nhome03,20%\nhome01,40%\nhome02,30%\nhome04,10%\n"


@pytest.fixture
def saved(cli, village, tmp_path):
    path = tmp_path / "certificate.json"
    assert cli("community", *village.options, *FITTED, "--out", path).status == 0
    return path


def edit(path, change):
    change(pl.read_csv(path)).write_csv(path)


def test_the_demo_says_that_it_is_synthetic_and_can_be_checked(cli, tmp_path):
    out, data = tmp_path / "demo.json", tmp_path / "data"
    run = cli("demo", "--out", out, "--data", data)
    assert "synthetic" in run.out.splitlines()[0]
    assert json.loads(out.read_text())["synthetic"] is True
    assert pacore.Certificate.load(out).risk < 0.1
    assert cli("check", out, *data.iterdir()).status == 0
    assert cli("demo", "--data", data).status == 2


def test_a_saved_certificate_opens_whole_and_names_no_file(cli, village, saved):
    assert "village" not in saved.read_text()
    certificate = energy.EnergyCertificate.load(saved)
    assert certificate.to_dict() == json.loads(saved.read_text())
    assert f"{certificate}\n" == cli("community", *village.options, *FITTED).out
    assert pacore.Certificate.load(saved).shares.sum() == pytest.approx(1)


def test_a_tolerance_out_of_reach_gets_a_plain_answer(cli, village):
    run = cli("community", *village.options, *FITTED, "--tolerance", 0.01)
    assert run.status == 0
    assert "out of reach" in run.out
    assert "of the mean saving" in run.out
    assert "What to charge instead" in run.out
    blend = cli("community", *village.options, "--rule", "blend", "--tolerance", 0.01).out
    assert "gains more than 0.01 by leaving" in blend.splitlines()[0]
    assert "Share " not in blend


def test_a_pv_file_of_the_owners_only(cli, village):
    whole = cli("community", *village.options, "--json").json
    edit(village.pv, lambda pv: pv.select("timestamp", "home03", "home01"))
    refused = cli("community", *village.options)
    assert refused.status == 2
    assert "home02, home04" in refused.err
    assert "--partial-pv" in refused.err
    partial = cli("community", *village.options, "--partial-pv", "--json").json
    assert (partial["shares"], partial["audit"]) == (whole["shares"], whole["audit"])
    edit(village.pv, lambda pv: pv.rename({"home03": "hmoe03"}))
    assert "hmoe03" in cli("community", *village.options, "--partial-pv").err


def test_workers_give_the_same_certificate(village):
    market = energy.community(village.load, village.pv, village.buy, 0.07)
    with ThreadPoolExecutor(2) as executor:
        assert (
            energy.certify(market, "core", executor=executor).to_dict()
            == energy.certify(market, "core").to_dict()
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--sell", "0.95"], "At 2023-05-01 00:00"),
        (["--sell", "nan"], "finite"),
        (["--beta", "1"], "between 0 and 1"),
        (["--tolerance", "-1"], "tolerance"),
        (["--period", "year"], "hour, day, week, month"),
        (["--rule", "fixed"], "adjusted, tariff"),
        (["--method", "nucleolus"], "core, least-core, zeta"),
        (["--sampling", "private", "--period", "month"], "1 for 4 members"),
        (["--sampling", "private", "--seed", "-1"], "seed"),
        ([*FITTED, "--prefer", "equal"], "--rule blend"),
        (["--rule", "equal", "--method", "zeta"], "fitted to single"),
        (["--rule", "tariff"], "--price"),
        (["--keys", "keys.csv"], "--keys is now --shares"),
        (["--gaps", "some"], "paid, random"),
        (["--horizon", "week"], "year, quarter, month"),
        (["--max-gain", "5"], "such as 1%"),
        (["--applicant", "nobody"], "nobody"),
        (["--rule", "blend", "--prefer", "given-shares"], "--shares"),
        (["--fresh"], "--shares"),
        (["--search", "quick"], "enumeration, branching, fractional"),
        (["--pv", "nowhere.csv"], "nowhere.csv"),
    ],
)
def test_bad_input_gets_one_message_and_no_certificate(cli, village, tmp_path, options, message):
    run = cli("community", *village.options, *options, "--out", tmp_path / "out.json")
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert message in run.err
    assert not (tmp_path / "out.json").exists()


@pytest.mark.parametrize(("keys", "message"), [("50%", "add up to 1.4"), ("-10%", "negative")])
def test_keys_must_be_shares(cli, village, tmp_path, keys, message):
    (tmp_path / "keys.csv").write_text(KEYS.replace("10%", keys))
    assert message in cli("community", *village.options, "--shares", tmp_path / "keys.csv").err


def test_no_output_overwrites_an_input(cli, village, saved):
    before = village.load.read_bytes(), saved.read_bytes()
    assert cli("community", *village.options, "--out", village.load).status == 2
    assert cli("settle", saved, *village.options, "--payments", village.load).status == 2
    assert cli("settle", saved, *village.options, "--out", saved).status == 2
    assert (village.load.read_bytes(), saved.read_bytes()) == before


def test_settling_new_files(cli, saved, tmp_path):
    data = energy.synthetic_community(4, 20, seed=1, start="2024-06-01")
    new, paid = data.write(tmp_path / "new"), tmp_path / "paid.csv"
    options = "--load", new["load"], "--buy", new["buy"], "--sell", 0.07, "--payments", paid
    assert "--pv" in cli("settle", saved, *options).err
    assert "not --actual" in cli("settle", saved, *options, "--actual", new["pv"]).err
    assert not paid.exists()
    found = cli("settle", saved, *options, "--pv", new["pv"], "--json").json
    assert (found["inside"]["new"]["periods"], found["outside"]["new"]["periods"]) == (9, 11)
    net = data.load - data.pv
    saving = (data.buy - 0.07) @ (net.clip(0).sum(axis=1) - net.sum(axis=1).clip(0))
    table = pl.read_csv(paid)
    assert table["period"][0] == "2024-06-01"
    assert sum(table.drop("period").sum().row(0)) == pytest.approx(saving)
    assert found["payments"] == pytest.approx(table.drop("period").sum().row(0, named=True))


def test_an_aggregation_is_certified_checked_and_settled(cli, village, tmp_path):
    out = tmp_path / "pool.json"
    data = "--actual", village.pv, "--forecast", village.load, "--shortfall", 2, "--surplus", -1
    assert cli("aggregation", *data, "--period", "hour", "--sampling", "private", "--out", out).status == 0
    assert json.loads(out.read_text())["samples"] == dict.fromkeys(village.data.members, 240)
    assert cli("check", out, village.load, village.pv).status == 0
    assert cli("settle", out, *data, "--json").json["periods"] == 960


def test_check_takes_the_data_in_any_order(cli, village, saved):
    assert cli("check", saved, village.load, village.pv, village.buy).status == 0
    assert cli("check", saved, "0.07", village.buy, village.pv, village.load).status == 0
    wrong = cli("check", saved, village.load, village.pv, village.buy, "0.08")
    assert (wrong.status, "sell: the certificate was made with 0.07" in wrong.out) == (1, True)
    assert "give the files for load, pv, buy" in cli("check", saved, village.load, village.pv).err


@pytest.mark.parametrize(
    ("place", "change"),
    [
        ("shares.home01", lambda x: x + 1e-6),
        ("tolerance", lambda x: x * (1 - 1e-9)),
        ("risk", lambda x: x / 2),
        ("beta", lambda x: x / 10),
        ("scope", lambda x: "all year"),
        ("mean_saving", lambda x: 2 * x),
        ("fitted_on", lambda x: [[x[0][0], x[0][0]]]),
        ("market.prices.sell", lambda x: 0.06),
        ("market.period", lambda x: "week"),
        ("audit.rules.equal.largest_gain", lambda x: x / 2),
        ("audit.rules.mid-market.earnings.home02", lambda x: x + 0.01),
        ("audit.rules.equal.group.members", lambda x: x[1:]),
        ("audit.rules.shares.earnings.home02", lambda x: x + 1e-5),
        ("backtests", lambda x: []),
        ("backtests", lambda x: [x[0] | {"tolerance": x[0]["tolerance"] * (1 - 1e-6)}]),
        ("sample_order", lambda x: x[:-1]),
        ("scope_weekdays", lambda x: [0]),
    ],
)
def test_check_finds_any_changed_figure(cli, village, saved, place, change):
    document, (*parents, last) = json.loads(saved.read_text()), place.split(".")
    holder = reduce(getitem, parents, document)
    holder[last] = change(holder[last])
    saved.write_text(json.dumps(document))
    run = cli("check", saved, village.load, village.pv, village.buy)
    assert run.status == 1
    assert place.startswith("market") or {"beta": "β"}.get(place, parents[0] if parents else last) in run.out


@pytest.mark.parametrize("role", ["load", "pv", "buy"])
def test_check_finds_a_changed_value_that_moves_no_figure(cli, village, saved, role):
    at_midnight = 1e-4 * (pl.int_range(pl.len()) == 0)
    edit(getattr(village, role), lambda table: table.with_columns(pl.nth(1) + at_midnight))
    run = cli("check", saved, village.load, village.pv, village.buy)
    assert (run.status, run.out.splitlines()[1].split(":")[0]) == (1, f"- {role}")


def test_check_covers_keys_and_blends(cli, village, tmp_path):
    keys, out, data = tmp_path / "keys.csv", tmp_path / "blend.json", (village.load, village.pv, village.buy)
    keys.write_text(KEYS)
    blend = "--rule", "blend", "--prefer", "keys", "--shares", keys, "--fresh", "--tolerance", 0.1
    document = cli("community", *village.options, *blend, "--out", out, "--json").json
    assert cli("check", out, *data).status == cli("check", out, keys, *data).status == 0
    keys.write_text(KEYS.replace("20%", "21%").replace("40%", "39%"))
    assert cli("check", out, *data, keys).status == 1
    document["blend"]["weight"] *= 1.001
    out.write_text(json.dumps(document))
    assert "blend.weight" in cli("check", out, *data).out


def test_the_default_run_gives_up_at_its_time_limit(cli, village):
    run = cli("community", *village.options, "--time-limit", 0)
    assert (run.status, run.out) == (3, "")
