import itertools
import math
import pickle
import tempfile

import numpy as np
import pytest
from conftest import generate_dataset
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.utils.validation import check_is_fitted

from crfkit import CRF
from crfkit.compat.pycrfsuite import ItemSequence


def compute_objective(crf, X, y, c1, c2):
    """Return CRFsuite's objective from the fitted weights, by enumerating all paths."""
    states, transitions = crf.state_features_, crf.transition_features_
    total = sum(c1 * abs(w) + c2 * w * w for w in (*states.values(), *transitions.values()))
    for xseq, yseq in zip(X, y, strict=True):
        items = ItemSequence(xseq).items()
        scores = {
            path: sum(
                value * states.get((name, label), 0)
                for item, label in zip(items, path, strict=True)
                for name, value in item.items()
            )
            + sum(transitions.get(pair, 0) for pair in itertools.pairwise(path))
            for path in itertools.product(crf.classes_, repeat=len(items))
        }
        total += math.log(sum(map(math.exp, scores.values()))) - scores[tuple(yseq)]
    return total


@pytest.mark.parametrize(("c1", "c2"), [(0, 1), (0.3, 0.2), (0.5, 0)])
def test_logged_loss_is_crfsuite_objective(dataset, c1, c2):
    X, y = ([sequence[:3] for sequence in part] for part in dataset)
    crf = CRF(c1=c1, c2=c2).fit(X, y)
    assert crf.training_log_.last_iteration["loss"] == pytest.approx(compute_objective(crf, X, y, c1, c2), rel=1e-4)


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"c2": 0},
        {"algorithm": "l2sgd"},
        {"algorithm": "ap"},
        {"algorithm": "arow", "gamma": 2, "max_iterations": 10},
        *({"algorithm": "pa", "pa_type": pa_type, "c": 0.1} for pa_type in (0, 1, 2)),
    ],
    ids=str,
)
def test_algorithm_learns(dataset, parameters):
    assert CRF(**parameters).fit(*dataset).score(*generate_dataset(100, seed=1)) > 0.75


def test_pair_parameters_select_the_weights():
    def count_weights(**parameters):
        return (
            CRF(**parameters).fit([[["a"], ["b"]]] * 2 + [[["c"]]], [["A", "B"]] * 2 + [["A"]]).training_log_.featgen_num_features
        )

    assert count_weights() == 3 + 1
    assert count_weights(all_possible_transitions=True) == 3 + 4
    assert count_weights(all_possible_states=True) == 6 + 1
    assert count_weights(min_freq=2) == 2 + 1


def test_unfitted_estimator(dataset):
    crf = CRF()
    names = "classes_ attributes_ num_attributes_ size_ tagger_ state_features_ transition_features_ training_log_ model_"
    assert {getattr(crf, name) for name in names.split()} == {None}
    with pytest.raises(NotFittedError):
        check_is_fitted(crf)
    with pytest.raises(NotFittedError):
        crf.predict(dataset[0])


