"""Measures crfkit beside python-crfsuite. Each job and implementation runs in its own process, on Linux.

    python benchmark.py CORPORA/conll2002 [JOB...]

The directory has esp.train, esp.testb, and a features.py with load_dataset(path). It needs sklearn-crfsuite and usaddress.
"""

import importlib
import json
import re
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import crfkit

ADDRESSES = [
    "123 Main St. Suite 100 Chicago, IL",
    "1600 Pennsylvania Ave NW, Washington, DC 20500",
    "PO Box 42, Springfield MA 01101",
    "350 Fifth Avenue 34th floor New York NY 10118",
]


def create_estimator(implementation: str, **parameters: Any) -> Any:
    module = crfkit if implementation == "crfkit" else importlib.import_module("sklearn_crfsuite")
    return module.CRF(**parameters)


def load_dataset(path: Path) -> Any:
    sys.path.insert(0, str(path.parent))
    return importlib.import_module("features").load_dataset(path)


def read_memory_mib(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def measure_seconds(function: Callable[[], object], repeat_count: int) -> float:
    return min(timeit.repeat(function, setup="gc.enable()", number=1, repeat=repeat_count))


def measure_fit(implementation: str, corpus: Path, model_path: str) -> dict[str, float]:
    X, y = load_dataset(corpus / "esp.train")
    crf = create_estimator(implementation, c1=0.1, c2=0.1, max_iterations=100, all_possible_transitions=True)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    initial_mib = read_memory_mib("VmRSS")
    seconds = measure_seconds(lambda: crf.fit(X, y), 1)
    added_mib = read_memory_mib("VmHWM") - initial_mib
    if implementation == "crfkit":
        crf.model_.save(model_path, "crfsuite")
    last = crf.training_log_.last_iteration
    return {"seconds": seconds, "added MiB": added_mib, "loss": last["loss"], "passes": last["num"]}


def measure_predict(implementation: str, corpus: Path, model_path: str) -> dict[str, float]:
    X, _ = load_dataset(corpus / "esp.testb")
    if not Path(model_path).exists():
        measure_fit("crfkit", corpus, model_path)
    crf = create_estimator(implementation, model_filename=model_path)
    return {
        "predict seconds": measure_seconds(lambda: crf.predict(X), 3),
        "predict_marginals seconds": measure_seconds(lambda: crf.predict_marginals(X), 3),
    }


def measure_usaddress(implementation: str, corpus: Path, model_path: str) -> dict[str, float]:
    parse, addresses = importlib.import_module("usaddress").parse, ADDRESSES * 500
    return {"µs an address": 1e6 * measure_seconds(lambda: [parse(a) for a in addresses], 5) / len(addresses)}


# "compat" is sklearn-crfsuite or usaddress after crfkit.compat.install().
JOBS = {
    "fit": (measure_fit, ["crfkit", "compat", "python-crfsuite"]),
    "predict": (measure_predict, ["crfkit", "compat", "python-crfsuite"]),
    "usaddress": (measure_usaddress, ["compat", "python-crfsuite"]),
}


def main() -> None:
    if sys.argv[1] == "--child":
        job, implementation, corpus, model_path = sys.argv[2:]
        if implementation == "compat":
            crfkit.compat.install()
        figures = JOBS[job][0](implementation, Path(corpus), model_path)
        print(f"{job:10}{implementation:17}", json.dumps({k: round(v, 3) for k, v in figures.items()}, ensure_ascii=False))
        return
    with tempfile.TemporaryDirectory() as directory:
        for job in sys.argv[2:] or JOBS:
            for implementation in JOBS[job][1]:
                command = [sys.executable, __file__, "--child", job, implementation, sys.argv[1], f"{directory}/model"]
                subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
