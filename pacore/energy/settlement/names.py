"""A file name for each member that is safe on any system, and that no other member has."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

_LONGEST = 50  # letters, of up to four bytes each
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)  # names that Windows reserves


def file_names(members: Sequence[str]) -> list[str]:
    """A plain name is kept. Any other gets a mark that depends on it alone, and so is the same each month."""
    plain = list(map(_plain, members))
    uses = Counter(map(_as_disks_compare, plain))
    return [
        f"{stem}.html"
        if stem == name and uses[_as_disks_compare(stem)] == 1
        else f"{stem}~{_mark(name)}.html"
        for name, stem in zip(members, plain, strict=True)
    ]


def _plain(name: str) -> str:
    stem = re.sub(r"[^\w .-]+", "_", name)[:_LONGEST].lstrip(" .-").rstrip(" .")
    return f"_{stem}" if not stem or _DEVICES.match(stem) else stem


def _as_disks_compare(stem: str) -> str:
    return unicodedata.normalize("NFKD", stem).upper().casefold()


def _mark(name: str) -> str:
    return hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:12]
