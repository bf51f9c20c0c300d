"""Choose sharing rules on some days, and hold each against the other days."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import pacore
from casestudies.batteries.dispatch import Day, dispatch
from casestudies.output import percent_up, table, up

RULES = ("shares", "affine")


@dataclass(frozen=True, eq=False)
class Outcome:
    """One rule on the days that it has not seen."""

    certificate: pacore.Certificate | None
    payoffs: NDArray[np.float64]  # by day and prosumer
    gains: NDArray[np.float64]  # by day: no group gains more
    real_gain: float  # of the worst real group, on the day of the largest bound
    real_size: int


@dataclass(frozen=True, eq=False)
class Study:
    names: list[str]
    owners: list[int]
    seen: int
    savings: NDArray[np.float64]  # of all together, on each unseen day
    outcomes: dict[str, Outcome]

    def __str__(self) -> str:
        opening = (
            f"{len(self.names)} prosumers, {len(self.owners)} with a battery. The rules were chosen on "
            f"{self.seen} days.\nOn the other {len(self.savings)}, all together save "
            f"{self.savings.mean():.2f} a day against acting alone."
        )
        return "\n\n".join([opening, self._promises(), self._gains(), self._earnings()])

    def _promises(self) -> str:
        rows = (
            [
                name,
                up(each.certificate.tolerance),
                each.certificate.support_size,
                percent_up(each.certificate.risk),
                f"{np.count_nonzero(each.gains > each.certificate.tolerance)} of {len(each.gains)}",
            ]
            for name, each in self.outcomes.items()
            if each.certificate is not None
        )
        return table(["Rule", "Tolerance", "Support", "Risk", "Unseen days above"], rows)

    def _gains(self) -> str:
        rows = (
            [
                name,
                *(f"{gain:z.2f}" for gain in (np.median(each.gains), each.gains.max(), each.real_gain)),
                each.real_size if each.real_gain >= 0.005 else "",
            ]
            for name, each in self.outcomes.items()
        )
        return table(
            ["Rule", "Median day's bound", "Worst day's bound", "Real gain that day", "Its group"], rows
        )

    def _earnings(self) -> str:
        owns = np.isin(range(len(self.names)), self.owners)
        rows = (
            [name, *(f"{each.payoffs[:, who].mean():z.2f}" for who in (owns, ~owns))]
            for name, each in self.outcomes.items()
        )
        return table(["Rule", "A day's pay with a battery", "Without"], rows)


def run(names: list[str], days: list[Day], seen: int, seed: int = 0) -> Study:
    """The rules are chosen on `seen` days drawn at random."""
    if not seen < len(days):
        raise pacore.InputError(f"There are {len(days)} days; choose on fewer, so that some are left unseen.")
    drawn = [days[day] for day in np.random.default_rng(seed).permutation(len(days))]
    game, later = (
        pacore.ModelGame(dispatch, part, names, savings=True, search="fractional")
        for part in (drawn[:seen], drawn[seen:])
    )

    def outcome(payoffs: NDArray[np.float64], certificate: pacore.Certificate | None = None) -> Outcome:
        gains, _ = _worst(later, payoffs)
        day = int(np.argmax(gains))
        exact = pacore.ModelGame(dispatch, [drawn[seen + day]], names, savings=True, search="exact")
        (gain,), (members,) = _worst(exact, payoffs[[day]])
        return Outcome(certificate, payoffs, gains, gain, int(members.sum()))

    outcomes = {"equal split": outcome(np.outer(later.grand, np.full(len(names), 1 / len(names))))}
    for rule in RULES:
        found = pacore.certify(game, rule=rule)
        outcomes[rule] = outcome(found.allocation + np.outer(later.grand, found.shares), found)
    outcomes["shadow prices"] = outcome(later.owen())
    return Study(names, [each.owner for each in days[0].batteries], seen, later.grand, outcomes)


def _worst(
    game: pacore.ModelGame, payoffs: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each day's largest gain, and the group that has it."""
    rows = game.gains(np.arange(len(payoffs)), payoffs, np.full(len(payoffs), -np.inf), 1)
    return rows.values - (rows.members * payoffs).sum(axis=1), rows.members
