"""Items that are converted once and used repeatedly."""

from typing import Self

from crfkit import _native
from crfkit._types import Sentence

ITEM_FLAGS = _native.BATCH_ATTRIBUTES | _native.BATCH_PYCRFSUITE


class ItemSequence(_native.Batch):
    """The items of one sequence, as attribute names and values. Trainer and Tagger accept it in place of a list."""

    __slots__ = ()

    def __new__(cls, pyseq: "Sentence | ItemSequence") -> Self:
        return super().__new__(cls, (pyseq,), ITEM_FLAGS)

    def __len__(self) -> int:
        return self.item_count

    def __repr__(self) -> str:
        return f"<ItemSequence of size {self.item_count}>"
