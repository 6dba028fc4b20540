"""CardioIB: ECG imaging for research, not diagnosis.

The names here are the public API; every submodule is private.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
