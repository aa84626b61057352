"""The interface of CRF++'s module CRFPP. Its names and its error handling are that module's."""

import getopt
from array import array
from typing import NamedTuple, overload

import crfkit
from crfkit import _native

VERSION = "0.59"


class _Lattice(NamedTuple):
    """The fields of crfkit_lattice."""

    log_partition: float
    node_scores: array[float]
    forward: array[float]
    backward: array[float]
    best_scores: array[float]
    transitions: array[float]
    matrix_indexes: array[int]


class Model:
    """A model, opened with crf_test's arguments, such as "-m model -v 3 -n2". Failure raises RuntimeError."""

    def __init__(self, arguments: str) -> None:
        try:
            pairs, _ = getopt.gnu_getopt(
                arguments.split(), "m:n:v:c:o:", ["model=", "nbest=", "verbose=", "cost-factor=", "output="]
            )
            options = {name.lstrip("-")[0]: value for name, value in pairs}
            if "m" not in options:
                raise ValueError("the arguments name no model with -m")
            self._nbest = int(options.get("n", 0))
            self._verbosity = int(options.get("v", 0))
            self._cost_factor = float(options.get("c", 1))
            self._model = crfkit.Model.open(options["m"]).with_options(cost_factor=self._cost_factor)
        except (getopt.GetoptError, OSError, ValueError) as error:
            raise RuntimeError(str(error)) from error
        if self._model.reads_attributes:
            raise RuntimeError(f"{options['m']} reads attribute lists, not columns; use pycrfsuite.Tagger")

    def getTemplate(self) -> str:
        return self._model.template

    def createTagger(self) -> "Tagger":
        tagger = Tagger.__new__(Tagger)
        tagger.set_model(self)
        return tagger

    def what(self) -> str:
        return ""


