"""A game given by two functions: a coalition's value, and the coalition that gains most."""

from collections.abc import Callable

import numpy as np

from pacore.arrays import MAX_VALUE, Floats, Ints
from pacore.errors import InputError
from pacore.games.base import EVERYONE, Rows
from pacore.games.evaluation import ValueFunction
from pacore.games.models.posed import Agents, Allowed, Coalition, PosedGame, rows_of
from pacore.games.models.searching import Found
from pacore.games.observations import Samples, failure
from pacore.progress import track

# The part of a sample's values by which the user's functions may be off, unless she says otherwise.
_USUAL_ACCURACY = 1e-12


class OracleGame(PosedGame):
    """For users with a search of their own. pacore relies on it, and the certificate says so.

    - `value(coalition, sample)`: the profit of a tuple of agents, or with `cost` its cost.
    - `worst(payoffs, sample)`: the members of the coalition that gains most by leaving, which is neither
      empty nor everyone. `payoffs` is an array of what each agent receives, or with `cost` pays. A private
      sample is asked as `worst(payoffs, sample, observer)`, and the answer must hold that agent.
    - `accuracy`: by how much each function may be off. The stated tolerance includes both errors.
    - `allowed`: the coalitions that `worst` searches, as a list or a predicate. Its answers are held to it.

    `samples`, `agents`, `savings` and `grand_value` are as in `ModelGame`. Savings are taken by pacore: both
    functions still speak of plain costs or profits.
    """

    def __init__(
        self,
        value: ValueFunction,
        worst: Callable[..., Coalition],
        samples: Samples,
        agents: Agents,
        *,
        cost: bool = False,
        savings: bool = False,
        grand_value: float | None = None,
        allowed: Allowed | None = None,
        accuracy: float = 0.0,
    ) -> None:
        self._samples = self._pose(samples, agents, grand_value, savings)
        if not 0 <= accuracy <= MAX_VALUE:
            raise InputError(f"The accuracy is {accuracy}; give 0 or a positive finite number.")
        self._value, self._worst, self._own_sign = value, worst, -1.0 if cost else 1.0
        self.cost, self._allowed = bool(cost) and not savings, allowed
        if allowed is not None and not callable(allowed):
            self._allowed = {self.coalition_of(members) for members in self._listed(allowed)}.__contains__

        count = len(self.agents)
        self._known: list[dict[bytes, float]] = [{} for _ in self._samples]
        self._alone, together = np.zeros((len(self._samples), count)), np.zeros(len(self._samples))
        with track("Valuing the samples", len(self._samples)) as advance:
            for sample in range(len(self._samples)):
                if savings:
                    self._alone[sample] = [self._profit(sample, row) for row in np.eye(count)]
                if grand_value is None:
                    together[sample] = self._profit(sample, np.ones(count))
                advance(1)
        size = float((np.abs(together) + np.abs(self._alone).sum(axis=1)).max())
        # The errors of `worst` and of `value` add up, and a saving also holds those of N - 1 members alone.
        self.accuracy = (count + 1 if savings else 2) * float(accuracy) + _USUAL_ACCURACY * size
        self._set_grand(together - self._alone.sum(axis=1))

    def worth(self, samples: Ints, members: Floats) -> Floats:
        return np.array([self._worth(k, row + 0.0) for k, row in zip(samples.tolist(), members, strict=True)])

    def gains(self, samples: Ints, payoffs: Floats, above: Floats, count: int) -> Rows:
        found = []
        with track("Searching the samples", len(samples)) as advance:
            for sample, paid, least in zip(samples.tolist(), payoffs, above.tolist(), strict=True):
                found.append(self._search(sample, paid, least, count))
                advance(1)
        return rows_of(samples, found, len(self.agents))

    def shard(self, samples: Ints) -> "OracleGame":
        shard = self._part(samples)
        shard._samples, shard._alone = [self._samples[k] for k in samples], self._alone[samples]
        shard._known = [{} for _ in samples]
        return shard

    @property
    def assumptions(self) -> tuple[str, ...]:
        among = "" if self._allowed is None else ", among those that she allows to form"
        search = f"The user's own search finds the real group that gains most{among}. pacore cannot prove it."
        return (search, *self._declared())

    def _search(self, sample: int, payoffs: Floats, above: float, count: int) -> Found:
        """The oracle's coalition, and then those of its earlier answers that still gain."""
        answer = self._asked(sample, payoffs)
        gain = self._worth(sample, answer) - float(answer @ payoffs)
        known = dict(self._known[sample])
        members, values = np.array([np.frombuffer(key) for key in known]), np.array(list(known.values()))
        gains = values - members @ payoffs
        order = np.argsort(-gains, kind="stable")[:count]
        if gains[order[0]] > gain + 2 * self.accuracy + _USUAL_ACCURACY * np.abs(payoffs).sum():
            raise InputError(
                f"In sample {self.label(sample)}, `worst` returned {self._spelt(answer)}, which gains "
                f"{gain:.10g}, but {self._spelt(members[order[0]])} gains {gains[order[0]]:.10g}. Mend the "
                "search, or give its `accuracy`."
            )
        return [(members[row], values[row]) for row in order if gains[row] > above]

    def _asked(self, sample: int, payoffs: Floats) -> Floats:
        observer, place = int(self.observers[sample]), f"sample {self.label(sample)}"
        whom = () if observer == EVERYONE else (self.players[observer],)
        own = self._own_sign * (payoffs + self._alone[sample])
        try:
            members = self.members_of(self._worst(own, self._samples[sample], *whom))
        except Exception as error:
            raise failure(f"`worst` failed in {place}", error) from error
        if not 0 < members.sum() < len(members):
            raise InputError(
                f"In {place}, `worst` returned nobody or everyone; return a group that can leave."
            )
        if whom and not members[observer]:
            raise InputError(f"In {place}, `worst` returned {self._spelt(members)}, without its observer.")
        if callable(self._allowed) and not self._permits(self._allowed, self.coalition_of(members)):
            raise InputError(f"In {place}, `worst` returned {self._spelt(members)}, which is not allowed.")
        return members

    def _worth(self, sample: int, members: Floats) -> float:
        known = self._known[sample]
        if (key := members.tobytes()) in known:
            return known[key]
        worth = self._profit(sample, members) - float(self._alone[sample] @ members)
        if 0 < members.sum() < len(members):
            known[key] = worth
        return worth

    def _profit(self, sample: int, members: Floats) -> float:
        place = f"coalition {self._spelt(members)} in sample {self.label(sample)}"
        try:
            value = float(self._value(self.coalition_of(members), self._samples[sample]))
        except Exception as error:
            raise failure(f"`value` failed for {place}", error) from error
        if not abs(value) <= MAX_VALUE:
            raise InputError(f"`value` is {value} for {place}; return a finite number.")
        return self._own_sign * value

    def _spelt(self, members: Floats) -> str:
        return "+".join(map(str, self.coalition_of(members)))
