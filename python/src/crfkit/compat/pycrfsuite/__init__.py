"""The interface of python-crfsuite's module pycrfsuite. Its names and its exceptions are that module's."""

from crfkit.compat.pycrfsuite._item_sequence import ItemSequence
from crfkit.compat.pycrfsuite._tagger import Tagger
from crfkit.compat.pycrfsuite._trainer import BaseTrainer, CRFSuiteError, Trainer

CRFSUITE_VERSION = "0.12.2"

__all__ = ["CRFSUITE_VERSION", "BaseTrainer", "CRFSuiteError", "ItemSequence", "Tagger", "Trainer"]
