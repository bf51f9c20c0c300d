"""Certified stability of coalitions under uncertainty. docs/api.md lists what is here."""

import lazy_loader

__version__ = "0.1.0"

# The names are listed once, in __init__.pyi, and imported on first use so that quick commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
