"""A partition or a mixed strategy from a table, or from a saved result."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pacore.arrays import Floats, Ints
from pacore.coalitions import Agents
from pacore.errors import InputError
from pacore.files import read_table
from pacore.files.names import matching_key
from pacore.files.options import DEFAULTS, ReadOptions
from pacore.hedonic.checks import check_path, names_of
from pacore.hedonic.games.labelled import AGENT, COALITION
from pacore.hedonic.games.strategies import RESULT, as_strategy, labels_of
from pacore.hedonic.reading.columns import coalitions_in, located, refuse_rows
from pacore.saving import FilePath, load_document, validated


@dataclass(frozen=True)
class _SavedStrategy:
    partition: list[list[str]] | None = None
    mixed_strategy: dict[str, list[float]] | None = None


def read_strategy(path: FilePath, agents: Agents, options: ReadOptions = DEFAULTS) -> Ints | Floats:
    """Labels from the columns agent and coalition, or a mixed strategy from one column per room.

    The JSON that `solve`, `verify` or `certify` saved serves as well.

    >>> from pathlib import Path
    >>> _ = Path("groups.csv").write_text("agent,coalition\\nCy,red\\nAna,red\\nBo,blue\\n")
    >>> read_strategy("groups.csv", ["Ana", "Bo", "Cy"]).tolist()
    [0, 1, 0]
    """
    check_path(path, "The partition")
    agents = names_of(agents)
    key = matching_key(agents)
    spelling = {key(name): name for name in agents}

    def known(name: str) -> str:
        return spelling.get(key(name), name)

    try:
        if Path(path).suffix.lower() == ".json":
            saved = validated(_SavedStrategy, load_document(path, RESULT["kind"], RESULT["format"]), path)
            if saved.mixed_strategy is None:
                return labels_of((map(known, members) for members in saved.partition or []), agents)
            return _mixed([*map(known, saved.mixed_strategy)], [*saved.mixed_strategy.values()], agents)

        table = read_table(path, options, (*AGENT, *COALITION))
        agent = table.find(*AGENT) or 0
        others = [j for j in range(len(table.header)) if j != agent]
        names, coalition = [*map(known, table.text(agent))], table.find(*COALITION)
        if coalition is None and len(others) == len(agents) > 1:
            return _mixed(names, np.nan_to_num(table.matrix(others, missing=True)), agents)
        if coalition is None and len(others) != 1:
            raise InputError(
                f"{path} needs the columns agent and coalition, or agent and {len(agents)} rooms' chances."
            )
        coalition = others[0] if coalition is None else coalition
        _, labels = coalitions_in(table, coalition)
        refuse_rows(table, labels < 0, coalition, "is not allowed here; name a coalition, even of one agent")
        groups: dict[int, list[str]] = {}
        for name, label in zip(names, labels.tolist(), strict=True):
            groups.setdefault(label, []).append(name)
        return labels_of(groups.values(), agents)
    except InputError as error:
        raise located(error, path) from None


def _mixed(names: list[str], chances: Any, agents: Sequence[str]) -> Ints | Floats:
    labels_of(([name] for name in names), agents)  # each agent has one row
    row = {name: k for k, name in enumerate(names)}
    return as_strategy([chances[row[name]] for name in agents], agents)
