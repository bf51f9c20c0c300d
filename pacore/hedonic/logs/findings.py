"""What a log is read under, and what it yields."""

from dataclasses import dataclass

from pacore.errors import argument
from pacore.hedonic.inference.bounds import GapBounds

MISSING_AT_RANDOM = "Whether a value is missing has nothing to do with what it was."


def scale_hint() -> str:
    return f"give the largest possible size as {argument('scale')}, and let 0 mean as good as being apart"


def separate_hint() -> str:
    option = argument("reports", "separate")
    return f"With {option}, each agent is judged by her own value of each partner, and needs no symmetry."


@dataclass(frozen=True)
class Terms:
    """The arguments of `certify` of these names."""

    delta: float
    scale: float
    reports: str
    missing_at_random: bool
    partial_rounds: bool
    independent: bool


@dataclass(frozen=True)
class Findings:
    feedback: str
    bounds: GapBounds
    assumptions: tuple[str, ...]
    notes: tuple[str, ...]
