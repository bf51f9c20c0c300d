"""The whole `pacore community` command on measured homes, from files to text, against its budgets."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.homes import homes, one_producer
from benchmarks.timing import Comparison, agree, command, peak_megabytes, timed
from pacore import energy

# The seconds that a year of readings may take, by members and minutes per interval.
BUDGETS = {(17, 60): 3.0, (100, 60): 10.0, (500, 60): 10.0, (500, 15): 25.0, (2000, 60): 45.0}
MEGABYTES = 2048.0
BATTERY_SECONDS = 180.0
PRICE = 0.15
SEED = 2024  # no code was tuned on it


def run(quick: bool) -> Iterator[Comparison]:
    command("demo")  # so that nothing below pays for compiling
    yield Comparison("pacore demo", "", timed(lambda: command("demo"))[0], None)
    for (members, minutes), budget in BUDGETS.items():
        if members < 500 or not quick:
            size = f"{members:,} members" + ("" if minutes == 60 else f", {minutes} minutes")
            yield from _default(size, homes(members, minutes=minutes, seed=SEED), budget)
    if not quick:
        yield from _default("one producer among 500", one_producer(500, seed=SEED), BUDGETS[500, 60])
        rows = "".join(f"{name},10,5\n" for name in homes(20).members[:8])
        table = f"member,battery_kwh,battery_kw\n{rows}"
        yield from _default("20 members, 8 batteries", homes(20, seed=SEED), BATTERY_SECONDS, table)


def _default(
    size: str, data: energy.SyntheticCommunity, budget: float, table: str = ""
) -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files, saved = data.write(folder), folder / "certificate.json"
        if table:
            files["members"] = folder / "members.csv"
            files["members"].write_text(table, encoding="utf-8")
        inputs = [word for role, path in files.items() for word in (f"--{role}", path)]
        whole = "-m", "pacore", "community", *inputs, "--sell", data.sell, "--price", PRICE, "--out", saved
        seconds, megabytes = timed(lambda: peak_megabytes(*whole), 3 if budget < 5 else 1)
        document = json.loads(saved.read_text(encoding="utf-8"))
        if len(data.members) <= 100 and not table:
            market = energy.community(files["load"], files["pv"], files["buy"], data.sell, price=PRICE)
            agree(document == energy.certify(market).to_dict(), f"Python and the command, {size}")
    saving, rules = document["horizon"]["saving"], document["horizon"]["rules"]
    agree(rules["adjusted"]["gain"] <= 0.01001 * saving, f"the adjusted price and its limit, {size}")
    agree(rules["marginal-price"]["gain"] <= 1e-6 * saving, f"marginal prices and Owen's theorem, {size}")
    yield Comparison(f"pacore community, {size}", "its budget", seconds, budget, 1.0)
    yield Comparison(f"pacore community, {size}, memory", "its budget", megabytes, MEGABYTES, 1.0, "MB")
