"""Models, and tagging with them."""

import copy
import json
import os
from array import array
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, Self

from crfkit import _native
from crfkit._batches import iterate_batches
from crfkit._types import FilePath, ModelFormat, Path, Result, Sentence, Span, Token


def list_words(words: Iterable[str], parameter: str) -> list[str]:
    """Return the entries of a word list, and reject a string, whose characters would be its entries."""
    if isinstance(words, str):
        raise TypeError(f"{parameter} must be a list of words, got str")
    return list(words)


class Model:
    """Labels, templates and weights. It is immutable, can be pickled, and works in threads and after fork.

    Parameters
    ----------
    data : bytes
        The content of a model file of crfkit, CRF++, Wapiti or CRFsuite.
    encoding : str
        The encoding of an imported model's text, such as "euc-jp".

    Attributes
    ----------
    labels : tuple of str
    column_count : int
        The number of cells that a row needs.
    reads_attributes : bool
        Whether tokens are dicts of features, as in CRFsuite, instead of rows.
    weight_count : int
    template : str
    """

    def __init__(self, data: bytes, *, encoding: str = "utf-8") -> None:
        if isinstance(data, str | os.PathLike):
            raise TypeError("data must be the content of a model file; use Model.open for a path")
        self._data = data if isinstance(data, bytes) else memoryview(data).tobytes()
        self._encoding = encoding
        self._options: dict[str, Any] = {}
        self._model = _native.Model(self._data, encoding)
        info = self._model.get_info()
        self.labels, self.column_count, self.reads_attributes, self.weight_count, self.template, self._format = info
        self._batch_flags = _native.BATCH_ATTRIBUTES | _native.BATCH_SKIP_ZEROS if self.reads_attributes else 0
        self._tagger = self._create_tagger()

    @classmethod
    def open(cls, path: FilePath, *, encoding: str = "utf-8") -> Self:
        """Read a model file. The model does not need the file afterwards."""
        with open(os.fspath(path), "rb") as file:
            data = file.read()
        try:
            return cls(data, encoding=encoding)
        except ValueError as error:
            raise ValueError(f"{os.fsdecode(path)}: {str(error).removeprefix('model: ')}") from None

    def with_options(
        self,
        *,
        constrain: bool = False,
        scheme: str | None = None,
        force: bool = False,
        words: Iterable[str] | None = None,
        bias: Mapping[str, float] | None = None,
        cost_factor: float = 1.0,
    ) -> Self:
        """Return a model that shares these weights, and decodes with exactly the given options.

        Parameters
        ----------
        constrain : bool
            Forbid what the model's tag scheme forbids, such as O and then I-PER.
        scheme : str, optional
            Constrain by this scheme, such as "bio". Only an imported model needs it.
        force : bool
            Read the last cell of each row as its allowed labels: "A", "A|B", or "_" for any.
        words : iterable of str, optional
            Words that a model that segments keeps whole.
        bias : mapping, optional
            Is added to the score of each label that it names, at every token.
        cost_factor : float
            Multiplies every score, which sharpens or flattens probabilities.
        """
        if not 0 < cost_factor < float("inf"):
            raise ValueError(f"cost_factor must be finite and > 0, got {cost_factor}")
        result = copy.copy(self)
        result._set_options(
            {
                "constrain": bool(constrain),
                "scheme": scheme,
                "force": bool(force),
                "words": None if words is None else list_words(words, "words"),
                "bias": {label: float(score) for label, score in (bias or {}).items()},
                "cost_factor": float(cost_factor),
            }
        )
        return result

    def tag(self, rows: Sentence) -> list[str]:
        """Return the best label of each token."""
        return self._tagger.tag(_native.Batch((rows,), self._batch_flags))[0]

    def tag_batch(self, sentences: Iterable[Sentence]) -> list[list[str]]:
        """Return the best labels of each sentence."""
        return [labels for batch in self._iterate_batches(sentences) for labels in self._tagger.tag(batch)]

    def tag_document(self, sentences: Iterable[Sentence]) -> list[list[str]]:
        """Return the best labels of each sentence of one document.

        It differs from `tag_batch` only for templates that see documents, such as builtin:ner-document.
        """
        return self._tagger.tag(self._convert_document(sentences))

    def analyze(self, rows: Sentence, *, nbest: int = 1, emissions: Iterable[Iterable[float]] | None = None) -> Result:
        """Return the best labels with their probability, the marginals, the nbest paths and the spans.

        emissions[token][label] is added to the model's own scores, in the order of `labels`. -inf forbids a label.
        """
        scores = None if emissions is None else self._pack_emissions(emissions)
        return self._analyze(_native.Batch((rows,), self._batch_flags), nbest, scores)[0]

    def analyze_batch(self, sentences: Iterable[Sentence], *, nbest: int = 1) -> list[Result]:
        """Return the result of `analyze` for each sentence."""
        return [result for batch in self._iterate_batches(sentences) for result in self._analyze(batch, nbest, None)]

    def analyze_document(self, sentences: Iterable[Sentence], *, nbest: int = 1) -> list[Result]:
        """Return the result of `analyze` for each sentence of one document."""
        return self._analyze(self._convert_document(sentences), nbest, None)

    def tag_text(self, text: str) -> list[Token]:
        """Split text into the model's kind of token, words or characters, and label them."""
        [(labels, _, _, _, _, offsets)] = self._text_tagger.analyze(text)
        return [Token(text[start:end], label, start, end) for label, (start, end) in zip(labels, offsets, strict=True)]

    def find_spans(self, text: str) -> list[Span]:
        """Return the spans, such as names, that the model marks in text."""
        [(_, _, _, _, spans, offsets)] = self._text_tagger.analyze(text, spans=True, probabilities=True)
        ranges = ((offsets[first][0], offsets[last - 1][1], kind, probability) for first, last, kind, probability in spans)
        return [Span(start, end, kind, probability, text[start:end]) for start, end, kind, probability in ranges]

    def segment(self, text: str) -> list[str]:
        """Split text into words. Spaces always separate words, and nothing else is dropped."""
        [(_, _, _, _, spans, offsets)] = self._segmenter.analyze(text, spans=True)
        return [text[offsets[first][0] : offsets[last - 1][1]] for first, last, _, _ in spans]

    def save(self, path: FilePath, format: ModelFormat = "native") -> None:
        """Write the model. If that fails, an existing file is unchanged."""
        self._model.save(os.fsencode(path), format)

    def to_bytes(self, format: ModelFormat = "native") -> bytes:
        """Return the content of the model's file."""
        return self._data if format == self._format and self._encoding == "utf-8" else self._model.serialize(format)

    def __repr__(self) -> str:
        return f"<crfkit.Model of {len(self.labels)} labels and {self.weight_count} weights>"

    def __copy__(self) -> Self:
        result = object.__new__(type(self))
        vars(result).update(vars(self))
        return result

    def __getstate__(self) -> dict[str, Any]:
        return {"data": self._data, "encoding": self._encoding, "options": self._options}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Model.__init__(self, state["data"], encoding=state["encoding"])
        self._set_options(state["options"])

    def _set_options(self, options: dict[str, Any]) -> None:
        self._options = options
        self._tagger = self._create_tagger()
        vars(self).pop("_text_tagger", None)
        vars(self).pop("_segmenter", None)

    def _create_tagger(self, **formats: str) -> _native.Tagger:
        return _native.Tagger(self._model, json.dumps(self._options | formats))

    @cached_property
    def _text_tagger(self) -> _native.Tagger:
        return self._create_tagger(input_format="text")

    @cached_property
    def _segmenter(self) -> _native.Tagger:
        return self._create_tagger(input_format="text", output_format="words")

    def _iterate_batches(self, sentences: Iterable[Sentence]) -> Iterator[_native.Batch]:
        return iterate_batches(sentences, self._batch_flags)

    def _convert_document(self, sentences: Iterable[Sentence]) -> _native.Batch:
        return _native.Batch(sentences, self._batch_flags | _native.BATCH_DOCUMENT)

    def _analyze(self, batch: _native.Batch, nbest: int, emissions: bytes | None) -> list[Result]:
        if nbest < 1:
            raise ValueError(f"nbest must be >= 1, got {nbest}")
        details = self._tagger.analyze(
            batch, probabilities=True, marginals=True, spans=True, path_count=nbest, emissions=emissions
        )
        return [
            Result(labels, probability, marginals, [Path(*path) for path in paths], [Span(*span) for span in spans])
            for labels, probability, marginals, paths, spans, _ in details
        ]

    def _pack_emissions(self, emissions: Iterable[Iterable[float]]) -> bytes:
        scores = array("f")
        for index, row in enumerate(emissions):
            values = list(row)
            if len(values) != len(self.labels):
                raise ValueError(f"emissions[{index}] has {len(values)} scores for {len(self.labels)} labels")
            scores.fromlist(values)
        return scores.tobytes()
