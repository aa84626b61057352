"""The scikit-learn estimator."""

import itertools
import os
from collections.abc import Iterable, Iterator
from typing import Any, Self

from crfkit import _native
from crfkit._batches import iterate_batches
from crfkit._model import Model
from crfkit._types import FilePath, Path, Sentence
from crfkit.compat.pycrfsuite import Tagger, Trainer
from crfkit.compat.pycrfsuite._dumpparser import ParsedDump
from crfkit.compat.pycrfsuite._logparser import TrainLogParser

try:
    from sklearn.base import BaseEstimator
    from sklearn.exceptions import NotFittedError
except ModuleNotFoundError as error:
    raise ImportError("crfkit.CRF needs scikit-learn: pip install scikit-learn") from error

type Labels = Iterable[Iterable[str]]

# CRFsuite's name for each parameter of CRF that is one of its own.
_PARAMETER_NAMES = {
    "min_freq": "feature.minfreq",
    "all_possible_states": "feature.possible_states",
    "all_possible_transitions": "feature.possible_transitions",
    "pa_type": "type",
    **{f"calibration_{name}": f"calibration.{name}" for name in ("eta", "rate", "samples", "candidates", "max_trials")},
    **{name: name for name in ("c1", "c2", "max_iterations", "num_memories", "epsilon", "period", "delta")},
    **{name: name for name in ("linesearch", "max_linesearch", "c", "error_sensitive", "averaging", "variance", "gamma")},
}


