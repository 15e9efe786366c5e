"""What we write, we read back."""

import csv
import datetime
import io
import json
import re

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow.parquet import read_table

from treekernels import InputError
from treekernels.data.keyed import typed_cell
from treekernels.data.rows import Data
from treekernels.data.table import Layout
from treekernels.data.writing import TABLE_ENDINGS, TableWriter
from treekernels.utils.text import escaped, unescaped

PIECES = [
    *"=+-@'\",;|\t\n\r \\#1é猫\x1b\x85\u2028\uffff😀",
    "_x0041_",
    "_x0041",
    "#N/A",
    "007",
    "a",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
NUMBERS = st.integers(-(2**70), 2**70) | st.floats(allow_nan=False, allow_infinity=False)
VALUES = st.one_of(TEXTS, NUMBERS, st.booleans(), st.none(), st.lists(TEXTS, max_size=2))


def written(path, columns, rows):
    with path.open("wb") as file:
        TableWriter(file, path.name, path.suffix[1:]).write(columns, rows)
    return path


def read_back(path):
    return [row.cells for row in Data.read(path, Layout(), labelled=False).table.records]


@pytest.mark.parametrize("ending", sorted({*TABLE_ENDINGS} - {"ndjson"}))
@settings(max_examples=40)
@given(st.lists(st.tuples(TEXTS, TEXTS, TEXTS).filter(lambda r: r[1].strip()), min_size=1))
def test_any_texts_are_read_back(tmp_path, ending, rows):
    found = read_back(written(tmp_path / f"a.{ending}", ["=note", "text", "more"], rows))
    if ending in ("csv", "tsv"):  # in which a line break is one character
        found, rows = ([[re.sub("[\r\n]+", "\n", x) for x in r] for r in t] for t in (found, rows))
    assert found == list(map(list, rows))


@pytest.mark.parametrize("ending", ["jsonl", "json", "xlsx", "parquet"])
@settings(max_examples=25)
@given(st.lists(VALUES, min_size=1, max_size=3))
def test_any_values_are_read_back(tmp_path, ending, values):
    rows = [["a", typed_cell(value)] for value in values]
    found = read_back(written(tmp_path / f"a.{ending}", ["text", "value"], rows))
    for (_, cell), (_, given_cell), value in zip(found, rows, values, strict=True):
        assert cell == given_cell or getattr(cell, "value", cell) == value


@settings(max_examples=200)
@given(TEXTS)
def test_no_cell_starts_a_formula(text):
    assert unescaped(cell := escaped(text)) == text
    assert not re.match(r"\s*[=+@-].*[^-+1,]", cell, re.DOTALL) and not re.match("[=@].", cell)


def test_other_programs_find_numbers_nulls_and_no_formulas(tmp_path):
    columns = ["text", "p", "n", "n"]
    rows = [["=1+1", 0.1 + 0.2, 7, "007"], ["+", None, -1, "#N/A"]]
    book = openpyxl.load_workbook(written(tmp_path / "a.xlsx", columns, rows))
    assert [list(row) for row in book.active.values] == [columns, *rows]
    assert [cell.data_type for cell in book.active[2]] == [*"snns"]
    objects = [dict(zip(["text", "p", "n", "n_2"], row, strict=True)) for row in rows]
    assert read_table(written(tmp_path / "a.parquet", columns, rows)).to_pylist() == objects
    assert json.loads(written(tmp_path / "a.json", columns, rows).read_text()) == objects
    assert list(
        csv.reader(io.StringIO(written(tmp_path / "a.csv", columns, rows).read_text()))
    ) == [
        columns,
        ["'=1+1", "0.3", "7", "007"],
        ["+", "", "-1", "#N/A"],
    ]


@pytest.mark.parametrize("ending", ["xlsx", "parquet"])
def test_a_date_stays_one(tmp_path, ending):
    rows = [["a", typed_cell(day := datetime.datetime(2001, 2, 3, 4, 5))]]
    assert read_back(written(tmp_path / f"a.{ending}", ["text", "day"], rows))[0][1].value == day


@pytest.mark.parametrize("ending", TABLE_ENDINGS)
def test_a_table_may_have_no_rows(tmp_path, ending):
    with pytest.raises(InputError, match="no rows"):
        read_back(written(tmp_path / f"a.{ending}", ["text", "label"], []))


def test_a_workbook_never_cuts_a_text(tmp_path):
    with pytest.raises(InputError, match="more than 32,767 characters.*name a .csv"):
        written(tmp_path / "a.xlsx", ["text"], [["a" * 32_768]])


def test_an_earlier_releases_escaped_sign_is_read(cells):
    assert cells("a.tsv", "text\tlabel\n'=x\t'+\n'tis\t-\n") == [["=x", "+"], ["'tis", "-"]]