class Tagger:
    """Tags one sentence at a time: clear, add each row, parse, and read the result.

    Probabilities, further paths and the lattice are computed on first use, whatever -v and -n say.
    """

    def __init__(self, arguments: str) -> None:
        self.set_model(Model(arguments))

    def set_model(self, model: Model) -> bool:
        self._model = model._model
        self._label_indexes = {label: index for index, label in enumerate(self._model.labels)}
        self._nbest = model._nbest
        self._verbosity = model._verbosity
        self._cost_factor = model._cost_factor
        self._error = ""
        return self.clear()

    def clear(self) -> bool:
        self._rows: list[list[str]] = []
        self._labels: list[str] = []
        self._penalties: dict[tuple[int, int], float] = {}
        self._batch: _native.Batch | None = None
        self._reset_results()
        return True

    def _reset_results(self) -> None:
        self._emissions: bytes | None = None
        self._posterior: tuple[float, list[dict[str, float]]] | None = None
        self._lattice: _Lattice | None = None
        self._paths: list[tuple[list[str], float]] = []
        self._requested_path_count = 0
        self._rank = -1  # of the result among the paths; -1 before next

    def add(self, line: str) -> bool:
        row = [cell for cell in line.replace("\t", " ").split(" ") if cell]
        if len(row) < self._model.column_count:
            self._error = f"expected at least {self._model.column_count} columns, found {len(row)}"
            return False
        self._rows.append(row)
        self._labels.append(self._model.labels[0])
        return True

    @overload
    def parse(self) -> bool: ...
    @overload
    def parse(self, text: str) -> str | None: ...
    def parse(self, text: str | None = None) -> bool | str | None:
        """Tag the added rows. Given text, tag its first sentence instead, and return crf_test's output."""
        if text is not None:
            return self.toString() if self._read_sentence(text) and self.parse() else None
        self._reset_results()
        try:
            self._batch = _native.Batch((self._rows,), 0)
            if self._penalties:
                scores = array("f", [0]) * (self.size() * self.ysize())
                for (token, label), penalty in self._penalties.items():
                    scores[token * self.ysize() + label] = penalty / self._cost_factor  # CRF++ does not scale penalties
                self._emissions = scores.tobytes()
            self._labels = self._model._tagger.analyze(self._batch, emissions=self._emissions)[0][0]
        except ValueError as error:
            self._error = str(error)
            self._batch = None
            return False
        return True

    def next(self) -> bool:
        """Make the next most probable path the result. The first call gives the best one."""
        if self._batch is None or not self._rows:
            return False
        rank = self._rank + 1
        if rank >= self._requested_path_count:
            self._requested_path_count = max(2 * rank, self._nbest, 2)
            self._paths = self._analyze(path_count=self._requested_path_count)[3]
        if rank >= len(self._paths):
            return False
        self._rank = rank
        self._labels = list(self._paths[rank][0])
        return True

    def toString(self) -> str:
        if self._nbest < 1:
            return (f"# {self.prob():f}\n" if self._verbosity >= 1 else "") + self._format_rows()
        blocks: list[str] = []
        while len(blocks) < self._nbest and self.next():
            blocks.append(f"# {len(blocks)} {self.prob():f}\n{self._format_rows()}")
        return "".join(blocks)

    def what(self) -> str:
        return self._error

    # Sizes and labels. i is a token, and j and k are labels.

    def size(self) -> int:
        return len(self._rows)

    def empty(self) -> bool:
        return not self._rows

    def xsize(self) -> int:
        return self._model.column_count

    def ysize(self) -> int:
        return len(self._model.labels)

    def dsize(self) -> int:
        return self._model.weight_count

    def x(self, i: int, column: int) -> str:
        return self._rows[i][column]

    def y(self, i: int) -> int:
        return self._label_indexes[self._labels[i]]

    result = y

    def y2(self, i: int) -> str:
        return self._labels[i]

    def yname(self, j: int) -> str:
        return self._model.labels[j]

    def answer(self, i: int) -> int:
        """Return 0, as CRF++ does except in training."""
        return 0

    # Probabilities and scores.

    def prob(self, i: int | None = None, j: int | None = None) -> float:
        """Return the probability of the result, of its label at token i, or of label j there."""
        if i is None and self._rank >= 0:
            return self._paths[self._rank][1]
        if self._posterior is None:
            self._posterior = self._analyze(probabilities=True, marginals=True)[1:3]
        probability, marginals = self._posterior
        return probability if i is None else marginals[i][self._labels[i] if j is None else self.yname(j)]

    def Z(self) -> float:
        return self._load_lattice().log_partition

    def alpha(self, i: int, j: int) -> float:
        return self._load_lattice().forward[self._index_node(i, j)]

    def beta(self, i: int, j: int) -> float:
        return self._load_lattice().backward[self._index_node(i, j)]

    def best_cost(self, i: int, j: int) -> float:
        return self._load_lattice().best_scores[self._index_node(i, j)]

    def emission_cost(self, i: int, j: int) -> float:
        return self._load_lattice().node_scores[self._index_node(i, j)]

    def prev_transition_cost(self, i: int, j: int, k: int) -> float:
        """Return the score of label k at token i - 1 and label j at token i."""
        lattice = self._load_lattice()
        return lattice.transitions[self._index_node(self._index_node(lattice.matrix_indexes[i], k), j)]

    def next_transition_cost(self, i: int, j: int, k: int) -> float:
        """Return the score of label j at token i and label k at token i + 1."""
        return self.prev_transition_cost(i + 1, k, j)

    # Settings.

    def penalty(self, i: int, j: int) -> float:
        return self._penalties.get((i, j), 0.0)

    def set_penalty(self, i: int, j: int, penalty: float) -> None:
        """Add penalty to the score of label j at token i, in each parse until clear."""
        if not (0 <= i < self.size() and 0 <= j < self.ysize()):
            raise IndexError(f"no node ({i}, {j}) among {self.size()} tokens and {self.ysize()} labels")
        self._penalties[i, j] = penalty

    def vlevel(self) -> int:
        return self._verbosity

    def set_vlevel(self, vlevel: int) -> None:
        self._verbosity = vlevel

    def nbest(self) -> int:
        return self._nbest

    def set_nbest(self, nbest: int) -> None:
        self._nbest = nbest

    def cost_factor(self) -> float:
        return self._cost_factor

    def set_cost_factor(self, cost_factor: float) -> None:
        """Set the factor of every score. A value that is not positive is ignored, as in CRF++."""
        if cost_factor > 0:
            self._model = self._model.with_options(cost_factor=cost_factor)
            self._cost_factor = cost_factor

    def _read_sentence(self, text: str) -> bool:
        self.clear()
        for line in text.replace("\r\n", "\n").split("\n"):
            if line[:1] in ("", " ", "\t"):
                break
            if not self.add(line):
                return False
        return True

    def _require_batch(self) -> _native.Batch:
        if self._batch is None:
            raise RuntimeError("there is no result; call parse first")
        return self._batch

    def _analyze(self, *, probabilities: bool = False, marginals: bool = False, path_count: int = 0) -> "_native.Details":
        batch = self._require_batch()
        return self._model._tagger.analyze(
            batch, probabilities=probabilities, marginals=marginals, path_count=path_count, emissions=self._emissions
        )[0]

    def _load_lattice(self) -> _Lattice:
        if self._lattice is None:
            log_partition, *tables, indexes = self._model._tagger.compute_lattice(self._require_batch(), self._emissions)
            nodes, forward, backward, best, transitions = (array("d", table) for table in tables)
            self._lattice = _Lattice(log_partition, nodes, forward, backward, best, transitions, array("I", indexes))
        return self._lattice

    def _index_node(self, row: int, label: int) -> int:
        if not 0 <= label < self.ysize():
            raise IndexError(f"label {label} is not in [0, {self.ysize()})")
        return row * self.ysize() + label

    def _format_rows(self) -> str:
        lines = []
        for i, row in enumerate(self._rows):
            fields = [*row, f"{self.y2(i)}/{self.prob(i):f}" if self._verbosity >= 1 else self.y2(i)]
            if self._verbosity >= 2:
                fields += (f"{label}/{self.prob(i, j):f}" for j, label in enumerate(self._model.labels))
            lines.append("\t".join(fields) + "\n")
        return "".join(lines) + "\n"
