"""Parses CRFsuite's training log. The module, its classes and their attributes have the names that pickles refer to."""

import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

_HEADING = re.compile(r"\*{5} (?:Iteration|Epoch) #(\d+) \*{5}")
_LABEL_SCORE = re.compile(r" {4}(.+): \((\d+), (\d+), (\d+)\) \((.+), (.+), (.+)\)")

# The lines "title: number" of an iteration: the key of each, and its type.
_NUMBER_FIELDS: dict[str, tuple[str, Callable[[str], float]]] = {
    "Loss": ("loss", float),
    "Feature norm": ("feature_norm", float),
    "Error norm": ("error_norm", float),
    "Active features": ("active_features", int),
    "Line search trials": ("linesearch_trials", int),
    "Line search step": ("linesearch_step", float),
    "Seconds required for this iteration": ("time", float),
}


class LabelScore(NamedTuple):
    """The held-out counts and measures of one label. The measures are None if the gold data lacks the label."""

    match: int
    model: int
    ref: int
    precision: float | None
    recall: float | None
    f1: float | None


class TrainLogParser:
    """Collects the log of one training, and divides it into events."""

    def __init__(self) -> None:
        self.state: str | None = None
        self.log: list[str] = []
        self.events: list[tuple[str, int, int]] = []  # a name, and a range of log
        self.iterations: list[dict[str, Any]] = []
        self.last_iteration: dict[str, Any] | None = None
        self.featgen_percent = -2  # each mark of the progress bar adds 2, and the first stands for 0
        self.featgen_num_features: int | None = None
        self.featgen_seconds: float | None = None
        self.training_seconds: float | None = None
        self.storing_seconds: float | None = None

    @property
    def last_log(self) -> str:
        """The text of the last event."""
        _, start, end = self.events[-1]
        return "".join(self.log[start:end])

    def feed(self, line: str) -> str | None:
        """Take a line or a progress mark, and return the name of the event that it completes, if any."""
        self.log.append(line)
        event = self._advance_state(line)
        if event:
            is_next_heading = event in ("prepared", "optimization_end")  # line belongs to the following event
            self.events.append((event, self.events[-1][2] if self.events else 0, len(self.log) - is_next_heading))
        return event

    def _advance_state(self, line: str) -> str | None:
        title, _, value = line.rstrip("\n").partition(": ")
        previous_state = self.state
        if heading := _HEADING.match(line):
            self.last_iteration = {"num": int(heading[1]), "scores": {}}
            self.iterations.append(self.last_iteration)
            self.state = "ITERATION"
            return "prepared" if previous_state == "AFTER_FEATGEN" else None
        match self.state, title:
            case None | "STARTING", _:
                self.state = "FEATGEN" if title == "Feature generation" else "STARTING"
                return None if previous_state else "start"
            case "FEATGEN", _ if line == "." or line.isdigit():
                self.featgen_percent += 2
                return "featgen_progress"
            case "FEATGEN", "Number of features":
                self.featgen_num_features = int(value)
            case "FEATGEN", "Seconds required":
                self.featgen_seconds = float(value)
                self.state = "AFTER_FEATGEN"
                return "featgen_end"
            case "AFTER_FEATGEN", _ if "terminated with error" in line:
                self.state = "AFTER_ITERATION"
                return "prepare_error"
            case "ITERATION", "":
                self.state = "AFTER_ITERATION"
                return "iteration"
            case "ITERATION", _:
                _parse_iteration_line(self.iterations[-1], line, title, value)
            case "AFTER_ITERATION", "Total seconds required for training":
                self.training_seconds = float(value)
            case "AFTER_ITERATION", "Storing the model":
                self.state = "STORING"
                return "optimization_end"
            case "STORING", "Seconds required":
                self.storing_seconds = float(value)
            case "STORING", "":
                return "end"
        return None


def _parse_iteration_line(iteration: dict[str, Any], line: str, title: str, value: str) -> None:
    if score := _LABEL_SCORE.match(line):
        label, match, model, ref, *measures = score.groups()
        precision, recall, f1 = (None if "*" in measure else float(measure) for measure in measures)
        iteration["scores"][label] = LabelScore(int(match), int(model), int(ref), precision, recall, f1)
    elif title in _NUMBER_FIELDS:
        key, parse_number = _NUMBER_FIELDS[title]
        iteration[key] = parse_number(value)
    elif title == "Macro-average precision, recall, F1":
        iteration.update(zip(("avg_precision", "avg_recall", "avg_f1"), map(float, value.strip("()").split(",")), strict=True))
    elif title in ("Item accuracy", "Instance accuracy"):
        key = title.lower().replace(" ", "_")
        correct_count, _, total_count, _ = value.split()
        iteration[key] = Fraction(int(correct_count), int(total_count))
        iteration[f"{key}_float"] = float(iteration[key])
