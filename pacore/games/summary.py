"""Summaries: what an agent discloses in place of her samples, and the game that all of them make."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pacore.arrays import MAX_VALUE, Floats, Ints
from pacore.coalitions import Agents, agent_count, agent_names, indicators, label
from pacore.display import Result
from pacore.errors import InputError, listing
from pacore.games.base import Rows
from pacore.games.dependence import MOST_FOLLOWED, block_length
from pacore.games.extremes import Table, row_chunks
from pacore.games.fingerprint import Fingerprint, digest, name_order
from pacore.games.frames import one_table
from pacore.games.sampled import MAX_SAMPLES, SampledGame
from pacore.games.tabulated import TabulatedGame, masks_of, reordered, sees
from pacore.saving import FilePath, load_document, save_document, validated
from pacore.scan import worst_coalitions
from pacore.wording import printable

FORMAT = 2
MAX_SUMMARY_AGENTS = 24


@dataclass(frozen=True, repr=False)
class Summary(Result):
    """One agent's b_i and K_i, with opaque ids of the samples that attain b_i.

    `extremes` and `ids` run over the proper coalitions that contain her, in bitmask order. `extremes` holds
    each one's largest profit, or its smallest cost. So many successive samples as `block_length` resemble
    each other; format 1 took them to be independent.
    """

    agent: str
    agents: tuple[str, ...]
    cost: bool
    grand_value: float
    samples: int
    extremes: tuple[float, ...]
    ids: tuple[int, ...]
    block_length: int = 1

    def __post_init__(self) -> None:
        _check_agent(self.agent, agent_names(self.agents, len(self.agents)))
        coalitions = 2 ** (len(self.agents) - 1) - 1
        whole = (
            0 < coalitions == len(self.extremes) == len(self.ids)
            and (np.abs([self.grand_value, *self.extremes]) <= MAX_VALUE).all()
            and 0 <= min(self.ids) <= max(self.ids) < self.samples <= MAX_SAMPLES
            and self.block_length >= 1
        )
        if not whole:
            raise InputError(
                f"The summary of {self.agent} is damaged. Make it again with `pacore summarize`."
            )

    def to_dict(self) -> dict[str, Any]:
        return {"kind": "summary", "format": FORMAT, **vars(self)}

    def save(self, path: FilePath) -> None:
        save_document(path, self.to_dict())

    @classmethod
    def load(cls, path: FilePath) -> Self:
        return validated(cls, load_document(path, "summary", FORMAT), path)

    def _columns(self) -> dict[str, Any]:
        masks = _own_masks(self.agents.index(self.agent), len(self.agents))
        return {
            "coalition": [label(mask, self.agents) for mask in masks],
            "extreme": self.extremes,
            "id": self.ids,
        }

    def __repr__(self) -> str:
        return f"<Summary of {self.agent!r}: {self.samples:,} samples, {len(self.ids):,} coalitions>"

    def __str__(self) -> str:
        kept = "smallest cost" if self.cost else "largest value"
        return (
            f"The summary of {printable(self.agent)}'s samples ({self.samples:,} in all) reveals the {kept} "
            f"of each of her {len(self.ids):,} coalitions, which of these come from one sample, and how many "
            "successive samples resemble each other. It holds nothing else."
        )


def summarize(
    values: Any,
    agent: object,
    agents: Agents | None = None,
    *,
    grand_value: float | None = None,
    cost: bool = False,
) -> Summary:
    """Reduce one agent's own samples to all that fixed payoffs depend on.

    `values` is an array of shape (K_i, 2^N) in bitmask order, or columns named by coalition.

    >>> summarize({"A": [1.0, 1.4], "A+B": [5, 5]}, "A").extremes
    (1.4,)
    """
    agent = str(agent)
    table, agents = one_table(values, agents, agent)
    names = agent_names(agents, agent_count(table.shape[1]))
    _check_agent(agent, names)
    observer = names.index(agent)
    # The others stand in with her first row, which changes nothing that she reports.
    stand_in = np.nan_to_num(table[:1].astype(np.float64), posinf=0, neginf=0).clip(-MAX_VALUE, MAX_VALUE)
    tables = [table if i == observer else stand_in for i in range(len(names))]
    game = SampledGame.private(tables, agents=names, grand_value=grand_value, cost=cost)
    best, profits = game.best_samples(observer, _own_masks(observer, len(names)))
    # Numbered by first use, the ids say nothing about the order of her samples.
    _, first_use, ids = np.unique(best, return_index=True, return_inverse=True)
    opaque = np.argsort(np.argsort(first_use))[ids]
    grand, extremes = game.sign * game.fixed_grand("a summary"), game.sign * profits
    figures = tuple(extremes.tolist()), tuple(opaque.tolist()), _block_length(table, game, observer, profits)
    return Summary(agent, names, game.cost, grand, len(table), *figures)


def _block_length(table: Table, game: SampledGame, observer: int, profits: Floats) -> int:
    """The allocation is not known yet, so a sample is judged by how near it comes to her extremes."""
    masks, nearest = _own_masks(observer, len(game.agents)), np.full(len(table), -np.inf)
    for part in row_chunks(len(masks), len(table)):
        below = game.sign * np.take(table, masks[part], axis=1) - profits[part]
        # A coalition that never varies is always at its extreme, and would hide the others.
        np.maximum(nearest, below[:, below.any(axis=0)].max(axis=1, initial=-np.inf), out=nearest)
    followed = masks[:: -(-len(masks) // MOST_FOLLOWED)]
    return block_length(np.vstack([nearest, np.take(table, followed, axis=1).T]))


class SummaryGame(TabulatedGame):
    """The game that the agents' summaries describe. A sample is known only where it attains b_i."""

    def __init__(self, summaries: Iterable[Summary]) -> None:
        given = list(summaries) if isinstance(summaries, Iterable) else [summaries]
        if not all(isinstance(each, Summary) for each in given):
            raise InputError("Give a list with each agent's Summary, or open their files with read_game.")
        _check_agreement(given)
        self.agents, self.cost = min(given, key=lambda summary: summary.agent).agents, given[0].cost
        given.sort(key=lambda summary: self.agents.index(summary.agent))
        self.counts = tuple(summary.samples for summary in given)
        self.block_lengths = tuple(summary.block_length for summary in given)
        self._maxima, self._samples = [], []
        sizes: list[int] = []
        for summary in given:
            own = _own_masks(summary.agents.index(summary.agent), len(self.agents))
            order = [summary.agents.index(name) for name in self.agents]
            distinct, ids = np.unique(summary.ids, return_inverse=True)
            maxima, samples = np.full(2 ** len(order), -np.inf), np.full(2 ** len(order), -1, dtype=np.int32)
            maxima[own], samples[own] = self.sign * np.array(summary.extremes), sum(sizes) + ids
            self._maxima.append(reordered(maxima, order))
            self._samples.append(reordered(samples, order))
            sizes.append(len(distinct))
        self.observers = np.repeat(np.arange(len(given)), sizes)
        self.grand = np.full(sum(sizes), self.sign * given[0].grand_value)

    def maxima(self, observer: int) -> Floats:
        return self._maxima[observer].copy()

    def best_samples(self, observer: int, masks: Ints) -> tuple[Ints, Floats]:
        return self._samples[observer][masks].astype(np.int64), self._maxima[observer][masks]

    def profits(self, sample: int) -> Floats:
        observer = self.observers[sample]
        return np.where(self._samples[observer] == sample, self._maxima[observer], -np.inf)

    def worth(self, samples: Ints, members: Floats) -> Floats:
        pairs = zip(samples.tolist(), masks_of(members).tolist(), strict=True)
        return np.array([self.profits(sample)[mask] for sample, mask in pairs], dtype=np.float64)

    def gains(self, samples: Ints, payoffs: Floats, above: Floats, count: int) -> Rows:
        parts = [Rows.none(len(self.agents))]
        for sample, paid, threshold in zip(samples.tolist(), payoffs, above.tolist(), strict=True):
            profits = self.profits(sample)
            masks, _ = worst_coalitions(profits, paid, threshold, count)
            parts.append(Rows(np.full(len(masks), sample), indicators(masks, len(paid)), profits[masks]))
        return Rows.joined(parts)

    def positions_of(self, samples: Ints) -> list[Ints]:
        """A summary hides them, so each sample is taken to lie in a block of its own, while there are any."""
        return [
            np.argsort(np.arange(count) % length, kind="stable")[:held] if length > 1 else np.arange(held)
            for held, count, length in zip(self.held(samples), self.counts, self.block_lengths, strict=True)
        ]

    def singletons(self) -> Rows:
        masks = 1 << np.arange(len(self.agents))
        return Rows(self.sources(masks), np.eye(len(masks)), self.envelope[masks])

    def shard(self, samples: Ints) -> "SummaryGame":
        raise InputError("Summaries are too small to need workers; certify them without.")

    @cached_property
    def fingerprint(self) -> Fingerprint:
        order, digests = name_order(self.agents), []
        for i in order:
            samples = reordered(self._samples[i], order)
            _, first_use, ids = np.unique(samples, return_index=True, return_inverse=True)
            totals = np.array([self.counts[i], self.grand[0]])
            digests.append(
                digest(
                    self.agents[i],
                    totals,
                    reordered(self._maxima[i], order),
                    first_use[ids].astype(np.float64),
                )
            )
        return replace(Fingerprint.of(self.agents, digests), samples=())


