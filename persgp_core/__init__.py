"""Personalised pathway analysis of longitudinal case-control omics. See docs/python.md."""

import lazy_loader

from persgp_core.runtime.installation import VERSION

__version__ = VERSION

# __init__.pyi lists the names. Each is imported on first use, so that `persgp --help` does not wait for pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
