"""Hedonic games: Nash stable partitions, and learning them from feedback (Cohen and Agmon 2025)."""

from pacore.lazy import public_names

__getattr__, __dir__, __all__ = public_names(__name__, __file__)
