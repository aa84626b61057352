"""The names and weights of a CRFsuite model. The module has the name that pickles refer to."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from crfkit import _native


@dataclass(repr=False)
class ParsedDump:
    """The result of Tagger.info. Header values and ids are strings, and weights are rounded to 6 decimals."""

    header: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    attributes: dict[str, str] = field(default_factory=dict)
    transitions: dict[tuple[str, str], float] = field(default_factory=dict)
    state_features: dict[tuple[str, str], float] = field(default_factory=dict)


_COUNT_KEYS = ("magic", "size", "type", "version", "num_features", "num_labels", "num_attrs")
_OFFSET_KEYS = ("off_features", "off_labels", "off_attrs", "off_labelrefs", "off_attrrefs")


def read_dump(data: bytes) -> ParsedDump:
    """Return the dump of the content of a CRFsuite model file."""
    file = json.loads(_native.dump_crfsuite(data))
    header, labels, attributes = file["header"], file["labels"], file["attributes"]
    return ParsedDump(
        header={key: str(header[key]) for key in _COUNT_KEYS} | {key: f"0x{header[key]:X}" for key in _OFFSET_KEYS},
        labels={name: str(index) for index, name in enumerate(labels)},
        attributes={name: str(index) for index, name in enumerate(attributes)},
        transitions={(labels[source], labels[label]): round(float(w), 6) for source, label, w in file["transitions"]},
        state_features={(attributes[source], labels[label]): round(float(w), 6) for source, label, w in file["state_features"]},
    )


def format_dump(dump: ParsedDump) -> Iterator[str]:
    """Yield the blocks that `crfsuite dump` prints."""
    blocks = {
        "FILEHEADER": (f"{key}: {value}" for key, value in dump.header.items()),
        "LABELS": (f"{index:>5}: {name}" for name, index in dump.labels.items()),
        "ATTRIBUTES": (f"{index:>5}: {name}" for name, index in dump.attributes.items()),
        "TRANSITIONS": (f"(1) {source} --> {label}: {w:f}" for (source, label), w in dump.transitions.items()),
        "STATE_FEATURES": (f"(0) {source} --> {label}: {w:f}" for (source, label), w in dump.state_features.items()),
    }
    for title, lines in blocks.items():
        yield f"{title} = {{\n" + "".join(f"  {line}\n" for line in lines) + "}\n\n"
