"""Numbers and tables as text. A printed bound is rounded to its safe side."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

# A bound that says too little comes with the samples that this risk would take.
USEFUL_RISK = 0.1
# A larger risk is printed as 100%, and promises nothing.
VACUOUS_RISK = 0.999


def _plain(number: Decimal) -> str:
    number = number.normalize(Context(prec=400))
    return f"{number:f}" if number == 0 or -5 <= number.adjusted() < 15 else f"{number:e}"


def _rounded(value: float, digits: int, rounding: str) -> Decimal:
    # The shortest decimal that reads back as `value`: 0.1 prints as 0.1, not as 0.101.
    return Context(prec=digits, rounding=rounding).create_decimal(repr(float(value)))


def at_most(value: float, digits: int = 3) -> str:
    """An upper bound, rounded up to `digits` significant digits."""
    return _plain(_rounded(value, digits, ROUND_CEILING))


def at_least(value: float, digits: int = 3) -> str:
    """A lower bound, rounded down to `digits` significant digits."""
    return _plain(_rounded(value, digits, ROUND_FLOOR))


def percent_at_most(probability: float, digits: int = 3) -> str:
    return f"{_plain(100 * _rounded(probability, digits, ROUND_CEILING))}%"


def percent_complement(probability: float, digits: int = 2) -> str:
    """1 - probability as a percentage, rounded down: a confidence, or a rate of stable samples."""
    small = _rounded(probability, max(digits, 3) if probability >= 0.1 else digits, ROUND_CEILING)
    if 0 < small < Decimal("1e-12"):
        return f"1 - {_plain(small)}"
    return f"{_plain(100 * (1 - small))}%"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns: the first to the left, the others to the right."""
    lines = [[printable(cell) for cell in line] for line in (header, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([line[0].ljust(first), *map(str.rjust, line[1:], widths)]).rstrip() for line in lines
    )


def printable(text: str) -> str:
    """A user's text without the control characters that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)
