"""Reports training in the lines of CRFsuite's log, which programs parse."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from crfkit._types import Pass


class LogWriter:
    """Passes each line, and each mark of the progress bar, to emit. Call its methods in their order here."""

    def __init__(self, emit: Callable[[str], object], algorithm: str, parameters: Mapping[str, Any]) -> None:
        self._emit = emit
        self._algorithm = algorithm
        self._parameters = parameters
        self._step_start = self._training_start = time.perf_counter()

    def write_start(self) -> None:
        self._write_lines("Feature generation", "type: CRF1d", *self._format_parameters(are_features=True))

    def write_features(self, weight_count: int) -> None:
        for step in range(51):  # one mark for each 2%; the features are generated while the data arrives
            self._emit("." if step % 5 else str(step // 5))
        self._write_lines("", f"Number of features: {weight_count}", f"Seconds required: {self._end_step():.3f}", "")
        self._write_lines(f"Optimization by {self._algorithm}", *self._format_parameters(are_features=False), "")
        self._training_start = self._step_start

    def write_pass(self, report: Pass) -> None:
        lines = [f"***** {'Epoch' if self._algorithm == 'l2sgd' else 'Iteration'} #{report.number + 1} *****"]
        lines.append(f"Loss: {report.objective:f}")
        if self._algorithm == "lbfgs":
            lines.append(f"Active features: {report.active_weight_count}")
        lines.append(f"Seconds required for this iteration: {self._end_step():.3f}")
        self._write_lines(*lines, *(_format_scores(report.dev_scores) if report.dev_scores else ()), "")

    def write_optimization_end(self) -> None:
        self._end_step()
        seconds = self._step_start - self._training_start
        self._write_lines(f"Total seconds required for training: {seconds:.3f}", "", "Storing the model")

    def write_end(self) -> None:
        self._write_lines(f"Seconds required: {self._end_step():.3f}", "")

    def _write_lines(self, *lines: str) -> None:
        for line in lines:
            self._emit(line + "\n")

    def _end_step(self) -> float:
        """Return the seconds since the previous call."""
        start, self._step_start = self._step_start, time.perf_counter()
        return self._step_start - start

    def _format_parameters(self, *, are_features: bool) -> list[str]:
        return [
            f"{name}: {value:f}" if isinstance(value, float) else f"{name}: {int(value) if isinstance(value, bool) else value}"
            for name, value in self._parameters.items()
            if name.startswith("feature.") == are_features
        ]


def _format_scores(scores: Mapping[str, Any]) -> list[str]:
    """Format crfkit's report, whose measures are in percent."""
    lines = ["Performance by label (#match, #model, #ref) (precision, recall, F1):"]
    labels, measures = scores["labels"], ("precision", "recall", "f1")
    for label in labels:
        values = ", ".join(f"{label[measure] / 100:.4f}" if label["gold"] else "******" for measure in measures)
        lines.append(f"    {label.get('name', '')}: ({label['correct']}, {label['predicted']}, {label['gold']}) ({values})")
    means = ", ".join(f"{sum(label[measure] for label in labels) / 100 / len(labels):f}" for measure in measures)
    lines.append(f"Macro-average precision, recall, F1: ({means})")
    for title, ratio in (("Item", scores["token_accuracy"]), ("Instance", scores["sentence_accuracy"])):
        lines.append(f"{title} accuracy: {ratio['count']} / {ratio['total']} ({ratio['percent'] / 100:.4f})")
    return lines
