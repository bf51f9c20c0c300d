"""Who met whom in a log: its rounds, its agents and their coalitions."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.errors import InputError
from pacore.files import Table
from pacore.files.names import name_key, name_order
from pacore.hedonic.checks import check_learner_size, first_of
from pacore.hedonic.games.labelled import AGENT, COALITION, PARTNER, VALUE
from pacore.hedonic.reading.columns import (
    TOTAL,
    coalitions_in,
    names_in,
    pairs_in,
    plain_key,
    refuse_rows,
    without_footer,
)

ROUND = ("round", "session", "week", "day", "date", "period", "meeting", "t", "step")

_SEPARATORS = ("+", "|", ";", ",")
# These occur in mere labels too, so they part a list only where every row bears that out.
_DOUBTFUL_SEPARATORS = ("&", "/", " and ", " ", "-")


def one_value_each(
    keys: Ints, values: Floats, slack: float, conflict: Callable[[int, int], InputError]
) -> tuple[Ints, Floats]:
    """One position per distinct key, in key order, and the key's value: NaN if none of its entries has one.

    Two values of one key that differ by more than `slack` raise `conflict(position, position)`.
    """
    order = np.lexsort((values, keys))  # NaN comes last
    new = np.diff(keys[order], prepend=-1) != 0
    firsts = order[new]
    leaders = firsts[new.cumsum() - 1]
    if (k := first_of(values[order] - values[leaders] > slack)) is not None:
        raise conflict(int(leaders[k]), int(order[k]))
    return firsts, values[firsts]


@dataclass(frozen=True)
class Meetings:
    """A log's rows as positions. A seat is an agent in a round: round * n + agent."""

    table: Table
    names: tuple[str, ...]
    round_column: int
    rounds: Ints
    agents: Ints
    partners: Ints  # -1 where there is none
    seats: Ints  # rising; empty if the log has no column of coalitions
    groups: Ints  # per seat, its coalition, numbered across all rounds
    listed: bool = False  # coalitions are spelt as A+B+C, so nobody in them can go unnoticed

    @property
    def round_count(self) -> int:
        return int(self.rounds.max()) + 1

    def mentions(self) -> tuple[Ints, Ints]:
        """Each row beside its agent, and again beside its partner."""
        paired = np.flatnonzero(self.partners >= 0)
        return np.append(np.arange(len(self.agents)), paired), np.append(self.agents, self.partners[paired])

    def round_of(self, row: int) -> str:
        return repr(self.table.strings(self.round_column)[row])


def lines(table: Table, one: int, other: int) -> str:
    first, second = sorted((table.lines[one], table.lines[other]))
    return table.place(one) if first == second else f"{table.path}, lines {first} and {second}"


def read_meetings(table: Table) -> Meetings:
    round_column, agent = table.require(*ROUND), table.require(*AGENT)
    table = without_footer(table, agent)
    partner, coalition = table.find(*PARTNER), table.find(*COALITION)
    if partner is None:
        names, (agents,) = names_in(table, agent)
        partners = agents
    else:
        names, agents, partners = pairs_in(table, agent, partner, table.find(*VALUE, *TOTAL[1:]))
    check_learner_size(len(names))
    refuse_rows(table, agents < 0, agent, "is not allowed here; name the agent")
    partners = np.where(partners == agents, -1, partners)
    nobody = np.empty(0, dtype=np.int64)
    found = Meetings(
        table, names, round_column, _rounds(table, round_column), agents, partners, nobody, nobody
    )
    if coalition is None:
        return found
    spellings, labels = coalitions_in(table, coalition)
    refuse_rows(table, (labels < 0) & (partners >= 0), coalition, "is not allowed here; name the coalition")
    if (lists := _member_lists(found, coalition, spellings, labels)) is None:
        return _seated(found, labels, *found.mentions())
    return _seated_from_lists(found, coalition, labels, lists)


def _seated(meetings: Meetings, labels: Ints, rows: Ints, agents: Ints) -> Meetings:
    """Put each of `agents` in the coalition of her row, or alone where it names none."""
    places = np.where(labels[rows] < 0, labels.max() + 1 + agents, labels[rows])

    def two_coalitions(one: int, other: int) -> InputError:
        return InputError(
            f"{lines(meetings.table, rows[one], rows[other])}: {meetings.names[agents[one]]!r} is in two "
            "coalitions in one round. Correct the coalition, or give each meeting its own round."
        )

    rounds = meetings.rounds[rows]
    seats = rounds * len(meetings.names) + agents
    kept, _ = one_value_each(seats, places.astype(np.float64), 0.0, two_coalitions)
    groups = np.unique(rounds[kept] * (places.max() + 1) + places[kept], return_inverse=True)[1]
    return replace(meetings, seats=seats[kept], groups=groups)


