"""CRFsuite's algorithms and parameters, and the library's options that they correspond to."""

import math
from collections.abc import Mapping
from typing import Any

type Value = bool | int | float | str

_UNLIMITED = 2**31 - 1
_FEATURE_DEFAULTS = {"feature.minfreq": 0.0, "feature.possible_states": False, "feature.possible_transitions": False}
_PERCEPTRON_DEFAULTS = {"max_iterations": 100, "epsilon": 0.0}

# The parameters of each algorithm. A default also gives the parameter's type.
DEFAULTS: dict[str, dict[str, Value]] = {
    "lbfgs": {
        **_FEATURE_DEFAULTS,
        "c1": 0.0,
        "c2": 1.0,
        "max_iterations": _UNLIMITED,
        "num_memories": 6,
        "epsilon": 1e-5,
        "period": 10,
        "delta": 1e-5,
        "linesearch": "MoreThuente",
        "max_linesearch": 20,
    },
    "l2sgd": {
        **_FEATURE_DEFAULTS,
        "c2": 1.0,
        "max_iterations": 1000,
        "period": 10,
        "delta": 1e-6,
        "calibration.eta": 0.1,
        "calibration.rate": 2.0,
        "calibration.samples": 1000.0,
        "calibration.candidates": 10,
        "calibration.max_trials": 20,
    },
    "ap": {**_FEATURE_DEFAULTS, **_PERCEPTRON_DEFAULTS},
    "pa": {**_FEATURE_DEFAULTS, "type": 1, "c": 1.0, "error_sensitive": True, "averaging": True, **_PERCEPTRON_DEFAULTS},
    "arow": {**_FEATURE_DEFAULTS, "variance": 1.0, "gamma": 1.0, **_PERCEPTRON_DEFAULTS},
}

ALGORITHM_ALIASES = {"averaged-perceptron": "ap", "passive-aggressive": "pa"}

# A parameter that is missing here has no effect.
DESCRIPTIONS = {
    "feature.minfreq": "Keep a pair only if the magnitudes of its values sum to at least this.",
    "feature.possible_states": "Give a weight to every pair of an attribute and a label, observed or not.",
    "feature.possible_transitions": "Give a weight to every pair of labels, observed or not.",
    "c1": "The coefficient of the L1 penalty.",
    "c2": "The coefficient of the L2 penalty.",
    "max_iterations": "The limit on passes over the data.",
    "epsilon": "Stop when the mean loss of a pass is at most this. It has no effect on lbfgs.",
    "delta": "Scales the tolerance on the relative change of the objective.",
    "type": "The slack of a step: 0 for none, 1 for linear and 2 for quadratic.",
    "c": "The aggressiveness, which bounds a step.",
    "error_sensitive": "Require a margin that grows with the number of wrong labels.",
    "averaging": "Save the mean of the weights over all updates.",
    "variance": "The initial variance of each weight.",
    "gamma": "A larger value shortens the steps.",
}

_SLACK_NAMES = {0: "none", 1: "linear", 2: "quadratic"}
_DEFAULT_ETA = 1e-4
_MAX_COST = 1e30  # the library's limit; it stands for no penalty


def convert_value(name: str, value: Any, default: Value) -> Value:
    """Return value, which may be text, as the type of default."""
    if isinstance(default, str):
        return str(value)
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{name} must be a finite number, got {value!r}")
    return type(default)(number)


def build_options(algorithm: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options of crfkit_create_trainer that minimise the same objective, or apply the same updates."""
    for name in ("c1", "c2", "c", "delta", "max_iterations"):
        if parameters.get(name, 0) < 0:
            raise ValueError(f"{name} must be >= 0, got {parameters[name]}")
    options = {
        "pairs": "all" if parameters["feature.possible_states"] else "observed",
        "transitions": "all" if parameters["feature.possible_transitions"] else "observed",
        "min_pair_freq": max(parameters["feature.minfreq"], 0),
        "max_passes": min(parameters["max_iterations"], _UNLIMITED),
        "partial_labels": False,
    }
    if algorithm in ("lbfgs", "l2sgd"):
        return options | _build_likelihood_options(algorithm, parameters)
    options |= {"algorithm": algorithm, "epsilon": parameters["epsilon"]}
    if algorithm == "arow":
        options |= {"variance": parameters["variance"], "gamma": parameters["gamma"]}
    elif algorithm == "pa":
        if parameters["type"] not in _SLACK_NAMES:
            raise ValueError(f"type must be 0, 1 or 2, got {parameters['type']}")
        options |= {
            "slack": _SLACK_NAMES[parameters["type"]],
            "cost": parameters["c"],
            "unit_margin": not parameters["error_sensitive"],
            "no_average": not parameters["averaging"],
        }
    return options


def _build_likelihood_options(algorithm: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """CRFsuite's penalty is c1·Σ|w| + c2·Σw². That of CRF-L2 is l1·Σ|w| + Σw²/(2·cost), and of CRF-L1 Σ|w|/cost."""
    c1, c2 = parameters.get("c1", 0), parameters["c2"]
    eta = max(_DEFAULT_ETA * parameters["delta"] / DEFAULTS[algorithm]["delta"], 1e-12)
    if c1 > 0 and c2 == 0:
        return {"algorithm": "CRF-L1", "cost": min(1 / c1, _MAX_COST), "eta": eta}
    cost = min(1 / (2 * c2), _MAX_COST) if c2 > 0 else _MAX_COST
    return {"algorithm": "CRF-L2" if algorithm == "lbfgs" else "SGD", "cost": cost, "l1": c1, "eta": eta}