class CRF(BaseEstimator):  # type: ignore[misc]
    """A linear-chain CRF over dicts of features, with the interface of sklearn_crfsuite.CRF.

    X is an iterable of sequences, and a sequence is a list of items. An item is a list of names, or a dict
    whose values are strings, numbers, lists or sets of names, NumPy vectors, or such dicts.

    A parameter that is None has CRFsuite's default. One that the algorithm lacks is a ValueError in `fit`.

    Parameters
    ----------
    algorithm : {"lbfgs", "l2sgd", "ap", "pa", "arow"}, default "lbfgs"
    min_freq : float, default 0
        Keep the pairs of an attribute and a label that occur this often.
    all_possible_states, all_possible_transitions : bool, default False
        Also give a weight to the pairs that do not occur in the training data.
    c1 : float, default 0
        The coefficient of sum(abs(w)), in lbfgs.
    c2 : float, default 1
        The coefficient of sum(w**2), in lbfgs and l2sgd.
    max_iterations : int, optional
        The limit on passes over the data.
    delta : float
        Scales the tolerance on the objective's relative change, in lbfgs and l2sgd.
    epsilon : float
        The mean loss at which ap, pa and arow stop.
    pa_type, c, error_sensitive, averaging
        The variant, aggressiveness, margin and averaging of pa.
    variance, gamma : float, default 1
        The initial variance and the step damping of arow.
    num_memories, period, linesearch, max_linesearch, calibration_*, keep_tempfiles
        Accepted, and without effect.
    verbose : bool
        Print a line for each pass.
    model_filename : path, optional
        A CRFsuite model that `fit` writes, and that an unfitted estimator reads.
    trainer_cls : type, optional
        A subclass of crfkit.compat.pycrfsuite.Trainer, whose on_* methods get the log.
    n_jobs : int, optional
        The number of training threads. None and -1 mean all cores. The model does not depend on it.
    warm_start : bool
        Start `fit` from the current weights.

    Attributes
    ----------
    model_ : crfkit.Model
    classes_ : list of str
    attributes_ : list of str
        Those that have a nonzero weight.
    num_attributes_ : int
    state_features_ : dict of (attribute, label) to float
    transition_features_ : dict of (label, next label) to float
    size_ : int
        The bytes of the model in CRFsuite's format.
    tagger_ : crfkit.compat.pycrfsuite.Tagger
    training_log_ : TrainLogParser

    All attributes are None before `fit`.
    """

    _model: Model | None = None
    _training_log: TrainLogParser | None = None
    _tagger: Tagger | None = None
    _dump: ParsedDump | None = None

    def __init__(
        self,
        algorithm: str | None = None,
        min_freq: float | None = None,
        all_possible_states: bool | None = None,
        all_possible_transitions: bool | None = None,
        c1: float | None = None,
        c2: float | None = None,
        max_iterations: int | None = None,
        num_memories: int | None = None,
        epsilon: float | None = None,
        period: int | None = None,
        delta: float | None = None,
        linesearch: str | None = None,
        max_linesearch: int | None = None,
        calibration_eta: float | None = None,
        calibration_rate: float | None = None,
        calibration_samples: int | None = None,
        calibration_candidates: int | None = None,
        calibration_max_trials: int | None = None,
        pa_type: int | None = None,
        c: float | None = None,
        error_sensitive: bool | None = None,
        averaging: bool | None = None,
        variance: float | None = None,
        gamma: float | None = None,
        verbose: bool = False,
        model_filename: FilePath | None = None,
        keep_tempfiles: bool = False,
        trainer_cls: type[Trainer] | None = None,
        *,
        n_jobs: int | None = None,
        warm_start: bool = False,
    ) -> None:
        self.algorithm = algorithm
        self.min_freq = min_freq
        self.all_possible_states = all_possible_states
        self.all_possible_transitions = all_possible_transitions
        self.c1 = c1
        self.c2 = c2
        self.max_iterations = max_iterations
        self.num_memories = num_memories
        self.epsilon = epsilon
        self.period = period
        self.delta = delta
        self.linesearch = linesearch
        self.max_linesearch = max_linesearch
        self.calibration_eta = calibration_eta
        self.calibration_rate = calibration_rate
        self.calibration_samples = calibration_samples
        self.calibration_candidates = calibration_candidates
        self.calibration_max_trials = calibration_max_trials
        self.pa_type = pa_type
        self.c = c
        self.error_sensitive = error_sensitive
        self.averaging = averaging
        self.variance = variance
        self.gamma = gamma
        self.verbose = verbose
        self.model_filename = model_filename
        self.keep_tempfiles = keep_tempfiles
        self.trainer_cls = trainer_cls
        self.n_jobs = n_jobs
        self.warm_start = warm_start

    def fit(
        self,
        X: Iterable[Sentence],
        y: Labels,
        X_dev: Iterable[Sentence] | None = None,
        y_dev: Labels | None = None,
        sample_weight: Iterable[float] | None = None,
    ) -> Self:
        """Train on X and y, which may be generators.

        X_dev and y_dev are scored after each pass, for `training_log_`. sample_weight multiplies each sequence's loss.
        """
        if (X_dev is None) != (y_dev is None):
            raise ValueError("X_dev and y_dev must be given together")
        flags = _native.BATCH_ATTRIBUTES | _native.BATCH_LABELLED
        held_out = () if X_dev is None or y_dev is None else _zip_sequences(X_dev, y_dev, None, "_dev")
        trainer = self._create_trainer()
        trained = trainer._train_batches(
            iterate_batches(_zip_sequences(X, y, sample_weight), flags),
            iterate_batches(held_out, flags),
            self.model_filename,
            thread_count=self._count_threads(),
            initial_model=self.model_ if self.warm_start else None,
        )
        self._model = Model(trained.serialize("native"))
        self._training_log = trainer.logparser
        self._tagger = self._dump = None
        return self

    def predict(self, X: Iterable[Sentence]) -> list[list[str]]:
        """Return the best labels of each sequence."""
        return self._require_model().tag_batch(X)

    def predict_single(self, xseq: Sentence) -> list[str]:
        """Return the best labels of one sequence."""
        return self._require_model().tag(xseq)

    def predict_marginals(self, X: Iterable[Sentence]) -> list[list[dict[str, float]]]:
        """Return the probability of each label at each item of each sequence."""
        return [marginals for _, _, marginals, _, _, _ in self._analyze(X, marginals=True)]

    def predict_marginals_single(self, xseq: Sentence) -> list[dict[str, float]]:
        """Return the probability of each label at each item of one sequence."""
        return self.predict_marginals([xseq])[0]

    def predict_nbest(self, X: Iterable[Sentence], n: int) -> list[list[Path]]:
        """Return the n most probable labellings of each sequence, best first."""
        if n < 1:
            raise ValueError(f"n must be >= 1, got {n}")
        return [[Path(*path) for path in paths] for _, _, _, paths, _, _ in self._analyze(X, path_count=n)]

    def predict_nbest_single(self, xseq: Sentence, n: int) -> list[Path]:
        """Return the n most probable labellings of one sequence, best first."""
        return self.predict_nbest([xseq], n)[0]

    def score(self, X: Iterable[Sentence], y: Labels, sample_weight: Iterable[float] | None = None) -> float:
        """Return the fraction of items whose predicted label is right. Each item has its sequence's weight."""
        correct = total = 0.0
        for index, (predicted, labels, weight) in enumerate(_zip_sequences(self.predict(X), y, sample_weight)):
            expected = list(labels)
            if len(expected) != len(predicted):
                raise ValueError(f"sequence {index}: {len(predicted)} items but {len(expected)} labels")
            correct += weight * sum(a == b for a, b in zip(predicted, expected, strict=True))
            total += weight * len(expected)
        if total == 0:
            raise ValueError("X has no items with a weight above 0 to score")
        return float(correct / total)

    @property
    def model_(self) -> Model | None:
        if self._model is None and self.model_filename is not None and os.path.exists(self.model_filename):
            self._model = Model.open(self.model_filename)
        return self._model

    @property
    def training_log_(self) -> TrainLogParser | None:
        return self._training_log

    @property
    def tagger_(self) -> Tagger | None:
        if self._tagger is None and self.model_:
            self._tagger = Tagger()
            self._tagger._open_model(self.model_)
        return self._tagger

    @property
    def classes_(self) -> list[str] | None:
        return list(self.model_.labels) if self.model_ else None

    @property
    def size_(self) -> int | None:
        return int(dump.header["size"]) if (dump := self._load_dump()) else None

    @property
    def num_attributes_(self) -> int | None:
        return len(dump.attributes) if (dump := self._load_dump()) else None

    @property
    def attributes_(self) -> list[str] | None:
        return list(dump.attributes) if (dump := self._load_dump()) else None

    @property
    def state_features_(self) -> dict[tuple[str, str], float] | None:
        return dump.state_features if (dump := self._load_dump()) else None

    @property
    def transition_features_(self) -> dict[tuple[str, str], float] | None:
        return dump.transitions if (dump := self._load_dump()) else None

    def __sklearn_is_fitted__(self) -> bool:
        return self.model_ is not None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name not in ("_tagger", "_dump")}

    def _require_model(self) -> Model:
        if self.model_ is None:
            cause = "" if self.model_filename is None else f", and {os.fsdecode(self.model_filename)} does not exist"
            raise NotFittedError(f"this CRF is not fitted{cause}; call fit first")
        return self.model_

    def _analyze(self, X: Iterable[Sentence], **request: Any) -> Iterator["_native.Details"]:
        model = self._require_model()
        for batch in model._iterate_batches(X):
            yield from model._tagger.analyze(batch, **request)

    def _load_dump(self) -> ParsedDump | None:
        if self._dump is None and self.tagger_:
            self._dump = self.tagger_.info()
        return self._dump

    def _create_trainer(self) -> Trainer:
        trainer_class = self.trainer_cls or _CompactTrainer
        if not issubclass(trainer_class, Trainer):
            raise TypeError("trainer_cls must derive from crfkit's pycrfsuite.Trainer; call crfkit.compat.install() first")
        values = {crfsuite_name: getattr(self, name) for name, crfsuite_name in _PARAMETER_NAMES.items()}
        params = {name: value for name, value in values.items() if value is not None}
        return trainer_class(algorithm=self.algorithm, params=params, verbose=self.verbose)

    def _count_threads(self) -> int:
        """Return the library's thread count for n_jobs, in which 0 is all cores."""
        if self.n_jobs == 0:
            raise ValueError("n_jobs must not be 0")
        if self.n_jobs is None or self.n_jobs == -1:
            return 0
        return self.n_jobs if self.n_jobs > 0 else max((os.cpu_count() or 1) + 1 + self.n_jobs, 1)


class _CompactTrainer(Trainer):
    """Prints one line for each pass."""

    def on_iteration(self, log: str, info: dict[str, Any]) -> None:
        held_out = f"  held-out accuracy={info['item_accuracy_float']:.4f}" if "item_accuracy_float" in info else ""
        print(f"Iter {info['num']:<4} time={info['time']:.2f}  loss={info['loss']:.2f}{held_out}")


def _zip_sequences[T](
    X: Iterable[T], y: Labels, weights: Iterable[float] | None, suffix: str = ""
) -> Iterator[tuple[T, Iterable[str], float]]:
    """Yield (items, labels, weight), and raise ValueError if the lengths differ. suffix follows X and y in the message."""
    missing: Any = object()
    names = [f"X{suffix}", f"y{suffix}", "sample_weight"]
    iterables: list[Iterable[Any]] = [X, y] if weights is None else [X, y, weights]
    for index, row in enumerate(itertools.zip_longest(*iterables, fillvalue=missing)):
        if ended := [name for name, element in zip(names, row, strict=False) if element is missing]:
            raise ValueError(f"the lengths of {', '.join(names[: len(row)])} differ: {ended[0]} has only {index} elements")
        yield row[0], row[1], 1.0 if weights is None else row[2]
