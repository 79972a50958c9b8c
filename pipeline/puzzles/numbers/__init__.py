"""The Countdown numbers game: sweep many games, or solve and check one round."""

import lazy_loader

# `check` and `solve` need neither NumPy nor Arrow: the names in `__init__.pyi` load on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
