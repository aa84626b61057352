import os
import random
from pathlib import Path

import pytest

import crfkit

TESTDATA = Path(__file__).parents[2] / "testdata"


def read_sentences(path):
    """Return the rows of each sentence of a file of columns."""
    blocks = path.read_text(encoding="utf-8").strip().split("\n\n")
    return [[line.split() for line in block.splitlines()] for block in blocks]


def generate_dataset(sequence_count, seed=0):
    """Return X and y, in which a label follows from the word, with 10% noise."""
    rng = random.Random(seed)
    X, y = [], []
    for _ in range(sequence_count):
        words = [rng.randrange(30) for _ in range(rng.randint(1, 8))]
        X.append([{"bias": 1.0, "word": str(w), "is_even": w % 2 == 0, "size": {"log": w / 30}} for w in words])
        y.append(["ABC"[w % 3] if rng.random() < 0.9 else rng.choice("ABC") for w in words])
    return X, y


@pytest.fixture(scope="session")
def corpora():
    if "CRFKIT_CORPORA" not in os.environ:
        pytest.skip("CRFKIT_CORPORA is not set")
    return Path(os.environ["CRFKIT_CORPORA"])


@pytest.fixture(scope="session")
def dataset():
    return generate_dataset(100)


@pytest.fixture(scope="session")
def fitted_crf(dataset):
    return crfkit.CRF(c1=0.05, c2=0.1).fit(*dataset)


@pytest.fixture(scope="session")
def entity_sentences():
    return read_sentences(TESTDATA / "models/train.txt")


@pytest.fixture(scope="session")
def entity_model(entity_sentences):
    return crfkit.train("U0:%x[0,0]\nU1:%x[-1,0]\nB", [[(row[0], row[-1]) for row in s] for s in entity_sentences], cost=10)
