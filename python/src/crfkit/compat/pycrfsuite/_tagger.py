"""pycrfsuite.Tagger."""

import contextlib
import sys
from array import array
from collections.abc import Iterable
from typing import Self

from crfkit import _native
from crfkit._model import Model
from crfkit._types import FilePath, Sentence
from crfkit.compat.pycrfsuite._dumpparser import ParsedDump, format_dump, read_dump
from crfkit.compat.pycrfsuite._item_sequence import ITEM_FLAGS, ItemSequence

_TAGGING_FLAGS = ITEM_FLAGS | _native.BATCH_SKIP_ZEROS


class Tagger:
    """Tags sequences, and remembers the last one for `marginal` and `probability`.

    Threads may call `tag(xseq)` on one Tagger at the same time.
    """

    _model: Model | None = None
    _batch = _native.Batch([()], _TAGGING_FLAGS)
    _marginals: list[dict[str, float]] | None = None  # of _batch

    def open(self, name: FilePath) -> contextlib.closing[Self]:
        """Open a model file. The result is a context manager that yields this tagger and closes it."""
        return self._open_model(Model.open(name))

    def open_inmemory(self, value: bytes) -> contextlib.closing[Self]:
        """Open the content of a model file, as `open` does."""
        return self._open_model(Model(value))

    def close(self) -> None:
        self._model = None
        self._batch = Tagger._batch
        self._marginals = None

    def labels(self) -> list[str]:
        return list(self._require_model().labels)

    def set(self, xseq: Sentence | ItemSequence) -> None:
        """Make xseq the current sequence."""
        self._require_model()
        self._batch = _native.Batch((xseq,), _TAGGING_FLAGS)
        self._marginals = None

    def tag(self, xseq: Sentence | ItemSequence | None = None) -> list[str]:
        """Return the best labels of xseq, which becomes the current sequence, or else of that."""
        model = self._model or self._require_model()
        if xseq is None:
            return model._tagger.tag(self._batch)[0]
        batch = self._batch = _native.Batch((xseq,), _TAGGING_FLAGS)
        self._marginals = None
        return model._tagger.tag(batch)[0]

    def probability(self, yseq: Iterable[str]) -> float:
        """Return the probability of the labels yseq for the current sequence."""
        indexes = array("i", map(self._find_label, yseq))
        return self._require_model()._tagger.compute_probability(self._batch, indexes.tobytes())

    def marginal(self, y: str, pos: int) -> float:
        """Return the probability of label y at index pos of the current sequence."""
        marginals = self._marginals
        if marginals is None:
            marginals = self._marginals = self._require_model()._tagger.analyze(self._batch, marginals=True)[0][2]
        try:
            if pos >= 0:
                return marginals[pos][y]
        except KeyError:
            raise RuntimeError(f"the model has no label {y!r}") from None
        except IndexError:
            pass
        raise ValueError(f"pos must be in [0, {len(marginals)}), got {pos}")

    def info(self) -> ParsedDump:
        """Return the model's header, names and nonzero weights."""
        if self._model is None:
            raise RuntimeError("the tagger is not open")
        return read_dump(self._model.to_bytes("crfsuite"))

    def dump(self, filename: FilePath | None = None) -> None:
        """Write the text of `crfsuite dump` to a file, or else to standard output."""
        blocks = format_dump(self.info())
        if filename is None:
            sys.stdout.writelines(blocks)
            return
        with open(filename, "w", encoding="utf-8", newline="") as file:
            file.writelines(blocks)

    def _open_model(self, model: Model) -> contextlib.closing[Self]:
        if not model.reads_attributes:
            raise ValueError("the model expands templates over columns, so it cannot tag items; use crfkit.Model")
        self.close()
        self._model = model
        return contextlib.closing(self)

    def _require_model(self) -> Model:
        if self._model is None:
            raise ValueError("the tagger is not open")
        return self._model

    def _find_label(self, label: str) -> int:
        labels = self._require_model().labels
        if label not in labels:
            raise RuntimeError(f"the model has no label {label!r}")
        return labels.index(label)
