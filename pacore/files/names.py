"""Names as people type them: spacing and letter case make no difference."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache


def name_key(name: str) -> str:
    """Equal for two spellings of one member's name."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def matching_key(names: Sequence[str]) -> Callable[[str], str]:
    """How to match spellings to `names`: by `name_key`, or exactly where that would confuse two of them."""
    return name_key if len(set(map(name_key, names))) == len(names) else str


def words(header: str) -> list[str]:
    """A header's words, in lower case and without accents or punctuation."""
    plain = header.casefold()
    if not plain.isascii():
        plain = "".join(c for c in unicodedata.normalize("NFKD", plain) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+|\+", plain)


@lru_cache(1 << 12)
def header_key(header: str) -> str:
    """Equal for "Start Time", "start_time" and "StartTime"."""
    return "".join(words(header))


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


def name_order(names: Iterable[str]) -> list[str]:
    """Alphabetical order, with home2 before home10."""

    def key(name: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(24), name.casefold()), name

    return sorted(names, key=key)
