"""A learner's state as a JSON document.

A checksum shows up any edit, since plausible but wrong statistics would certify too much. The kernels
check no index, so loading checks every one as well.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from pacore.arrays import Floats, frozen
from pacore.coalitions import agent_names
from pacore.errors import InputError
from pacore.hedonic.checks import check_learner_size, whole_number
from pacore.hedonic.games.strategies import as_strategy, canonical
from pacore.hedonic.inference.evidence import Evidence, as_matrix, per_pair
from pacore.hedonic.learning.coalition_ucb import coalition_table, contents
from pacore.hedonic.learning.rounds import COALITION_UCB, COUNTERS, State
from pacore.hedonic.learning.settings import Settings
from pacore.saving import MAX_DOCUMENT_BYTES, FilePath, load_document, validated, write_atomically

KIND = "hedonic learner"
FORMAT = 2

# The settings that format 1 lacks, and what they become.
_SINCE_FORMAT_2 = {"scale": 1.0, "reports": "shared", "independent": False}

_PARTITIONS = ("plan", "played", "anchor", "drawn")
_EVIDENCE = ("counts", "sums", "squares", "surprises", "lasts", "steps", "gram", "moments")
_PREFIXES = ("", "first_", "second_")  # of the pairs' evidence, and of each member's separate reports
_LARGEST = 2**53


@dataclass(frozen=True)
class _Document:
    settings: dict[str, Any]
    initial: list[list[float]] | None
    counters: dict[str, int]
    partitions: dict[str, list[int]]
    statistics: dict[str, list[float]]
    coalitions: list[int]


def save_learner(
    path: FilePath, settings: Settings, initial: Floats | None, state: State, sides: Sequence[Evidence]
) -> None:
    masks, plays, totals = contents(state.table)
    statistics = {
        prefix + name: getattr(evidence, name)
        for prefix, evidence in zip(_PREFIXES, (state.evidence, *sides), strict=False)
        for name in _EVIDENCE
    }
    statistics |= {"optimism": per_pair(state.optimism), "refreshed": state.refreshed}
    statistics |= {"coalition_plays": plays, "coalition_totals": totals}
    document = _Document(
        asdict(settings),
        None if initial is None else initial.tolist(),
        dict(zip(COUNTERS, state.counters.tolist(), strict=True)),
        {name: getattr(state, name).tolist() for name in _PARTITIONS},
        {name: numbers.ravel().tolist() for name, numbers in statistics.items()},
        masks.tolist(),
    )
    head = {"kind": KIND, "format": FORMAT, "checksum": _checksum(settings, document, FORMAT)}
    text = json.dumps(head | vars(document), allow_nan=False) + "\n"
    if len(text) > MAX_DOCUMENT_BYTES:
        raise InputError("This learner's state is past the limit of 1 GiB, so it could not be opened again.")
    write_atomically(path, text)


def load_learner(path: FilePath) -> tuple[Settings, Floats | None, State, tuple[Evidence, ...]]:
    saved = load_document(path, KIND, FORMAT)
    document = validated(_Document, saved, path)
    settings = validated(
        Settings, document.settings | (_SINCE_FORMAT_2 if saved["format"] == 1 else {}), path
    )
    try:
        restored = _restore(settings, _with_steps(document) if saved["format"] == 1 else document)
    except KeyError as error:
        raise InputError(f"{path} is damaged: it lacks {error}. Save it again.") from None
    except (ValueError, OverflowError) as error:
        raise InputError(f"{path} is damaged: {str(error).rstrip('.')}. Save it again.") from None
    if saved.get("checksum") != _checksum(settings, document, saved["format"]):
        raise InputError(
            f"{path} is damaged or was edited: its checksum is wrong. Use the file as it was saved."
        )
    return settings, *restored


def _with_steps(document: _Document) -> _Document:
    """Format 1 kept nothing of the values' order, so they get the steps that independent ones would have."""
    counts, sums, squares = (np.array(document.statistics[name]) for name in ("counts", "sums", "squares"))
    _require(counts.shape == sums.shape == squares.shape, "counts")
    means = sums / np.maximum(counts, 1)
    steps = 2 * np.maximum(squares - means * sums, 0)
    return replace(
        document, statistics=document.statistics | {"lasts": means.tolist(), "steps": steps.tolist()}
    )


def _checksum(settings: Settings, document: _Document, saved_format: int) -> str:
    """Of the content, whatever its spacing and the order of its keys."""
    absent = _SINCE_FORMAT_2 if saved_format == 1 else {}
    fields = {name: value for name, value in asdict(settings).items() if name not in absent}
    content = vars(document) | {"settings": fields}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _require(condition: object, what: str) -> None:
    if not condition:
        raise ValueError(f"no learner has such {what}")


def _restore(settings: Settings, document: _Document) -> tuple[Floats | None, State, tuple[Evidence, ...]]:
    n = whole_number("the number of agents", len(settings.agents), 1)
    check_learner_size(n)
    agent_names(settings.agents, n)
    whole_number("horizon", settings.horizon, 1)
    whole_number("seed", settings.seed, 0)
    state, sides = settings.blank_state(), settings.blank_sides()

    def statistic(name: str, *shape: int) -> Floats:
        numbers = np.array(document.statistics[name], dtype=np.float64)
        _require(numbers.size == np.prod(shape) and (np.abs(numbers) <= _LARGEST).all(), name)
        return numbers.reshape(shape)

    state.counters[:] = [document.counters[name] for name in COUNTERS]
    _require(((state.counters >= 0) & (state.counters <= _LARGEST)).all(), "counters")
    for name in _PARTITIONS:
        labels = np.array(document.partitions[name], dtype=np.int64)
        _require(len(labels) == n and (labels == canonical(labels)).all(), f"a partition as {name!r}")
        getattr(state, name)[:] = labels
    evidence, rounds = state.evidence, document.counters["rounds"]
    for prefix, each in zip(_PREFIXES, (evidence, *sides), strict=False):
        for name in _EVIDENCE:
            getattr(each, name)[:] = statistic(prefix + name, *getattr(each, name).shape)
        _require(((each.sums >= 0) & (each.sums <= each.counts) & (each.counts <= rounds)).all(), "counts")
        _require((each.surprises >= 0).all(), "surprises")
    if len(evidence.gram):
        _require(
            (evidence.gram == evidence.gram.T).all() and np.linalg.eigvalsh(evidence.gram)[0] > -0.5, "gram"
        )
    state.optimism[:] = as_matrix(statistic("optimism", len(evidence.counts)), n)
    _require((np.abs(state.optimism) <= 1 + state.width).all(), "optimism")
    state.refreshed[:] = statistic("refreshed", len(evidence.counts))

    masks = np.array(document.coalitions, dtype=np.int64)
    plays, totals = statistic("coalition_plays", len(masks)), statistic("coalition_totals", len(masks), n)
    if len(masks):
        distinct = len(np.unique(masks)) == len(masks) and masks.min() > 0 and int(masks.max()) < 2**n
        _require(state.policy == COALITION_UCB and distinct and plays.min() >= 1, "coalitions")
        state = state._replace(table=coalition_table(masks, plays, totals, spare=0))
    _require((document.initial is not None) == (settings.method == "ucb-ns"), "an initial strategy")
    if document.initial is None:
        return None, state, sides
    _require(as_strategy(document.initial, settings.agents).ndim == 2, "an initial strategy")
    return frozen(np.array(document.initial)), state, sides
