"""Streams sequences to the library."""

from collections.abc import Iterable, Iterator

from crfkit._native import BATCH_DOCUMENT, Batch, Corpus

_MAX_BATCH_SIZE = 16 << 10  # in cells; such a batch stays in the processor's cache


def iterate_batches(sequences: Iterable[object], flags: int) -> Iterator[Batch]:
    """Convert sequences lazily. Errors count them from the start of the iterable."""
    iterator, first_sequence = iter(sequences), 0
    while (batch := Batch(iterator, flags, first_sequence, _MAX_BATCH_SIZE)).sequence_count:
        first_sequence += batch.sequence_count
        yield batch


def iterate_documents(documents: Iterable[Iterable[object]], flags: int) -> Iterator[Batch]:
    """Convert each document to a batch. Errors count sequences from the start of the first document."""
    first_sequence = 0
    for document in documents:
        batch = Batch(document, flags | BATCH_DOCUMENT, first_sequence)
        first_sequence += batch.sequence_count
        yield batch


def read_corpora(corpora: Iterable[Corpus]) -> Iterator[Batch]:
    """Yield the sequences of each corpus in turn."""
    for corpus in corpora:
        batch, position = corpus.read_batch(0, _MAX_BATCH_SIZE)
        while batch.sequence_count:
            yield batch
            batch, position = corpus.read_batch(position, _MAX_BATCH_SIZE)
