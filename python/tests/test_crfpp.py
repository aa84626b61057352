import math

import pytest
from conftest import TESTDATA

from crfkit.compat import crfpp

ROWS = ["Ann 0.9", "Lee\t0.8", "met  -0.7"]


@pytest.fixture
def tagger(monkeypatch):
    monkeypatch.chdir(TESTDATA / "models")
    tagger = crfpp.Model("-m from-crfpp.model -v 3 -n2 --cost-factor=0.5").createTagger()
    assert all(map(tagger.add, ROWS))
    assert tagger.parse()
    return tagger


def test_common_recipe(tagger):
    assert (tagger.size(), tagger.x(1, 1), tagger.vlevel(), tagger.nbest()) == (3, "0.8", 3, 2)
    assert [tagger.y2(i) for i in range(3)] == [tagger.yname(tagger.y(i)) for i in range(3)] == ["B-PER", "I-PER", "O"]
    assert tagger.clear()
    assert tagger.empty()
    assert tagger.parse()


def test_every_path_agrees_with_the_lattice(tagger):
    best_probability, probabilities = tagger.prob(), {}
    while tagger.next():
        path = tuple(map(tagger.y, range(3)))
        score = sum(tagger.emission_cost(i, j) for i, j in enumerate(path))
        score += tagger.next_transition_cost(0, path[0], path[1]) + tagger.prev_transition_cost(2, path[2], path[1])
        probabilities[path] = tagger.prob()
        assert tagger.prob() == pytest.approx(math.exp(score - tagger.Z()), rel=1e-4)
    assert len(probabilities) == tagger.ysize() ** 3
    assert next(iter(probabilities.values())) == best_probability
    assert tagger.prob(1, 2) == pytest.approx(
        math.exp(tagger.alpha(1, 2) + tagger.beta(1, 2) - tagger.emission_cost(1, 2) - tagger.Z())
    )
    assert max(tagger.best_cost(2, j) for j in range(tagger.ysize())) == pytest.approx(
        tagger.Z() + math.log(best_probability), abs=1e-5
    )


def test_penalty_is_added_after_the_cost_factor(tagger):
    previous_score = tagger.emission_cost(2, 0)
    tagger.set_penalty(2, 0, 40)
    assert tagger.parse()
    assert (tagger.y(2), tagger.emission_cost(2, 0)) == (0, pytest.approx(previous_score + 40))


def test_errors(tagger):
    assert not tagger.add("")
    assert "columns" in tagger.what()
    for arguments in ("", "-m missing", "-m from-crfpp.model -x", "-m from-crfpp.model -n two"):
        with pytest.raises(RuntimeError):
            crfpp.Tagger(arguments)


@pytest.mark.parametrize(("recording", "flags"), [("plain", ""), ("v2", "-v2"), ("n5", "-v1 -n5")])
def test_parse_text_gives_recorded_output(corpora, recording, flags, monkeypatch):
    def split_fields(text):
        return [float(field) if field[:2] in ("0.", "1.") else field for field in text.replace("/", " ").split()]

    monkeypatch.chdir(corpora / "models/seg")
    tagger = crfpp.Tagger(f"-m model {flags}")
    with open("input", encoding="utf-8") as sentences, open(recording, encoding="utf-8") as expected:
        output = "".join(tagger.parse(block) for block in sentences.read().strip().split("\n\n"))
        assert split_fields(output) == pytest.approx(split_fields(expected.read()), abs=2e-5)
