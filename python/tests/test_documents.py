import pytest

import crfkit

TEMPLATE = "U:%x[0,0]/%x[0,0|document @1]"


def make_document(word, label, padding_count=0):
    """Return a document in which only the first word determines the label of "it"."""
    return [[(word, "none")], *[[("and", "none")]] * padding_count, [], [("it", label)]]


@pytest.mark.parametrize("padding_count", [0, 20_000], ids=["short", "longer than a batch"])
def test_templates_see_the_whole_document(padding_count):
    documents = [make_document("cat", "animal", padding_count), [], make_document("oak", "plant", padding_count)]
    passes = []
    model = crfkit.train(TEMPLATE, iter(documents), by_document=True, dev=documents, cost=100, progress=passes.append)
    assert passes[-1].dev_scores["token_accuracy"]["percent"] == 100
    for document in documents:
        expected = [[label for _, label in sentence] for sentence in document]
        assert model.tag_document(iter(document)) == expected
        assert [result.labels for result in model.analyze_document(document)] == expected


def test_each_sentence_of_a_batch_is_a_document():
    model = crfkit.train(TEMPLATE, [make_document("cat", "animal"), make_document("oak", "plant")], by_document=True, cost=100)
    assert model.analyze_batch([["oak"], ["it"]])[1].marginals == model.analyze(["it"]).marginals


def test_error_counts_sentences_across_documents():
    with pytest.raises(TypeError, match=r"^sequence 3, item 0:"):
        crfkit.train(TEMPLATE, [make_document("cat", "animal"), [[(1, "none")]]], by_document=True)
