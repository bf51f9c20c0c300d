"""What the reports of games and of energy markets share."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from pacore.arrays import Floats
from pacore.certificates.certificate import Certificate
from pacore.certificates.text import Words
from pacore.errors import InputError
from pacore.games.base import Game
from pacore.pages import Bullets, Chart, Facts, Key, Section
from pacore.pages.charts import BLUE, MOST_BARS, Limits, Series, bars, columns
from pacore.pages.svg import INK, MUTED
from pacore.wording import at_most, percent_at_most

FOOTER = "Made with pacore. Amounts are in the units of the data, and bounds are rounded to their safe side."

# From this risk on, the verdict is set in the colour of a warning.
ALARMING_RISK = 0.5


def own_game(game: object, fingerprint: str) -> Game:
    """Charts from other data would seem to back a verdict that they have nothing to do with."""
    if not isinstance(game, Game) or game.fingerprint.content != fingerprint:
        raise InputError("This result does not come from that game; give the data that it was made from.")
    return game


def tolerance_lines(certificate: Certificate) -> Limits:
    c = certificate
    if c.tolerance_reached:
        return [tolerance_line(c.requested_tolerance)]
    lines = [(Key(f"Tolerance, {at_most(c.tolerance)}", INK, "dashed"), c.tolerance)]
    asked = Key(f"Asked for, {c.requested_tolerance:g}", MUTED, "dotted"), c.requested_tolerance
    return [*lines, asked] if c.requested_tolerance else lines


def tolerance_line(requested: float) -> tuple[Key, float]:
    return Key(f"Tolerance, {at_most(requested, 15)}", INK, "dashed"), requested


def highlights(certificate: Certificate, words: Words, to_share: str) -> list[tuple[str, str]]:
    """The tolerance beside what there is to share, and the risk beside the data behind it."""
    c = certificate
    tolerance = at_most(c.requested_tolerance, 15) if c.tolerance_reached else at_most(c.tolerance)
    aside = ", rounding aside" if c.tolerance_reached and c.tolerance > c.requested_tolerance else ""
    risk = f"≤ {percent_at_most(c.risk)}", f"of {words.samples} like these bring a larger gain"
    count = c.samples if isinstance(c.samples, int) else sum(c.samples.values())
    return [
        (brief(c.mean_grand_value), to_share),
        (tolerance, f"tolerance for a group's gain{aside}"),
        risk if c.risk < 1 else ("No bound", "on the risk that a group gains more"),
        (f"{count:,}", f"{words.samples} of data, from {len(c.agents):,} {words.agent}s"),
    ]


def brief(value: float) -> str:
    """An amount that is no bound."""
    return f"{value:,.2f}" if 1 <= abs(value) < 1e15 else f"{value + 0.0:.3g}"


def shares_chart(title: str, names: Sequence[str], values: Floats, words: Words, percent: bool) -> Chart:
    """Largest first. `values` are parts of 1 if `percent`, else amounts."""
    order, axis = np.argsort(-values, kind="stable"), "Share" if percent else "Amount"
    spell: Callable[[float], str] = "{:.2%}".format if percent else brief
    series = [Series(Key(axis, BLUE), values[order], [spell(value) for value in values[order]])]
    if len(names) <= MOST_BARS:
        return Chart(title, bars([names[i] for i in order], series, axis, percent=percent))
    titles = f"{words.agent.capitalize()}s, largest first", axis
    draw = columns(np.arange(len(names) + 1) + 0.5, series, titles, percent=percent)
    return Chart(title, draw, caption=f"One column per {words.agent}. The table names them all.")


def gain_meaning(words: Words) -> str:
    return (
        f"A group's gain is how much better off its {words.agent}s would be, all together, if they left and "
        "shared among themselves alone."
    )


def small_print(assumptions: Sequence[str], facts: Mapping[str, str], fingerprint: str) -> list[Section]:
    return [
        Section("What this assumes", [Bullets(assumptions)]),
        Section("For an auditor", [Facts({**facts, "Fingerprint": fingerprint})]),
    ]