def refuse_summaries(game: object, job: str) -> None:
    if isinstance(game, SummaryGame):
        raise InputError(
            f"{job} needs every sample, and a summary keeps only each coalition's extreme value. Give the "
            "samples, or keep to fixed payoffs with the core, least-core or nucleolus method."
        )


def _own_masks(observer: int, agents: int) -> Ints:
    proper = np.arange(1, 2**agents - 1)
    return proper[sees(observer, proper)]


def _check_agent(agent: str, agents: Sequence[str]) -> None:
    if len(agents) > MAX_SUMMARY_AGENTS:
        raise InputError(f"A summary takes at most {MAX_SUMMARY_AGENTS} agents, not {len(agents)}.")
    if agent not in agents:
        raise InputError(f"There is no agent {agent!r}; name one of {listing(agents)}.")


def _check_agreement(summaries: Sequence[Summary]) -> None:
    if not summaries:
        raise InputError("There are no summaries; give one per agent.")
    first = summaries[0]
    for other in summaries[1:]:
        terms = {
            "the agents": (sorted(first.agents), sorted(other.agents)),
            "whether values are costs": (first.cost, other.cost),
            "the grand value": (first.grand_value, other.grand_value),
        }
        for term, (hers, theirs) in terms.items():
            if hers != theirs:
                raise InputError(
                    f"The summaries of {first.agent} and {other.agent} disagree on {term}: {hers} against "
                    f"{theirs}. Agree on it, and summarize again."
                )
    given = Counter(summary.agent for summary in summaries)
    if missing := [name for name in first.agents if not given[name]]:
        raise InputError(f"There is no summary from {listing(missing)}; give one per agent.")
    if repeated := [name for name, times in given.items() if times > 1]:
        raise InputError(f"There is more than one summary from {listing(repeated)}; give one per agent.")