def test_pickle_needs_no_file(dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    crf = CRF().fit(*dataset)
    features = crf.state_features_
    restored = pickle.loads(pickle.dumps(crf))
    assert restored.predict_marginals(dataset[0]) == crf.predict_marginals(dataset[0])
    assert restored.state_features_ == features
    assert restored.training_log_.iterations == crf.training_log_.iterations
    assert clone(crf).classes_ is None
    assert not list(tmp_path.iterdir())


def test_model_filename_is_crfsuite_file(dataset, tmp_path):
    crf = CRF(model_filename=tmp_path / "model").fit(*dataset)
    data = (tmp_path / "model").read_bytes()
    assert (data[:4], len(data)) == (b"lCRF", crf.size_)
    assert CRF(model_filename=tmp_path / "model").predict(dataset[0]) == crf.predict(dataset[0])


def test_grid_search_in_worker_processes(dataset):
    search = GridSearchCV(CRF(), {"c1": np.array([1000, 0.1])}, cv=2, n_jobs=2, error_score="raise").fit(*dataset)
    assert search.best_params_ == {"c1": 0.1}
    assert search.predict(dataset[0]) == CRF(c1=0.1).fit(*dataset).predict(dataset[0])


def test_model_is_independent_of_n_jobs_and_generators():
    X, y = generate_dataset(3000)
    assert CRF(n_jobs=1).fit(X, y).model_.to_bytes() == CRF(n_jobs=4).fit(map(iter, X), iter(y)).model_.to_bytes()


def test_sample_weight_equals_repetition(dataset):
    X, y = dataset
    weighted = CRF(delta=1e-8).fit(X, y, sample_weight=np.array([3] * 30 + [1] * 70))
    repeated = CRF(delta=1e-8).fit(X + X[:30] * 2, y + y[:30] * 2)
    assert weighted.state_features_ == pytest.approx(repeated.state_features_, abs=0.02)
    assert weighted.score(X, y, sample_weight=[1] + [0] * 99) == weighted.score(X[:1], y[:1])


def test_warm_start_continues_from_the_weights(dataset):
    crf = CRF(c1=0.1, warm_start=True).fit(*dataset)
    final_loss = crf.training_log_.last_iteration["loss"]
    assert crf.training_log_.iterations[0]["loss"] > 1.05 * final_loss
    assert crf.fit(*dataset).training_log_.iterations[0]["loss"] == pytest.approx(final_loss, rel=1e-3)


def test_vectors_with_negative_components_are_learnt():
    vectors = np.random.default_rng(0).normal(-0.5, size=(200, 4, 3))
    X, y = [[{"v": v} for v in sequence] for sequence in vectors], np.where(vectors[..., 1] > vectors[..., 2], "P", "N")
    crf = CRF().fit(X, y)
    assert crf.attributes_ == ["v:0", "v:1", "v:2"]
    assert crf.score(X, y) > 0.95


def test_nbest_and_marginals_agree(fitted_crf, dataset):
    xseq = dataset[0][0][:2]
    paths = fitted_crf.predict_nbest_single(xseq, 100)
    assert paths[0].labels == fitted_crf.predict_single(xseq)
    assert fitted_crf.predict_marginals_single(xseq)[1]["B"] == pytest.approx(
        sum(p for labels, p in paths if labels[1] == "B"), abs=1e-6
    )


def test_held_out_scores_are_logged(dataset, capsys):
    X_dev, y_dev = generate_dataset(50, seed=2)
    y_dev[0][0] = "unseen"
    crf = CRF(verbose=True).fit(*dataset, X_dev, y_dev)
    last = crf.training_log_.last_iteration
    assert last["item_accuracy_float"] == pytest.approx(crf.score(X_dev, y_dev), abs=0.01)
    assert last["scores"]["A"].ref == sum(labels.count("A") for labels in y_dev)
    assert capsys.readouterr().out.count("held-out accuracy") == last["num"]


@pytest.mark.parametrize("labels", [["A", "A"], ["_", "A|B"], ["B-X", "_"], ["", "a b"], ["好", "a\tb"]], ids=repr)
def test_any_labels_are_accepted(labels):
    assert CRF().fit([[["a"], ["b"]], []], [labels, []]).predict([[["a"], ["b"]], []]) == [labels, []]


def test_data_without_weights_gives_uniform_model():
    crf = CRF(min_freq=5).fit([[["a"], ["b"]]], [["A", "B"]])
    assert crf.predict_marginals_single([["a"]]) == [{"A": 0.5, "B": 0.5}]
    assert crf.state_features_ == {}


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({}, {"y": [["A"]]}, "y has only 1 elements"),
        ({}, {"y": [["A"], ["A", "B"]]}, "sequence 1: 1 items but 2 labels"),
        ({}, {"sample_weight": [1]}, "sample_weight has only 1 elements"),
        ({}, {"sample_weight": [1, -1]}, "sequence 1.*weight"),
        ({}, {"X_dev": []}, "together"),
        ({}, {"X": [], "y": []}, "no sentences"),
        ({"algorithm": "ap", "c1": 1}, {}, "ap has no parameter 'c1'"),
        ({"c2": -1}, {}, "c2 must be >= 0"),
        ({"n_jobs": 0}, {}, "n_jobs"),
    ],
)
def test_invalid_fit_arguments(parameters, arguments, message):
    with pytest.raises(ValueError, match=message):
        CRF(**parameters).fit(**{"X": [[["a"]], [["b"]]], "y": [["A"], ["B"]], **arguments})
