"""Energy communities and aggregations: certify, audit and settle. docs/energy.md shows how."""

from pacore.lazy import public_names

__getattr__, __dir__, __all__ = public_names(__name__, __file__)
