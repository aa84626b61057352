import itertools
import math
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import TESTDATA, read_sentences

import crfkit

COMMANDS = Path(sys.executable).parent  # the wheel installs them


def run_command(name, *arguments, text=""):
    return subprocess.run([COMMANDS / name, *arguments], input=text, capture_output=True, encoding="utf-8", check=True).stdout


@pytest.mark.parametrize("path", sorted((TESTDATA / "models").glob("*.model")), ids=lambda path: path.stem)
def test_stored_model_tags_as_crftest(path, entity_sentences):
    model = crfkit.Model.open(path)
    if model.reads_attributes:
        pytest.skip("the model does not read columns")
    output = run_command("crftest", "-m", path, TESTDATA / "models/train.txt")
    expected = [line.split()[-1] for line in output.splitlines() if line]
    assert list(itertools.chain(*model.tag_batch(entity_sentences))) == expected
    assert list(itertools.chain(*map(model.tag, entity_sentences))) == expected


@pytest.mark.parametrize(
    ("template", "flags", "options"),
    [
        (TESTDATA / "models/window.template", ["-c", "4", "--l1", "0.1"], {"cost": np.float64(4), "l1": 0.1}),
        (TESTDATA / "models/window.template", ["-a", "AP", "-f", "2"], {"algorithm": "AP", "min_freq": np.int64(2)}),
        ("builtin:ner", [], {}),
        ("builtin:ner", ["-c", "4"], {"cost": 4}),
    ],
)
def test_train_gives_the_weights_of_crflearn(template, flags, options, entity_sentences, tmp_path):
    run_command("crflearn", *flags, template, TESTDATA / "models/train.txt", tmp_path / "model")
    expected = crfkit.Model.open(tmp_path / "model").analyze_batch(entity_sentences)
    assert crfkit.train(template, iter(entity_sentences), **options).analyze_batch(entity_sentences) == expected


def test_probabilities_agree_with_all_paths(entity_model):
    result = entity_model.analyze(["Ann", "Lee", "met"], nbest=10_000)
    assert len(result.paths) == len(entity_model.labels) ** 3
    assert result.paths[0] == (result.labels, result.probability)
    assert sum(path.probability for path in result.paths) == pytest.approx(1, abs=1e-5)
    for index, marginals in enumerate(result.marginals):
        for label, probability in marginals.items():
            assert probability == pytest.approx(sum(p for labels, p in result.paths if labels[index] == label), abs=1e-5)
    [span] = result.spans
    marking_paths = [p for labels, p in result.paths if labels[:2] == ["B-PER", "I-PER"] and labels[2] != "I-PER"]
    assert span[:3] == (0, 2, "PER")
    assert sum(marking_paths) - 1e-5 <= span.probability <= 1


def test_batch_keeps_empty_sentences_and_order(entity_model):
    sentences = [["Ann", "Lee"], [], ["met"]] * 5000
    assert entity_model.tag_batch(sentences) == [["B-PER", "I-PER"], [], ["O"]] * 5000
    assert entity_model.analyze_batch(sentences[:3], nbest=2) == [entity_model.analyze(s, nbest=2) for s in sentences[:3]]
    assert entity_model.tag_batch([]) == []


def test_text_offsets_index_the_str(entity_model):
    text = "😀 é\nAnn  Lee met"
    assert [(span.start, span.end, span.type, span.text) for span in entity_model.find_spans(text)][-1] == (
        4,
        12,
        "PER",
        "Ann  Lee",
    )
    assert [token.text for token in entity_model.tag_text(text)] == text.split()
    assert entity_model.find_spans("") == entity_model.tag_text(" ") == []


def test_segment_equals_crftest_and_keeps_words(tmp_path):
    model = crfkit.train(TESTDATA / "msr/template", read_sentences(TESTDATA / "msr/train.txt")[:200])
    model.save(tmp_path / "model")
    text = "今天的天气很好。 我们去北京"
    assert (
        model.segment(text)
        == run_command("crftest", "-m", tmp_path / "model", "--from", "text", "--to", "words", text=text).split()
    )
    assert "的天气很" in model.with_options(words=["的天气很"]).segment(text)
    assert "的天气很" not in model.segment(text)


