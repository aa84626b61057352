"""Implementations of the modules pycrfsuite and CRFPP."""

import importlib
import sys
import warnings

# The module of this package behind each name that programs import.
_ALIASES = {
    "pycrfsuite": "pycrfsuite",
    "pycrfsuite._pycrfsuite": "pycrfsuite",
    "pycrfsuite._dumpparser": "pycrfsuite._dumpparser",
    "pycrfsuite._logparser": "pycrfsuite._logparser",
    "CRFPP": "crfpp",
}


def install() -> None:
    """Make `import pycrfsuite` and `import CRFPP` give crfkit's implementations in this process.

    Call it before importing the modules that use them. It changes no file, and may be called repeatedly.
    """
    for alias, name in _ALIASES.items():
        module = importlib.import_module(f"{__name__}.{name}")
        if "." not in alias and sys.modules.get(alias) not in (None, module):
            message = f"{alias} is already imported, and the modules that imported it keep it; call install() earlier"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        sys.modules[alias] = module
