import itertools
import re
import shutil
import subprocess
import sys

import pytest
from conftest import generate_dataset

from crfkit import CRF
from crfkit.compat.pycrfsuite import ItemSequence, Tagger, Trainer


@pytest.fixture(scope="module")
def model_path(dataset, tmp_path_factory):
    trainer = Trainer(verbose=False)
    for xseq, yseq in zip(*dataset, strict=True):
        trainer.append(ItemSequence(xseq), yseq)
    path = tmp_path_factory.mktemp("model") / "model"
    trainer.train(path)
    return path


def test_trainer_writes_the_model_of_the_estimator(tmp_path):
    X, y = generate_dataset(3000)
    for index, xseq in enumerate(X):
        xseq[0] |= {f"a long name, number {index}": -1, "": 1}
    trainer = Trainer(params={"max_iterations": 5}, verbose=False)
    trainer.append([{"removed": 1}], "Z")
    trainer.clear()
    for xseq, yseq in zip(X, y, strict=True):
        trainer.append(xseq, yseq)
    trainer.train(tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == CRF(max_iterations=5).fit(X, y).model_.to_bytes("crfsuite")


def test_install_registers_the_modules():
    program = """
import pickle, crfkit
crfkit.compat.install()
crfkit.compat.install()
import CRFPP, pycrfsuite._dumpparser
from pycrfsuite._logparser import TrainLogParser
assert pycrfsuite.Tagger.__module__.startswith("crfkit.") and CRFPP.Tagger.__module__.startswith("crfkit.")
assert pickle.loads(b"cpycrfsuite._logparser\\nTrainLogParser\\n.") is TrainLogParser
"""
    subprocess.run([sys.executable, "-W", "error", "-c", program], check=True)


def test_tagger_remembers_a_copy_of_the_sequence(model_path, dataset):
    xseq = [dict(item) for item in dataset[0][0][:3]]
    with Tagger().open_inmemory(model_path.read_bytes()) as tagger:
        best = tagger.tag(xseq)
        xseq.clear()
        probabilities = {path: tagger.probability(path) for path in itertools.product(tagger.labels(), repeat=3)}
        assert list(max(probabilities, key=probabilities.get)) == best == tagger.tag()
        assert tagger.marginal("B", 1) == pytest.approx(sum(p for path, p in probabilities.items() if path[1] == "B"))
        tagger.set([{}])
        assert tagger.marginal("B", 0) == pytest.approx(1 / 3)
    with pytest.raises(ValueError, match="not open"):
        tagger.labels()


def test_tagger_errors(model_path, entity_model):
    tagger = Tagger()
    tagger.open(model_path)
    tagger.set([{}])
    for position in (-1, 1):
        with pytest.raises(ValueError, match="pos must be"):
            tagger.marginal("A", position)
    with pytest.raises(RuntimeError, match="no label"):
        tagger.marginal("Z", 0)
    with pytest.raises(ValueError, match="2 labels for 1 tokens"):
        tagger.probability("AB")
    with pytest.raises(ValueError, match="templates"):
        tagger.open_inmemory(entity_model.to_bytes())


@pytest.mark.skipif(not shutil.which("crfsuite"), reason="crfsuite is not on PATH")
def test_dump_equals_that_of_crfsuite(model_path, capsys):
    with Tagger().open(model_path) as tagger:
        tagger.dump()
    assert (
        capsys.readouterr().out
        == subprocess.run(["crfsuite", "dump", model_path], capture_output=True, text=True, check=True).stdout
    )


def test_log_events_and_holdout_group(dataset, capsys):
    trainer = Trainer("pa", {"max_iterations": "2"})
    for index, (xseq, yseq) in enumerate(zip(*dataset, strict=True)):
        trainer.append(xseq, yseq, group=index % 2)
    trainer.train("", holdout=1)
    log = trainer.logparser
    events = [name for name, _ in itertools.groupby(event[0] for event in log.events)]
    assert events == ["start", "featgen_progress", "featgen_end", "prepared", "iteration", "optimization_end", "end"]
    assert (log.featgen_percent, len(log.iterations)) == (100, 2)
    assert sum(score.ref for score in log.last_iteration["scores"].values()) == sum(map(len, dataset[1][1::2]))
    assert capsys.readouterr().out == "".join(log.log)


def test_train_reports_what_it_cannot_write(dataset, tmp_path):
    trainer = Trainer(verbose=False)
    with pytest.warns(RuntimeWarning, match="no model is written"):
        trainer.train(tmp_path / "model")
    trainer.append(dataset[0][0], dataset[1][0])
    with pytest.raises(FileNotFoundError):
        trainer.train(tmp_path / "missing/model")


def parse_item(line):
    """Return the attributes in a line of CRFsuite's data format."""
    item = {}
    for field in line.split("\t")[1:]:
        escaped, value = re.fullmatch(r"((?:\\.|[^:])*):?(.*)", field).groups()
        name = re.sub(r"\\([:\\])", r"\1", escaped)
        item[name] = item.get(name, 0) + float(value or 1)
    return item


@pytest.mark.parametrize("name", ["usaddress", "gruut", "han-solo"])
def test_published_model_gives_recorded_marginals(corpora, name):
    directory = corpora / f"models/crfsuite-{name}"
    inputs, outputs = (
        (directory / file).read_text(encoding="utf-8").strip("\n").split("\n\n") for file in ("input", "marginals")
    )
    with Tagger().open(directory / "model") as tagger:
        for block, output in zip(inputs, outputs, strict=True):
            _, heading, *lines = output.split("\n")
            labels = tagger.tag([parse_item(line) for line in block.split("\n")])
            assert tagger.probability(labels) == pytest.approx(float(heading.split("\t")[1]), abs=2e-5)
            for index, (label, probability) in enumerate(line.rsplit(":", 1) for line in lines):
                assert tagger.marginal(label, index) == pytest.approx(float(probability), abs=2e-5)
