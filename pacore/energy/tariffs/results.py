"""What an appraisal finds, as it is saved. Amounts are money over the horizon."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Part:
    """A calendar year, quarter or month of the data, or all of it."""

    label: str  # "all", "2024", "2024-Q1" or "2024-03"
    first: str | None  # its first and last day with readings to share; None without dates
    last: str | None
    saving: float


@dataclass(frozen=True)
class RuleOverHorizon:
    """No group gains more than `gain` in any part of the horizon. `group` gains `gain_found` in `part`."""

    gain: float
    gain_found: float
    group: tuple[str, ...]  # empty if no group was found to gain
    earnings: dict[str, float]  # what each member saves over all the data, before fees
    part: str
    gains: tuple[float, ...]  # the proven gain in each part
    relative_gain: float | None  # the largest of those as a part of its saving; None if that is not positive
    kept: float  # what the community's own plant earns for the community


@dataclass(frozen=True)
class Horizon:
    saving: float  # over all the data, after the margin and before fees
    rules: dict[str, RuleOverHorizon]
    span: str
    parts: tuple[Part, ...]
    shared_kwh: float
    exact: bool  # whether members are few enough to list all groups, and each gain was found
    worth: dict[str, float]  # by member: how much less the community would save without her
    best_price: float | None  # what buyers pay under the best flat price, if that rule is among `rules`


@dataclass(frozen=True)
class Adjustment:
    """`weight` goes to the rule `prefer` and the rest to marginal prices.

    The prices are what buyers pay in intervals of surplus and of shortage. They are means unless
    `two_prices`, and None if there is no such interval or `prefer` sets no price.
    """

    prefer: str
    weight: float
    max_gain: float  # as a part of the saving
    within: bool  # whether the gain is proven to be at most that
    surplus_price: float | None
    shortage_price: float | None
    two_prices: bool


@dataclass(frozen=True)
class Admission:
    """The horizon under one rule, `before` an applicant is admitted and `after`."""

    applicant: str
    rule: str
    saving_before: float
    saving_after: float
    before: RuleOverHorizon
    after: RuleOverHorizon

    @property
    def changes(self) -> dict[str, float]:
        """What admitting her adds to each other member's earnings."""
        return {name: self.after.earnings[name] - earned for name, earned in self.before.earnings.items()}
