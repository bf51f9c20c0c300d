"""A certificate, and its saved form."""

from dataclasses import asdict, dataclass, field, replace
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

import numpy as np

from pacore.arrays import Floats, by_name, frozen, per_agent
from pacore.display import Result
from pacore.errors import InputError
from pacore.saving import FilePath, load_document, save_document, validated

FORMAT = 2

# A file with one of these fields holds a certificate of that further kind.
_KINDS = {"market": "pacore.energy:EnergyCertificate"}


@dataclass(frozen=True)
class Options:
    """The choices, besides the certificate's own fields, that it takes to derive it again."""

    grand_value: float | None = None
    certain: tuple[tuple[str, ...], ...] = ()
    forbidden: tuple[tuple[str, ...], ...] = ()
    reference: dict[str, float] | None = None
    objective: bool = False
    beta_split: dict[str, float] | None = None
    compression: str | None = None


@dataclass(frozen=True)
class Claim:
    """One coalition of an empty core's witness."""

    members: tuple[str, ...]
    weight: float
    value: float


@dataclass(frozen=True)
class Instability:
    """The ζ programme's slacks. Each mapping is by observer; shared samples have the one key "all"."""

    total: float
    violations: int
    slacks: dict[str, tuple[float, ...]]  # ζ_i^(k), in the order of her samples
    largest: dict[str, float]
    share: dict[str, float]  # of the total


@dataclass(frozen=True, eq=False, repr=False)
class Certificate(Result):
    """With confidence 1 - beta, some group gains more than `tolerance` with probability at most `risk`.

    Agent i is paid allocation[i] + shares[i] * (the sample's grand value); with `cost`, she pays that.
    docs/saved-files.md describes every field.
    """

    __pydantic_config__: ClassVar[dict[str, bool]] = {"arbitrary_types_allowed": True}

    agents: tuple[str, ...]
    method: str
    rule: str
    sampling: str
    samples: int | dict[str, int]
    cost: bool
    mean_grand_value: float
    allocation: Floats
    shares: Floats
    tolerance: float
    requested_tolerance: float
    rounding: float
    risk: float
    beta: float
    bound: str
    theorem: str
    support_size: int
    support: tuple[str, ...]
    samples_needed: int | None
    assumptions: tuple[str, ...]
    fingerprint: str
    sample_order: str
    options: Options = field(default_factory=Options)
    core_empty: bool | None = None
    cost_of_stability: float | None = None
    witness: tuple[Claim, ...] | None = None
    levels: tuple[float, ...] | None = None
    zeta: Instability | None = None
    payoff_ranges: dict[str, tuple[float, float]] | None = None
    block_length: int | dict[str, int] = 1
    independent: bool = False
    constrained: bool = False
    fractional: bool = False
    support_indices: tuple[int, ...] | dict[str, tuple[int, ...]] | None = None
    support_hashes: tuple[str, ...] = ()
    rule_sentence: str = ""
    rule_settings: dict[str, Any] = field(default_factory=dict)
    bound_settings: dict[str, Any] = field(default_factory=dict)
    requested_risk: float | None = None
    allowed_violations: int | None = None  # that the requested risk came to
    core_zeta: dict[str, float] | None = None  # of a whole ζ-core
    # For a rule that `allocation` and `shares` cannot state:
    parameters: tuple[float, ...] | None = None
    mean_payoffs: dict[str, float] | None = None

    @property
    def tolerance_reached(self) -> bool:
        """Whether the tolerance is the requested one, rounding aside."""
        return is_as_requested(self.tolerance, self.requested_tolerance, self.rounding)

    @property
    def risk_reached(self) -> bool:
        """Whether the risk is within the requested one, if there was one."""
        return self.requested_risk is None or self.risk <= self.requested_risk

    @property
    def sample_count(self) -> int:
        """Over all observers."""
        return self.samples if isinstance(self.samples, int) else sum(self.samples.values())

    @property
    def longest_block(self) -> int:
        return self.block_length if isinstance(self.block_length, int) else max(self.block_length.values())

    @property
    def is_fixed(self) -> bool:
        """Whether each agent gets the same amount in every sample."""
        return self.mean_payoffs is None and not self.shares.any()

    @property
    def average(self) -> Floats:
        """Each agent's mean payoff over the samples."""
        if self.mean_payoffs is None:
            return self.allocation + self.shares * self.mean_grand_value
        return per_agent(self.mean_payoffs, self.agents, "The mean payoffs")

    def to_dict(self) -> dict[str, Any]:
        named = {name: by_name(self.agents, getattr(self, name)) for name in ("allocation", "shares")}
        return {"kind": "certificate", "format": FORMAT, **_with_lists(asdict(self) | named)}

    @classmethod
    def from_dict(cls, document: dict[str, Any], source: object = "The certificate") -> Self:
        for key, name in _KINDS.items():
            if key in document and not issubclass(cls, kind := resolve_name(name)):
                further: Self = kind.from_dict(document, source)
                return further
        if document.get("format") == 1:
            document = cls._from_format_1(document)
        stand_ins = {"allocation": np.empty(0), "shares": np.empty(0)}
        certificate = validated(cls, document | stand_ins, source)
        arrays = {}
        for name in stand_ins:
            if not isinstance(document.get(name), dict):
                raise InputError(f"{source} is damaged at {name!r}: it must give a number per agent.")
            arrays[name] = frozen(per_agent(document[name], certificate.agents, f"The {name} in {source}"))
        return replace(certificate, allocation=arrays["allocation"], shares=arrays["shares"])

    @classmethod
    def _from_format_1(cls, document: dict[str, Any]) -> dict[str, Any]:
        """Format 1 took the samples to be independent, and says so among its assumptions."""
        return document | {"independent": True}

    def save(self, path: FilePath) -> None:
        save_document(path, self.to_dict())

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Open a saved certificate of any kind. Only `pacore.check` can tell whether it is true."""
        return cls.from_dict(load_document(path, "certificate", FORMAT), path)

    def _columns(self) -> dict[str, Any]:
        return {
            "agent": self.agents,
            "allocation": self.allocation,
            "share": self.shares,
            "mean": self.average,
        }

    def __repr__(self) -> str:
        figures = f"tolerance={self.tolerance!r}, risk={self.risk!r}, beta={self.beta!r}"
        return f"<Certificate {self.method}/{self.rule}: {figures}, support_size={self.support_size}>"


def per_observer(stated: Any) -> tuple[Any, ...]:
    """A field's entry for each agent, or its one entry for shared samples."""
    return tuple(stated.values()) if isinstance(stated, dict) else (stated,)


def is_as_requested(tolerance: float, requested: float, rounding: float) -> bool:
    return tolerance <= requested + 8 * rounding


def _with_lists(value: Any) -> Any:
    """The same data as JSON would read it back."""
    if isinstance(value, dict):
        return {key: _with_lists(item) for key, item in value.items()}
    return [_with_lists(item) for item in value] if isinstance(value, tuple | list) else value
