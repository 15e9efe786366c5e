"""Small files that stand for huge ones."""

import gzip
import io
import json

import openpyxl
import pytest

from treekernels import InputError


@pytest.mark.parametrize(
    ("unit", "cause"),
    [
        (b"\n", "1,100,000 empty lines"),
        (b",\r\n", "1,100,000 empty lines"),
        (b" " * 999 + b"\n", "characters in empty lines"),
        (b"a", "line 2: more than 20,000,000 characters"),
    ],
    ids=lambda value: value[:9],
)
def test_a_gigabyte_is_refused_from_its_start(cells, unit, cause):
    megabyte = gzip.compress(unit * (10**6 // len(unit)))
    # The end is damaged, so that reading as far as that would give another error.
    with pytest.raises(InputError, match=cause):
        cells("a.csv.gz", gzip.compress(b"text,label\n") + megabyte * 900 + megabyte[:20])


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ("MAX_SIZE", "characters when unpacked"),
        ("MAX_LINES", "lines"),
        ("MAX_HELD_ROWS", "rows of 2"),
    ],
)
def test_each_limit_on_size(cells, monkeypatch, limit, cause):
    monkeypatch.setattr(f"treekernels.data.table.{limit}", 20)
    assert len(cells("a.csv", "text,label\na,b\n")) == 1
    with pytest.raises(InputError, match=f"a.csv: more than 20 {cause}"):
        cells("a.csv", "text,label\n" + "a,b\n" * 21)


def test_a_json_array_is_limited_since_it_is_read_whole(cells, monkeypatch):
    monkeypatch.setattr("treekernels.data.keyed.MAX_JSON_ARRAY", 20)
    with pytest.raises(InputError, match="in one JSON array; save it as JSON Lines"):
        cells("a.json", json.dumps([{"text": "a"}] * 2))
    assert cells("a.json", '{"text": "a"}\n' * 2) == [["a"]] * 2


def test_a_long_run_of_empty_texts(cells):
    assert cells("a.txt", "a" + "\n" * 20_000) == [["a"]]
    with pytest.raises(InputError, match="line 2: more than 10,000 empty texts"):
        cells("a.txt", "a" + "\n" * 20_000 + "b")


def test_a_new_key_in_each_row(cells):
    rows = [json.dumps({"text": "a", f"key{n}": n}) for n in range(3000)]
    assert cells("a.jsonl", "\n".join(rows[:500])) == [["a"]] * 500
    with pytest.raises(InputError, match="empty cells; give the rows the same keys"):
        cells("a.jsonl", "\n".join(rows))


def test_a_header_may_be_long(cells):
    def table(width):
        return (
            ",".join([*(f"a long name {n}" for n in range(width)), "text\n"]) + "1," * width + "a"
        )

    assert cells("a.csv", table(10_000)) == [["a"]]
    with pytest.raises(InputError, match="more than 16,384 columns"):
        cells("a.csv", table(17_000), header=True)


def test_far_cells_in_a_workbook(cells, monkeypatch):
    sheet = (book := openpyxl.Workbook()).active
    sheet.append(["text", "label"])
    sheet.append(["a", "x"])
    for row in (*range(2, 200), 1_048_576):
        sheet.cell(row, 16_384).number_format = "0.0"
    sheet["A900000"], sheet["B900000"] = "b", "y"
    book.save(content := io.BytesIO())
    assert cells("a.xlsx", content.getvalue()) == [["a", "x"], ["b", "y"]]
    for limit, cause in [("MAX_SHEET_ROWS", "rows"), ("MAX_WORKBOOK", "bytes when unpacked")]:
        monkeypatch.setattr(f"treekernels.data.workbooks.{limit}", 1000)
        with pytest.raises(InputError, match=f"more than 1,000 {cause}"):
            cells("a.xlsx", content.getvalue())


@pytest.mark.parametrize(
    ("unit", "most"), [*((unit, 200_000) for unit in "?_山🙂"), ("한" * 9 + ".", 35_714)]
)
def test_a_text_is_measured_by_its_tokens_and_word_pieces(cells, unit, most):
    assert cells("a.csv", f"text,label\n{unit * most},x\n") == [[unit * most, "x"]]
    with pytest.raises(InputError, match="line 3: the text has more than"):
        cells("a.csv", f"text,label\na,x\n{unit * (most + 2)},x\n")


def test_a_text_of_a_hundred_thousand_words_is_read(cells):
    text = " ".join(['It rained, so "we" left.'] * 20_000)
    quoted = text.replace('"', '""')
    assert cells("a.csv", f'text,label\n"{quoted}",a\nshort,b\n') == [[text, "a"], ["short", "b"]]


@pytest.mark.parametrize(
    ("columns", "text", "cause"),
    [
        ("text", "a " * 100_001, "more than 100,000 words"),
        ("text_a\ttext_b", "a\t" + "b " * 5001, "a pair's text has more than 5,000 words"),
        ("tree", "(FOREST##text (S" + " a" * 10_000 + "))", "a sentence's tree has more than"),
    ],
    ids=lambda value: value[:12],
)
def test_a_longer_text_is_refused_with_its_line(cells, columns, text, cause):
    with pytest.raises(InputError, match=f"a.tsv, line 2: .*{cause}"):
        cells("a.tsv", f"{columns}\n{text}\n")


def test_the_documents_of_conllu_are_rows_on_request(cells):
    go, stop = (f"# text = {word}!\n1\t{word}\t_\tVERB\t_\t_\t0\troot\t_\t_\n\n" for word in "AB")
    file = f"# newdoc id = 1\n# label = x\n{go}{stop}# newdoc\n# label = y\n{stop}"
    assert cells("a.conllu", file, format="conllu-documents") == [["A! B!", "x"], ["B!", "y"]]
    assert cells("a.conllu", file, labelled=False) == [["A!"], ["B!"], ["B!"]]
