"""Training."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from crfkit import _native
from crfkit._batches import iterate_batches, iterate_documents
from crfkit._model import Model, list_words
from crfkit._types import Pass

type _LabelledSentence = Iterable[Iterable[str]]
type _LabelledData = Iterable[_LabelledSentence] | Iterable[Iterable[_LabelledSentence]]


def train(
    template: str | os.PathLike[str],
    sentences: _LabelledData,
    *,
    by_document: bool = False,
    algorithm: str | None = None,
    cost: float | None = None,
    l1: float = 0.0,
    eta: float | None = None,
    min_freq: int | None = None,
    max_passes: int | None = None,
    pairs: Literal["all", "observed"] | None = None,
    transitions: Literal["all", "observed"] | None = None,
    min_pair_freq: float = 0.0,
    partial_labels: bool | None = None,
    train_scheme: Literal["bioes", "none"] | None = None,
    label_separator: str | None = None,
    lexicons: Mapping[str, Iterable[str]] | None = None,
    word_maps: Mapping[str, Mapping[str, str]] | None = None,
    dev: _LabelledData = (),
    patience: int | None = None,
    init: Model | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[Pass], object] | None = None,
) -> Model:
    """Fit a model to sentences of rows that end in a label.

    The keywords are crflearn's flags, and None means its default.

    Parameters
    ----------
    template : str or path-like
        The text of a template file, a name such as "builtin:ner", or a pathlib.Path.
    sentences : iterable
        It is read once, so it may be a generator.
    by_document : bool
        The elements of sentences and dev are documents, each an iterable of sentences. Templates that see
        documents, such as builtin:ner-document, otherwise take each sentence as one.
    partial_labels : bool, optional
        True reads the label "_" as unknown and "A|B" as either. False reads them literally.
    lexicons, word_maps : mapping, optional
        The word lists and word maps that the templates name.
    dev : iterable
        Held-out sentences, which are scored after each pass.
    init : Model, optional
        The weights to start from.
    progress : callable, optional
        Called after each pass, on the calling thread. An exception in it stops training.
    """
    if not isinstance(template, str):
        with open(template, encoding="utf-8-sig") as file:
            template = file.read()
    options = {
        "template": template,
        "algorithm": algorithm,
        "cost": cost,
        "l1": l1,
        "eta": eta,
        "min_freq": min_freq,
        "max_passes": max_passes,
        "pairs": pairs,
        "transitions": transitions,
        "min_pair_freq": min_pair_freq,
        "partial_labels": partial_labels,
        "train_scheme": train_scheme,
        "label_separator": label_separator,
        "lexicons": {name: list_words(words, f"lexicons[{name!r}]") for name, words in (lexicons or {}).items()},
        "word_maps": {name: dict(values) for name, values in (word_maps or {}).items()},
        "patience": patience,
        "seed": seed,
        "threads": threads,
    }
    convert = iterate_documents if by_document else iterate_batches
    trained = run_training(options, convert(sentences, 0), convert(dev, 0), init, on_pass=progress)
    return Model(trained.serialize("native"))


def run_training(
    options: Mapping[str, Any],
    batches: Iterable[_native.Batch],
    held_out_batches: Iterable[_native.Batch],
    initial_model: Model | None,
    *,
    on_indexed: Callable[[int], object] | None = None,
    on_pass: Callable[[Pass], object] | None = None,
) -> _native.Model:
    """Train with the options of crfkit_create_trainer. on_indexed gets the number of weights.

    The result is valid only in this process, so save or serialize it.
    """
    options_json = json.dumps(options, allow_nan=False, default=_convert_scalar)
    trainer = _native.Trainer(options_json, initial_model._model) if initial_model else _native.Trainer(options_json)
    try:
        for batch in batches:
            trainer.add_batch(batch, False)
        for batch in held_out_batches:
            trainer.add_batch(batch, True)
        weight_count = trainer.end_data()
        if on_indexed:
            on_indexed(weight_count)
        while fields := trainer.run_pass():
            if on_pass:
                on_pass(Pass(*fields[:-1], dev_scores=json.loads(fields[-1]) if fields[-1] else None))
        return trainer.finish()
    finally:
        trainer.close()


def _convert_scalar(value: Any) -> object:
    """Return the Python number for a NumPy scalar."""
    if not hasattr(value, "item"):
        raise TypeError(f"an option must be a number or a string, got {type(value).__name__}")
    return value.item()
