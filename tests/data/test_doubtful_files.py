"""Files that are easily misread. Where an error gives advice, the test follows it."""

import json
import sys

import pytest
from test_formats import as_xlsx

from treekernels import InputError

ROWS = [["My bill is wrong", "pay"], ["Where is the box", "post"], ["Refund me", "pay"]]
BY_NUMBER = {"header": False, "columns": {"text": "1", "label": "column_2"}}


def joined(rows, delimiter=","):
    return "".join(delimiter.join(row) + "\n" for row in rows)


def as_jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", joined(ROWS)), ("a.txt", joined(ROWS, "\t")), ("a.xlsx", as_xlsx(a=ROWS))],
    ids=lambda value: value[:6],
)
def test_without_a_header_no_row_is_lost(cells, name, content):
    first_row = dict(zip(["text", "label"], ROWS[0], strict=True))
    for columns in ({}, first_row, BY_NUMBER["columns"]):
        with pytest.raises(InputError, match="--no-header"):
            cells(name, content, True, columns=columns)
    assert cells(name, content, **BY_NUMBER) == ROWS
    assert cells(name, content, columns=first_row, header=True) == ROWS[1:]


def test_the_delimiter_is_found_without_a_header(cells):
    rows = [["Well, no, thanks", "a"], ["Yes, please", "b"], ["Hi", "a"]]
    assert cells("a.txt", joined(rows, ";"), **BY_NUMBER) == rows


def test_a_single_column_without_a_header(cells):
    assert cells("a.csv", "Who?\nMe\n", header=False, columns={"text": "1"}) == [["Who?"], ["Me"]]
    assert cells("a.txt", "text\nMe\n", header=False) == [["text"], ["Me"]]


def test_a_name_that_is_also_a_value_is_refused(cells):
    with pytest.raises(InputError, match="'question' may be a column's name or a value"):
        cells("a.csv", "Who is it,question\nHello,greeting\nWhy,question\n")


def test_the_numbered_columns_of_pandas(cells):
    assert cells("a.csv", "0,1\nHi,1\n", columns={"text": "0", "label": "1"}) == [["Hi", "1"]]


@pytest.mark.parametrize(
    "lines",
    [
        ["Review!", "Who won?", "Nobody"],
        ["Question", "Who won?"],
        ["Sorry, comment", "Well, who won?", "Oh, nobody"],
        ["Fine", "Nice film, title, quality", "Good; review; topic", "Bad"],
        ["RE:hello there", "FW:see you"],
        ["<user> hello", "<e1>It</e1> is", "- so", "Note: this"],
    ],
)
def test_free_text_keeps_every_line_whole(cells, lines):
    assert cells("a.txt", "\n".join(lines)) == [[line] for line in lines]


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@pytest.mark.parametrize("lines", [["A", "Nice, title, quality", "B"], ["Hi, query", "Oh, no"]])
def test_a_good_first_line_is_the_header(cells, name, lines):
    assert cells(name, "\n".join(["text", *lines])) == [[line] for line in lines]


def test_other_classes_with_a_colon_need_their_format(cells):
    with pytest.raises(InputError, match="--format uiuc"):
        cells("a.txt", content := "PAY:fee Why so?\n", True)
    assert cells("a.txt", content, format="uiuc") == [["Why so?", "PAY"]]


@pytest.mark.parametrize("delimiter", ",\t")
def test_a_short_row(cells, delimiter, caplog):
    content = joined([["text", "label", "note"], ["a", "x", "n"], ["b", "y"]], delimiter)
    for labelled in (True, False):
        with pytest.raises(InputError, match="line 3: 2 fields under a header of 3.*--pad-short"):
            cells("a.csv", content, labelled)
    assert cells("a.csv", content, pad_short_rows=True) == [["a", "x"], ["b", "y"]]
    assert cells("a.csv", content, skip_incomplete=True) == [["a", "x"]]
    assert "1 of 2 row(s) skipped" in caplog.text


@pytest.mark.parametrize(
    ("name", "rest"), [("a.csv", ""), ("a.tsv", ""), ("a.csv", ",label"), ("a.tsv", "\tlabel")]
)
def test_one_bare_quote_leaves_the_other_rows_their_quoting(cells, name, rest):
    lines = ["text", '"Yes, now"', 'A 3" screw', '"She said ""no"""']
    found = cells(name, "".join(line + rest + "\n" for line in lines))
    assert [row[0] for row in found] == ["Yes, now", 'A 3" screw', 'She said "no"']


def test_an_empty_text_in_quotes_is_not_dropped_at_the_end(cells):
    with pytest.raises(InputError, match="line 3: the text is empty"):
        cells("a.csv", 'text\nWho?\n""\n')


