"""What `verify` finds."""

from dataclasses import asdict, dataclass, field
from itertools import compress
from typing import Any

from pacore.arrays import Bools, Floats
from pacore.display import Result, frame
from pacore.errors import InputError


@dataclass(frozen=True)
class Group:
    """A coalition gains more than the tolerance in `times` of the `seen` samples that show it."""

    members: tuple[str, ...]
    times: int
    seen: int
    largest_gain: float


@dataclass(frozen=True, repr=False)
class Verification(Result):
    """What the samples show about an allocation, and the bound that is valid for it, if any.

    With confidence 1 - beta, some group gains more than `tolerance` with probability at most `risk`. That is
    for `allocation` and `shares` as they stand here, after any small `imbalance` was spread evenly.
    `violations` counts the samples in which a group gains more than `requested_tolerance` + `forgiven`.

    `gains` holds each sample's largest gain, in the order given, and `to_frame()` names the group behind it.
    `groups` and `groups_frame()` list the coalitions that gain most often.
    """

    passed: bool
    efficient: bool
    imbalance: float  # the given payoffs' total less the grand value, where that is furthest from 0
    spread: bool  # whether it was spread over the agents
    worst_coalition: tuple[str, ...]
    worst_gain: float
    worst_sample: str
    violations: int | None  # summaries cannot tell
    samples: int | dict[str, int]
    allocation: dict[str, float]
    shares: dict[str, float]
    fresh: bool
    requested_tolerance: float
    forgiven: float  # the accuracy, times the game's scale
    tolerance: float
    rounding: float
    risk: float | None
    beta: float
    theorem: str
    block_length: int | dict[str, int]
    assumptions: tuple[str, ...]
    fingerprint: str
    fractional: bool  # agents may join in part, so that each gain is an upper bound
    groups: tuple[Group, ...]
    every_group_counted: bool  # or, in a game with no table, only each sample's worst
    gains: Floats | None = field(compare=False)
    _worst_members: Bools | None = field(compare=False)  # per sample
    # Against a programme:
    method: str | None = None
    optimal: bool | None = None
    distance: float | None = None  # the most by which an agent's payoff differs from the solution's
    gap: float | None = None  # by how much the largest gain, or zeta's total, exceeds the solution's

    def to_dict(self) -> dict[str, Any]:
        document = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        gains = None if self.gains is None else self.gains.tolist()
        return {"kind": "verification", **document, "groups": list(map(asdict, self.groups)), "gains": gains}

    def groups_frame(self, library: str = "polars") -> Any:
        """The coalitions that gain most often, as a "polars" or "pandas" data frame."""
        columns = {
            name: [getattr(each, name) for each in self.groups] for name in ("times", "seen", "largest_gain")
        }
        return frame({"group": ["+".join(each.members) for each in self.groups], **columns}, library)

    def _columns(self) -> dict[str, Any]:
        if self._worst_members is None:
            raise InputError("Summaries hold no whole samples, so there is no table of each sample's gain.")
        counts = self.samples if isinstance(self.samples, dict) else {"": self.samples}
        observers = [name for name, count in counts.items() for _ in range(count)]
        return ({"observer": observers} if isinstance(self.samples, dict) else {}) | {
            "sample": [k + 1 for count in counts.values() for k in range(count)],
            "group": ["+".join(compress(self.allocation, inside)) for inside in self._worst_members.tolist()],
            "gain": self.gains,
        }

    def __repr__(self) -> str:
        verdict = "passed" if self.passed else "failed"
        solved = "" if self.method is None else f", optimal={self.optimal}"
        return f"<Verification {verdict}: worst_gain={self.worst_gain!r}, risk={self.risk!r}{solved}>"