def _seated_from_lists(meetings: Meetings, column: int, labels: Ints, lists: list[list[str]]) -> Meetings:
    """Seat every listed member, even one who has no row."""
    listed_names = {name: 0 for each in lists for name in each}
    spelling = {name_key(name): name for name in (*listed_names, *meetings.names)}
    names = tuple(name_order(spelling.values()))
    check_learner_size(n := len(names))
    position = {name_key(name): i for i, name in enumerate(names)}
    moved = np.array([*(position[name_key(name)] for name in meetings.names), -1])
    meetings = replace(
        meetings, names=names, agents=moved[meetings.agents], partners=moved[meetings.partners], listed=True
    )
    spelt = [frozenset(position[name_key(name)] for name in each) for each in lists]
    members = list(dict.fromkeys(spelt))  # A+B is B+A
    number = {each: k for k, each in enumerate(members)}
    labels = np.array([*(number[each] for each in spelt), -1])[labels]

    rows, agents = meetings.mentions()
    inside = [label * n + i for label, each in enumerate(members) for i in each]
    if (k := first_of((labels[rows] >= 0) & ~np.isin(labels[rows] * n + agents, inside))) is not None:
        raise meetings.table.error(
            rows[k], column, "leaves out this row's agent or partner; list every member"
        )
    named = np.flatnonzero(labels >= 0)
    firsts = named[np.unique(meetings.rounds[named] * len(members) + labels[named], return_index=True)[1]]
    sizes = np.array([len(each) for each in members])[labels[firsts]]
    everyone = np.fromiter((i for label in labels[firsts].tolist() for i in members[label]), dtype=np.int64)
    return _seated(meetings, labels, np.append(rows, np.repeat(firsts, sizes)), np.append(agents, everyone))


def _rounds(table: Table, column: int) -> Ints:
    """Each row's round, numbered in the order of time or else of names.

    One round under two spellings would count its reports twice.
    """
    if table.kind(column) == "number":
        return np.unique(table.numbers(column), return_inverse=True)[1]
    spellings, rounds = table.labels(column)
    if table.kind(column) == "time":
        shapes = np.array([re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", text)) for text in spellings])
        problem = "is spelt unlike the first round; write all rounds in one way"
        refuse_rows(table, (shapes != shapes[rounds[0]])[rounds], column, problem)
    plain = [re.sub(r"(?<!\d)0+(?=\d)|(?<!\d) | (?!\d)", "", plain_key(text)) for text in spellings]
    order = name_order({*plain})
    if table.kind(column) == "time":
        with suppress(InputError):  # such as a bare time of day, or a day that may be a month
            instants = np.empty(len(plain), dtype=np.int64)
            instants[rounds] = table.times(column).instants
            order.sort(key=dict(zip(plain, instants.tolist(), strict=True)).__getitem__)
    place = {text: k for k, text in enumerate(order)}
    return np.array([place[text] for text in plain])[rounds]


def _member_lists(
    meetings: Meetings, column: int, spellings: tuple[str, ...], labels: Ints
) -> list[list[str]] | None:
    """Each coalition's members, if coalitions are spelt as lists of them; None if they are mere labels."""
    table, names = meetings.table, meetings.names
    claims = np.unique((labels * len(names) + meetings.agents)[labels >= 0])
    claimed = [(int(claim) // len(names), name_key(names[claim % len(names)])) for claim in claims]
    for separator in (*_SEPARATORS, *_DOUBTFUL_SEPARATORS):
        if any(separator in text for text in spellings):
            lists = [_split(text, separator) for text in spellings]
            keys = [{*map(name_key, members)} for members in lists]
            holds = [name in keys[label] for label, name in claimed if len(keys[label]) > 1]
            if separator in _SEPARATORS:
                listed = 2 * sum(holds) > len(holds)
            else:
                shared = len(claimed) > len(spellings)
                listed = shared and all(name in keys[label] for label, name in claimed)
            if listed:
                blanks = np.array([*("" in members for members in keys), False])
                refuse_rows(table, blanks[labels], column, "lacks a name between its separators; add it")
                return lists
    return None


def _split(text: str, separator: str) -> list[str]:
    """The names in A+B, in {A, B} or in ['A', 'B']."""
    inner = text.removesuffix(",)").strip("{}[]() ")
    names = inner.split(None if separator == " " else separator)
    return [re.sub(r"""^(['"])(.*)\1$""", r"\2", name.strip()) for name in names]