def test_options_and_emissions_change_the_path(entity_model):
    forced = pickle.loads(pickle.dumps(entity_model.with_options(force=True)))
    assert forced.tag([["Ann", "O"], ["met", "_"]]) == ["O", "O"]
    assert entity_model.with_options(bias={"O": 50}).tag(["Ann", "Lee"]) == ["O", "O"]
    emissions = np.zeros((1, len(entity_model.labels)))
    emissions[0, entity_model.labels.index("O")] = -math.inf
    assert entity_model.analyze(["met"], emissions=emissions).marginals[0]["O"] == 0
    with pytest.raises(ValueError, match="emissions"):
        entity_model.analyze(["met", "met"], emissions=emissions)


@pytest.mark.parametrize("model_format", ["native", "crfpp", "text"])
def test_saved_model_tags_alike(entity_model, entity_sentences, model_format, tmp_path):
    entity_model.save(tmp_path / "模型", model_format)
    assert (tmp_path / "模型").read_bytes() == entity_model.to_bytes(model_format)
    assert crfkit.Model.open(tmp_path / "模型").tag_batch(entity_sentences) == entity_model.tag_batch(entity_sentences)


def test_file_errors(entity_model, tmp_path):
    with pytest.raises(FileNotFoundError):
        crfkit.Model.open(tmp_path / "missing")
    with pytest.raises(FileNotFoundError):
        entity_model.save(tmp_path / "missing/model")
    with pytest.raises(ValueError, match=r"test_model\.py: not a model"):
        crfkit.Model.open(__file__)
    with pytest.raises(ValueError, match="corrupt"):
        crfkit.Model(entity_model.to_bytes()[:-9])


@pytest.mark.parametrize(
    ("sentence", "error", "message"),
    [
        ([["a"], []], ValueError, "sequence 20000, item 1: expected at least 1 cells"),
        ([["a"], [3]], TypeError, "sequence 20000, item 1: a cell must be str or bytes, got int"),
        ([{"a": 1}], TypeError, "sequence 20000, item 0: the model has templates"),
        (["\ud800"], ValueError, "sequence 20000, item 0: .*surrogates"),
        ("Ann", TypeError, "sequence 20000: a sequence must be a list of items, got str"),
    ],
)
def test_invalid_row_is_located(entity_model, sentence, error, message):
    with pytest.raises(error, match=message):
        entity_model.tag_batch([["Ann"]] * 20_000 + [sentence])


def test_invalid_training_input():
    sentences = [[["a", "X"], ["b", "Y"]]] * 20_000
    with pytest.raises(ValueError, match="sequence 20000, item 1: expected 2 columns"):
        crfkit.train("U:%x[0,0]", [*sentences, [["a", "X"], ["b", "c", "Y"]], *sentences])
    with pytest.raises(ValueError, match="cost"):
        crfkit.train("U:%x[0,0]", sentences, cost=-1)
    with pytest.raises(ValueError, match="held-out"):
        crfkit.train("U:%x[0,0]", sentences, patience=2)
    with pytest.raises(TypeError, match="list of words"):
        crfkit.train("U:%x[0,0]", sentences, lexicons={"places": "places.txt"})


def test_progress_reports_held_out_scores_and_can_stop(entity_sentences):
    passes = []
    crfkit.train("U:%x[0,0]\nB", entity_sentences, dev=entity_sentences[:2], max_passes=3, progress=passes.append)
    assert [report.number for report in passes] == [0, 1, 2]
    assert passes[-1].dev_scores["token_accuracy"]["total"] == sum(map(len, entity_sentences[:2]))
    with pytest.raises(ZeroDivisionError):
        crfkit.train("U:%x[0,0]\nB", entity_sentences, progress=lambda report: 1 / (report.number - 1))


def test_package_has_notices_and_type_marker():
    package = Path(crfkit.__file__).parent
    assert "The Go Authors" in (package / "THIRD_PARTY_NOTICES.txt").read_text(encoding="utf-8")
    assert (package / "py.typed").exists()
