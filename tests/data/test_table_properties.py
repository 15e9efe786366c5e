"""Any bytes give rows or our own error, and what is written is read back."""

import csv
import gzip
import io
import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from treekernels import InputError
from treekernels.data.cells import tidy
from treekernels.data.formats import FORMATS
from treekernels.utils import streams
from treekernels.utils.text import read_tsv, rows_as_tsv

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)

PIECES = [
    *',;|\t\n\r "{}[]:#()\0\ufeff\u2028é-',
    *("text", "label", "score", "text_a", "text_b", "tree", "answer", "reject", "1", "2.5", "null"),
    *("text,label\n", '{"text":', '"label":', '"\\ud800"', "__label__", "NUM:x ", "<e1>", "|BT|"),
]
CONTENTS = st.binary(max_size=60) | st.builds(
    str.encode,
    st.lists(st.sampled_from(PIECES), max_size=30).map("".join),
    st.sampled_from(["utf-8", "utf-8", "utf-16", "cp1252"]),
    st.just("ignore"),
)
LAYOUTS = st.fixed_dictionaries(
    {},
    optional={
        "format": st.sampled_from(FORMATS),
        "header": st.booleans(),
        "columns": st.sampled_from([{"text": "1"}, {"text": "2", "label": "1"}]),
        "skip_incomplete": st.booleans(),
        "pad_short_rows": st.booleans(),
    },
)
TEXTS = st.text('ab,;|"\t\n \\é猫', min_size=1, max_size=8).filter(str.strip)
ROWS = st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=5)


@settings(seeded, max_examples=300)
@given(st.sampled_from(["a", "a.csv", "a.tsv", "a.jsonl"]), CONTENTS, st.booleans(), LAYOUTS)
def test_any_bytes(cells, name, content, packed, layout):
    with suppress(InputError):
        rows = cells(name, gzip.compress(content) if packed else content, **layout)
        assert rows and all(isinstance(row[0], str) for row in rows)


@pytest.mark.parametrize("delimiter", ",;|\t")
@settings(seeded, max_examples=50)
@given(ROWS, st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_csv_is_read_back(cells, delimiter, rows, quoting):
    writer = csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting)
    writer.writerows([("text", "label"), *rows])
    assert cells("a.csv", text.getvalue()) == [list(map(tidy, row)) for row in rows]


@settings(seeded, max_examples=50)
@given(ROWS)
def test_our_own_tables_are_read_back(cells, tmp_path, rows):
    rows = [list(map(tidy, row)) for row in rows]
    assert cells("a.tsv", rows_as_tsv([["text", "label"], *rows])) == rows
    assert read_tsv(tmp_path / "a.tsv", as_text=True).to_numpy().tolist() == rows


@settings(seeded, max_examples=50)
@given(ROWS, st.sampled_from([None, 0, 2]), st.booleans())
def test_json_is_read_back(cells, rows, indent, as_array):
    items = [{"text": text, "label": label} for text, label in rows]
    content = json.dumps(items, indent=indent) if as_array else "\n".join(map(json.dumps, items))
    assert cells("a", content) == [list(map(tidy, row)) for row in rows]


@settings(seeded, max_examples=100)
@given(
    st.lists(st.text("ab é猫\u2028", max_size=200), min_size=1, max_size=4),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.integers(2, 9),
)
def test_lines_do_not_depend_on_the_blocks(monkeypatch, lines, ending, encoding, size):
    monkeypatch.setattr(streams, "_BLOCK", size)
    stream = io.BytesIO("".join(line + ending for line in lines).encode(encoding))
    assert list(streams.lines_in(streams.text_blocks("a", stream))) == lines


def test_a_tree_may_run_over_the_end_of_a_block(cells):
    tree = "(S\n" + (" " * 999 + "(A x)\n") * 100 + ")\n# a (comment\n"
    assert cells("a.mrg", tree * 2) == [[" ".join("x" * 100)]] * 2
    with pytest.raises(InputError, match="line 207: 1 bracket"):
        cells("a.mrg", tree * 2 + "(S y")
