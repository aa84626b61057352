"""Conditional random fields for labelling sequences.

`Model` tags, `train` fits a model to columns with templates, `CRF` is a scikit-learn estimator for
dicts of features, and `compat.install` runs programs written for pycrfsuite or CRFPP.
"""

from typing import TYPE_CHECKING

from crfkit import compat
from crfkit._model import Model
from crfkit._training import train
from crfkit._types import Pass, Path, Result, Span, Token

if TYPE_CHECKING:
    from crfkit._estimator import CRF as CRF

__version__: str
__all__ = ["Model", "Pass", "Path", "Result", "Span", "Token", "compat", "train"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Resolve CRF and __version__ on first use, since their imports are slow and scikit-learn is optional."""
        if name == "__version__":
            from importlib.metadata import version

            return version("crfkit")
        if name != "CRF":
            raise AttributeError(f"module 'crfkit' has no attribute {name!r}")
        from crfkit._estimator import CRF

        return CRF
