"""The conversion of items to attributes."""

import collections
import types
from fractions import Fraction

import numpy as np
import pytest

import crfkit
from crfkit.compat.pycrfsuite import ItemSequence

VECTOR = {"v:0": 1.0, "v:1": -2.0}


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        ({"w": "añ", b"k": b"v", "e": ""}, {"w:añ": 1, "k:v": 1, "e:": 1}),
        ({"t": True, "f": False, "i": -3, "x": 0.1, "q": Fraction(1, 4)}, {"t": 1, "f": 0, "i": -3, "x": 0.1, "q": 0.25}),
        ({"a": {"b": {"c": "d"}, "l": ["x"]}, "s": {"y"}, "n": {}}, {"a:b:c:d": 1, "a:l:x": 1, "s:y": 1}),
        (
            {np.str_("k"): np.str_("v"), "b": np.bool_(True), "f": np.float32(2), "z": np.array(3)},
            {"k:v": 1, "b": 1, "f": 2, "z": 3},
        ),
        ({"m": types.MappingProxyType({"k": 2})}, {"m:k": 2}),
        (collections.OrderedDict(k=2), {"k": 2}),
        (("a", b"b"), {"a": 1, "b": 1}),
        (np.array(["a", "b"]), {"a": 1, "b": 1}),
        (np.array([0.5] * 11), {str(i): 0.5 for i in range(11)}),
        ({"v": np.array([-2.0, 7, 1])[::-2]}, VECTOR),
        *(({"v": np.array([1, -2], dtype)}, VECTOR) for dtype in ("f2", "f4", "f8", ">f4", "i8")),
        ("ab", {"a": 1, "b": 1}),  # as pycrfsuite
    ],
)
def test_item_is_flattened(item, expected):
    assert ItemSequence([item]).items() == [expected]


def build_cycle():
    item = {}
    item["self"] = item
    return item


@pytest.mark.parametrize(
    ("item", "error", "message"),
    [
        ({"k": None}, TypeError, "got NoneType"),
        ({"k": ("a",)}, TypeError, "got tuple"),
        ({"k": [0.5]}, TypeError, "NumPy array"),
        ({"k": 1j}, TypeError, "complex"),
        ({1: "a"}, TypeError, "a key must be str or bytes, got int"),
        (5, TypeError, "an item must be a dict or a list of names, got int"),
        ("word", TypeError, "an item must be a dict or a list of names, got str"),
        ({"k": float("nan")}, ValueError, "finite"),
        ({"k": 1e39}, ValueError, "finite"),
        ({"k": 10**400}, ValueError, "too large"),
        ({"k": np.array([np.inf])}, ValueError, "finite"),
        ({"k": np.zeros((2, 2))}, ValueError, "1 dimension"),
        (build_cycle(), ValueError, "nested"),
    ],
)
def test_invalid_item_is_located(fitted_crf, item, error, message):
    X, y = [[{"k": 1}], [{}, {}, item]], [["A"], ["A", "B", "A"]]
    with pytest.raises(error, match=f"^sequence 1, item 2: .*{message}"):
        fitted_crf.predict(X)
    with pytest.raises(error, match=f"^sequence 1, item 2: .*{message}"):
        crfkit.CRF().fit(X, y)


def test_mapping_item_keeps_its_values(fitted_crf, dataset):
    items = dataset[0][0]
    assert fitted_crf.predict_marginals_single(map(types.MappingProxyType, items)) == fitted_crf.predict_marginals_single(items)


def test_value_may_clear_its_item_during_conversion():
    class ClearingNumber:
        def __float__(self):
            item.clear()
            return 2.0

    item = {"KEY".lower(): ClearingNumber(), "other": 1}
    assert ItemSequence([item]).items() == [{"key": 2}]


def test_name_ends_at_nul():
    assert crfkit.CRF().fit([[["a\0x"], ["b"]]], [["A", "B"]]).attributes_ == ["a", "b"]
