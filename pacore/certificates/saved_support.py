"""Finding a saved certificate's support samples in its data, in whatever order these now stand."""

from collections import defaultdict
from typing import Any

import numpy as np

from pacore.arrays import Ints
from pacore.certificates.certificate import Certificate
from pacore.errors import InputError
from pacore.games.base import Game


def saved_support(saved: Certificate | None, game: Game) -> Ints | None:
    """None unless the data are the certificate's and hold every listed sample."""
    if saved is None or saved.fingerprint != game.fingerprint.content:
        return None
    by_label = _by_label(saved, game)
    if not saved.support_hashes or (by_label is not None and game.hashes(by_label) == saved.support_hashes):
        return None if by_label is None else np.unique(by_label)
    copies = defaultdict(list)
    for sample, each in enumerate(game.hashes(game.every_sample)):
        copies[each].append(sample)
    found = [copies[each].pop() for each in saved.support_hashes if copies[each]]
    return np.unique(found) if len(found) == len(saved.support_hashes) else None


def is_reordered(saved: Certificate, game: Game) -> bool:
    """Whether these are the certificate's samples, and some observer's now stand in another order."""
    now = game.fingerprint
    if saved.fingerprint != now.content or game.record is not None:  # dated samples have one order
        return False
    if game.is_private and now.samples and sorted(saved.agents) == sorted(game.agents):
        observers = game.observers[np.argsort(game.given_places)]
        places = [np.flatnonzero(observers == game.agents.index(name)) for name in saved.agents]
        if now.of(game.agents, [now.samples[k] for k in np.concatenate(places)]).order == saved.sample_order:
            return False
    return saved.sample_order != now.order


def saved_blocks(saved: Certificate, game: Game, support: Ints) -> tuple[tuple[int, ...], list[Ints]]:
    """Each observer's block length and the positions of her support, as they were at certification."""

    def each(stated: Any) -> list[Any]:
        return [stated.get(name) for name in game.agents] if isinstance(stated, dict) else [stated]

    lengths, indices = each(saved.block_length), each(saved.support_indices)
    if len(lengths) != len(game.counts) or not all(isinstance(b, int) and b >= 1 for b in lengths):
        raise InputError("The certificate is damaged at 'block_length'.")
    positions = [np.unique(np.array(own or (), dtype=np.int64)) for own in indices]
    inside = [((own >= 0) & (own < count)).sum() for own, count in zip(positions, game.counts, strict=False)]
    whole = tuple(inside) == game.held(support) == tuple(map(len, positions))
    return tuple(lengths), positions if whole else game.positions_of(support)


def _by_label(saved: Certificate, game: Game) -> Ints | None:
    labels = {game.label(sample): sample for sample in game.every_sample.tolist()}
    found = [labels[label] for label in saved.support if label in labels]
    return np.array(found, dtype=np.int64) if len(found) == len(saved.support) else None
