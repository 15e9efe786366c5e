"""Labels before their texts or in a second file, incomplete rows, and a task's subsets."""

from collections import Counter

import pytest

from treekernels import InputError
from treekernels.data import datasets
from treekernels.data.datasets import Dataset, Row
from treekernels.data.groups import example_key
from treekernels.data.rows import Data
from treekernels.data.table import Layout

EXPECTED = [("pay", 'A fee, "again"'), ("post", "1 box is late")]


@pytest.fixture
def read(tmp_path):
    def rows(content, labels=None, **layout):
        (tmp_path / "texts.txt").write_bytes(content.encode())
        if labels:
            (tmp_path / "labels").write_bytes(labels.encode())
            layout["labels"] = str(tmp_path / "labels")
        found = Data.read(tmp_path / "texts.txt", Layout(**layout)).rows()
        return [(row.gold, *row.texts) for row in found]

    return rows


def test_each_way_to_give_the_labels(read):
    assert read('pay A fee, "again"\r\n\r\npost\t1 box is late', format="label-first") == EXPECTED
    assert read("very sad\ta b\nvery glad\tc\n", format="label-first")[1] == ("very glad", "c")
    assert read('__label__pay A fee, "again"\n1 box is late __label__post\n') == EXPECTED
    assert read('A fee, "again"\n1 box is late\n\n', "\ufeffpay\r\npost") == EXPECTED


@pytest.mark.parametrize(
    ("content", "labels", "layout", "message"),
    [
        ("a b\nc d\n", "x\n", {}, "has 2 lines, but its labels in .* have 1"),
        ("a b\nc d\ne f\n", "x\n\ny\n", {}, "line 2: the label is missing; --skip-incomplete"),
        ("0 a b\n1\n", None, {"format": "label-first"}, "line 2: the text is empty; --skip-inc"),
        ("0 a b\n1 c d\n", None, {}, "--format label-first .* or --labels FILE"),
        ("joy,i feel so\n", None, {"format": "label-first"}, "line 1: 'joy,i' is no label"),
        ("__label__joy,i feel so\n", None, {}, "line 1: 'joy,i' is no label"),
        ("text,label\na,\n", None, {"skip_incomplete": True}, "the label is missing$"),
    ],
)
def test_what_is_refused(read, content, labels, layout, message):
    with pytest.raises(InputError, match=message):
        read(content, labels, **layout)


def test_a_table_is_not_read_as_lines_of_labels(tmp_path):
    (texts := tmp_path / "X.txt").write_text("a b\nc d\ne f\n")
    (labels := tmp_path / "y.csv").write_text("label\nx\ny\n")
    with pytest.raises(InputError, match="y.csv is a table"):
        Data.read(texts, Layout(labels=str(labels)))


def test_incomplete_rows_are_skipped_on_request_and_counted(read, caplog):
    found = read(
        'A fee, "again"\n\nno label\n1 box is late\n', "pay\npay\n\npost\n", skip_incomplete=True
    )
    assert found == EXPECTED and "2 of 4 row(s) skipped" in caplog.text


ROWS = [Row(line, "abb"[line % 30 % 3], [f"text {line % 30}"]) for line in range(1, 61)]


def test_duplicates_are_held_out_together():
    def keys(rows):
        return {example_key(row.texts) for row in rows}

    data = datasets.held_out(Dataset(ROWS, []), 0.2, seed=0)
    assert sorted(data.train + data.test, key=lambda row: row.id) == ROWS
    assert 12 <= len(data.test) <= 24
    assert keys(data.train).isdisjoint(keys(data.test))


def test_nothing_is_held_out_beside_a_test_file():
    with pytest.raises(InputError, match="a test file or hold_out"):
        datasets.held_out(Dataset(ROWS[:50], ROWS[50:]), 0.2, seed=0)


def test_each_seed_draws_other_rows_of_each_class():
    first, second = (datasets.with_few(Dataset(ROWS[:50], ROWS[50:]), 5, seed) for seed in (0, 1))
    assert Counter(row.gold for row in first.train) == {"a": 5, "b": 5}
    assert first.train != second.train and first.test == ROWS[50:]
