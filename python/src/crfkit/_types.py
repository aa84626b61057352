"""The types of arguments and results."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

type FilePath = str | bytes | os.PathLike[str] | os.PathLike[bytes]
type ModelFormat = Literal["native", "crfpp", "text", "crfsuite"]

# A token. For a model with templates it is a row of cells, or one cell. Otherwise it is a dict of features, or names.
type Item = str | Iterable[str] | Mapping[str, Any]
type Sentence = Iterable[Item]


class Path(NamedTuple):
    """One labelling of a sentence."""

    labels: list[str]
    probability: float


class Span(NamedTuple):
    """A unit that the labels mark, such as a name. start and end index the text, or else the tokens."""

    start: int
    end: int  # exclusive
    type: str  # "PER" for B-PER; empty for labels such as B and E
    probability: float  # that exactly this span is marked
    text: str | None = None  # None unless the input is text


class Token(NamedTuple):
    """A labelled token of raw text. Its text is the input's [start:end]."""

    text: str
    label: str
    start: int
    end: int


class Result(NamedTuple):
    """The best labels of a sentence, with their probabilities."""

    labels: list[str]
    probability: float
    marginals: list[dict[str, float]]  # the probability of each label, for each token
    paths: list[Path]  # the n best, best first
    spans: list[Span]


class Pass(NamedTuple):
    """One pass over the training data."""

    number: int  # from 0
    objective: float
    token_error: float  # a fraction of the training data
    sentence_error: float
    active_weight_count: int
    dev_scores: dict[str, Any] | None  # as in crftest --eval --to json; None without held-out data
