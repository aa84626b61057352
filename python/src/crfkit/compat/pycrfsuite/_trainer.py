"""pycrfsuite.BaseTrainer and pycrfsuite.Trainer."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, Self

from crfkit import _native
from crfkit._batches import read_corpora
from crfkit._model import Model
from crfkit._training import run_training
from crfkit._types import FilePath, Sentence
from crfkit.compat.pycrfsuite import _parameters
from crfkit.compat.pycrfsuite._item_sequence import ITEM_FLAGS, ItemSequence
from crfkit.compat.pycrfsuite._log_writer import LogWriter
from crfkit.compat.pycrfsuite._logparser import TrainLogParser

_TRAINING_FLAGS = ITEM_FLAGS | _native.BATCH_LABELLED


class CRFSuiteError(Exception):
    """The exception for CRFsuite's status codes. crfkit raises ValueError, OSError or MemoryError with the cause instead."""

    def __init__(self, code: int) -> None:
        super().__init__(code)
        self.code = code


class BaseTrainer:
    """Collects sequences, and trains a model on all cores. Override `message` to receive the log."""

    verbose: bool = False
    _groups: defaultdict[int, _native.Corpus]  # those that have items
    _sequence_count: int

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)  # a subclass need not call __init__
        BaseTrainer.clear(self)
        BaseTrainer.select(self, "lbfgs")
        return self

    def __init__(self, algorithm: str | None = None, params: Mapping[str, Any] | None = None, verbose: bool = True) -> None:
        if algorithm is not None:
            self.select(algorithm)
        self.set_params(params or {})
        self.verbose = verbose

    def select(self, algorithm: str, type: str = "crf1d") -> None:
        """Choose "lbfgs", "l2sgd", "ap", "pa" or "arow", and reset the parameters."""
        name = _parameters.ALGORITHM_ALIASES.get(algorithm.lower(), algorithm.lower())
        if name not in _parameters.DEFAULTS:
            raise ValueError(f"algorithm must be one of {', '.join(_parameters.DEFAULTS)}, got {algorithm!r}")
        if type != "crf1d":
            raise ValueError(f"type must be 'crf1d', got {type!r}")
        self._algorithm = name
        self._values = dict(_parameters.DEFAULTS[name])

    def append(self, xseq: Sentence | ItemSequence, yseq: Iterable[str], group: int = 0) -> None:
        """Add a sequence and its labels. `train` can hold out a group."""
        batch = _native.Batch(((xseq, yseq, 1.0),), _TRAINING_FLAGS, self._sequence_count)
        self._sequence_count += 1
        if batch.item_count:
            self._groups[group].append(batch)

    def clear(self) -> None:
        """Remove all sequences."""
        self._groups = defaultdict(_native.Corpus)
        self._sequence_count = 0

    def train(self, model: FilePath, holdout: int = -1) -> None:
        """Train, and write the file model in CRFsuite's format, unless it is "". The group holdout is only scored."""
        training = dict(self._groups)
        held_out = [training.pop(holdout)] if holdout >= 0 and holdout in training else []
        if not training:
            warnings.warn("there are no items to train on, so no model is written", RuntimeWarning, stacklevel=2)
            return
        self._train_batches(read_corpora(training.values()), read_corpora(held_out), model)

    def message(self, message: str) -> None:
        """Receive a line of the log, or a mark of its progress bar."""
        if self.verbose:
            print(message, end="")

    def params(self) -> list[str]:
        """Return the names of the algorithm's parameters."""
        return list(self._values)

    def get(self, name: str) -> Any:
        return self._values[self._check_name(name)]

    def set(self, name: str, value: Any) -> None:
        self._values[name] = _parameters.convert_value(name, value, self._values[self._check_name(name)])

    def get_params(self) -> dict[str, Any]:
        return dict(self._values)

    def set_params(self, params: Mapping[str, Any]) -> None:
        for name, value in params.items():
            self.set(name, value)

    def help(self, name: str) -> str:
        return _parameters.DESCRIPTIONS.get(self._check_name(name), "It has no effect: crfkit chooses this setting itself.")

    def _check_name(self, name: str) -> str:
        if name not in self._values:
            raise ValueError(f"{self._algorithm} has no parameter {name!r}; it has {', '.join(self._values)}")
        return name

    def _train_batches(
        self,
        batches: Iterable[_native.Batch],
        held_out: Iterable[_native.Batch],
        path: FilePath | None,
        *,
        thread_count: int = 0,
        initial_model: Model | None = None,
    ) -> _native.Model:
        options = _parameters.build_options(self._algorithm, self._values) | {"threads": thread_count}
        log = LogWriter(self.message, self._algorithm, self._values)
        self._start_log()
        log.write_start()
        trained = run_training(options, batches, held_out, initial_model, on_indexed=log.write_features, on_pass=log.write_pass)
        log.write_optimization_end()
        if path:
            trained.save(os.fsencode(path), "crfsuite")
        log.write_end()
        return trained

    def _start_log(self) -> None:
        """Prepare for the messages of one training."""


class Trainer(BaseTrainer):
    """A BaseTrainer that parses the log into `logparser`. If verbose, it calls an on_* method for each event."""

    logparser: TrainLogParser = None  # type: ignore[assignment]  # None before the first training

    def message(self, message: str) -> None:
        event = self.logparser.feed(message)
        if event is None or not self.verbose:
            return
        details: dict[str, list[Any]] = {
            "featgen_progress": [self.logparser.featgen_percent],
            "iteration": [self.logparser.last_iteration],
        }
        getattr(self, f"on_{event}")(self.logparser.last_log, *details.get(event, ()))

    def _print_log(self, log: str) -> None:
        print(log, end="")

    on_start = on_featgen_end = on_prepared = on_prepare_error = on_optimization_end = on_end = _print_log

    def on_featgen_progress(self, log: str, percent: int) -> None:
        self._print_log(log)

    def on_iteration(self, log: str, info: dict[str, Any]) -> None:
        self._print_log(log)

    def _start_log(self) -> None:
        self.logparser = TrainLogParser()
