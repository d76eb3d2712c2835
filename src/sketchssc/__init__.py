"""Subspace clustering. Rows are samples, and the estimators follow scikit-learn."""

import lazy_loader

# Names are imported on first use, from the list in __init__.pyi, so the command starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