@pytest.mark.parametrize("name", ["a.xml", "a.YAML", "a.arff.gz"])
def test_a_file_named_as_another_format_is_not_taken_for_prose(cells, name):
    with pytest.raises(InputError, match="files are not read; .* --format text"):
        cells(name, "Hello\n")
    assert cells(name, "Hello\n", format="text") == [["Hello"]]


def test_plain_lines_get_a_notice_that_shows_the_first(cells, caplog):
    caplog.set_level("INFO")
    cells("a.txt", "nlu:\n  - intent: greet")
    assert "each line is a text, starting with 'nlu:'" in caplog.text


def test_fasttext_is_recognised_beyond_its_first_line(cells):
    assert cells("a.txt", "Hi\nBye __label__x\n", False) == [["Hi"], ["Bye"]]


def test_refused_annotations_are_not_learnt(cells, caplog):
    answers = ["accept", "reject", "ignore", "accept"]
    content = as_jsonl({"text": f"t{n}", "label": "x", "answer": a} for n, a in enumerate(answers))
    assert cells("a.jsonl", content) == [["t0", "x"], ["t3", "x"]]
    assert "line 2: the first of 2 rejected or ignored" in caplog.text
    assert len(cells("a.jsonl", content, False)) == 4
    assert [row[1] for row in cells("a.jsonl", content, columns={"label": "answer"})] == answers
    assert len(cells("a.csv", "text,label,answer\na,x,reject\nb,y,Paris\n")) == 2


@pytest.mark.parametrize(
    ("labels", "marker"),
    [
        ([0, 1, 2, -1], -1),
        (["a", "b", "-"], "-"),
        (["a", "N/A"], "N/A"),
        ([1, -1], None),
        ([1, 0, -1], None),
        (["+", "-"], None),
    ],
)
def test_a_label_that_may_stand_for_none(cells, caplog, labels, marker):
    content = as_jsonl({"text": "a", "label": label} for label in labels)
    everything = [["a", str(label)] for label in labels]
    assert cells("a.jsonl", content) == everything
    assert (f"--skip-label={marker} " in caplog.text) if marker else not caplog.text
    for skipped in (marker, [str(marker)]) if marker else ():
        assert cells("a.jsonl", content, skip_label=skipped) == everything[:-1]


def test_unscored_pairs(cells, caplog):
    content = "\ta\tb\n" * 40 + "4\tc\td\n0\te\tf\n"
    with pytest.raises(InputError, match="line 1: the score is missing .*; --skip-incomplete"):
        cells("a.tsv", content)
    assert cells("a.tsv", content, skip_incomplete=True) == [["c", "d", 4], ["e", "f", 0]]
    assert "40 of 42 row(s) skipped" in caplog.text


@pytest.mark.parametrize("delimiter", ",\t")
def test_the_index_of_pandas(cells, delimiter):
    rows = [["", "body_en", "isGood"], *([str(n), *row] for n, row in enumerate(ROWS))]
    with pytest.raises(InputError, match="among 'body_en', 'isGood'; .*--text-a and --text-b"):
        cells("a.csv", content := joined(rows, delimiter))
    assert cells("a.csv", content, columns={"text": "body_en", "label": "isGood"}) == ROWS


@pytest.mark.parametrize("delimiter", ",\t")
def test_a_huge_cell_in_an_unused_column(cells, delimiter):
    rows = [["page", "text", "label"], *(['"' + "x,\n" * 50_000 + '"', *row] for row in ROWS)]
    assert cells("a.csv", joined(rows, delimiter)) == ROWS


def test_parquet(cells):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    table = pa.table({"text": ["a", "b", None], "label": [0, 1, 1], "image": [b"\0", b"", None]})
    pq.write_table(table, sink := pa.BufferOutputStream())
    content = sink.getvalue().to_pybytes()
    assert cells("unnamed", content, skip_incomplete=True) == [["a", "0"], ["b", "1"]]
    with pytest.raises(InputError, match="row 3: the text is empty"):
        cells("a.parquet", content)
    with pytest.raises(InputError, match="not a whole Parquet file"):
        cells("a.parquet", content[:-9])


def test_parquet_names_its_extra(cells, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(InputError, match="pip install pyarrow"):
        cells("a.parquet", b"PAR1")


@pytest.mark.parametrize(
    ("text", "noticed"),
    [
        *((text, True) for text in ["So <i>very</i>", "Dull.<br />", "<P>Open", "<a href=x>Open"]),
        *((text, True) for text in ["Q &amp; A", "It&#39;s", "a&nbsp;b", "It&#x27;s"]),
        *((text, False) for text in ["a < b </3 <e1>c</e1>", "<user> R&D; AT&T &notice;"]),
    ],
)
def test_markup_in_a_text_gets_a_notice(cells, caplog, text, noticed):
    cells("a.csv", joined([["text", "label"], *ROWS, [text, "pay"]]))
    assert ("line 5: tags such as" in caplog.text) == noticed
