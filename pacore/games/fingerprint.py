"""Hashes that tie a certificate to its data."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from blake3 import blake3

from pacore.arrays import Floats


@dataclass(frozen=True)
class Fingerprint:
    """`content` ignores the order of samples and of agents; `order` tells orders of the samples apart."""

    content: str
    order: str
    samples: Sequence[bytes] = field(default=(), repr=False, compare=False)  # each one's digest

    @classmethod
    def of(cls, agents: Sequence[str], digests: Sequence[bytes]) -> Self:
        """From one `digest` per sample, whose numbers were taken with the agents in `name_order`."""
        content = blake3(json.dumps(sorted(agents)).encode() + b"".join(sorted(digests)))
        return cls(f"blake3:{content.hexdigest()}", blake3(b"".join(digests)).hexdigest(8), digests)


def digest(tag: str, *arrays: Floats) -> bytes:
    return row_digests(tag, *(np.reshape(array, (1, -1)) for array in arrays))[0]


def row_digests(tag: str, *tables: Floats) -> list[bytes]:
    """For each k, the hash of the tag and of row k of every table."""
    prefix, digests = json.dumps(tag).encode(), []
    floats = (np.asarray(table, dtype="<f8") for table in tables)
    as_bytes = [(each if each.strides[1] == 8 else each.copy(order="C")).view(np.uint8) for each in floats]
    for rows in zip(*as_bytes, strict=True):
        hasher = blake3(prefix)
        for row in rows:
            hasher.update(row.data)
        digests.append(hasher.digest())
    return digests


def name_order(agents: Sequence[str]) -> list[int]:
    """The agents' positions by name, shorter names first so that "2" precedes "10"."""
    return sorted(range(len(agents)), key=lambda i: (len(agents[i]), agents[i]))
