"""What a workbook or Parquet shows, labels that stay apart, line ends, and idle options."""

import io
import json

import openpyxl
import pytest
from test_formats import as_xlsx

from treekernels import InputError
from treekernels.data.number_formats import formatted


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (2.5, "0.00", "2.50"),
        (42, "0000", "0042"),
        (12345, "000", "12345"),
        (0.07, "0%", "7%"),
        (0.5, "#.0#", ".5"),
        (1234567.5, "#,##0.00", "1,234,567.50"),
        (12, "#,##0", "12"),
        (5550123, "000\\-0000", "555-0123"),
        (12, "##-##-0", "-1-2"),
        (7, '"No. "00', "No. 07"),
        (-3, "0.0", "-3.0"),
        (-3, "0_);[Red]\\(0\\)", "(3)"),
        (1, "+0;-0;0", "+1"),
        (3, "0.00\\ [$€-407]", "3.00 €"),
        (1, '"yes";;"no"', None),
        (2.46, "0.0", None),
        *((1500, code, None) for code in ["General", "@", "0.0E+00", "# ?/?", "0,", "[>9]0;00"]),
    ],
)
def test_a_number_format(value, code, shown):
    assert formatted(value, code) == shown


def workbook(header, *values):
    book = openpyxl.Workbook()
    book.active.append(header)
    for value, code in values:
        book.active.append(["a", value])
        book.active.cell(book.active.max_row, 2).number_format = code
    book.save(content := io.BytesIO())
    return content.getvalue()


def test_labels_are_as_the_sheet_shows_them_and_scores_as_it_stores_them(cells):
    values = (2.5, "0.0"), (2.5, "0.00"), (3, "00"), (0.25, "0%"), (2000, "#,##0")
    labelled = workbook(["text", "label"], *values)
    assert [row[1] for row in cells("a.xlsx", labelled)] == ["2.5", "2.50", "03", "25%", "2,000"]
    assert [row[1] for row in cells("a.xlsx", labelled, raw_labels=True)] == [
        str(x) for x, _ in values
    ]
    scored = workbook(["text", "score"], *values)
    assert [row[1] for row in cells("a.xlsx", scored)] == [x for x, _ in values]


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(cells, state):
    def saved(rows):
        book = openpyxl.load_workbook(io.BytesIO(as_xlsx(draft=[["text"], ["old"]], final=rows)))
        book["draft"].sheet_state = state
        book.save(content := io.BytesIO())
        return content.getvalue()

    assert cells("a.xlsx", saved([["text"], ["new"]])) == [["new"]]
    with pytest.raises(InputError, match="only hidden sheets have rows; .*'draft'"):
        cells("a.xlsx", saved([]))
    assert cells("a.xlsx", saved([]), sheet="draft") == [["old"]]


def test_parquets_classes_have_the_names_in_its_metadata(cells):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    names = {"names": ["bad", "good"], "_type": "ClassLabel"}
    features = {"label": names, "tags": {"feature": names, "_type": "List"}}
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    table = pa.table(
        {"text": [*"abc"], "label": [1, 0, -1], "tags": [[0, 1], [1], []]}, metadata=about
    )
    pq.write_table(table, sink := pa.BufferOutputStream())

    def gold(**layout):
        return [row[1] for row in cells("a.parquet", sink.getvalue().to_pybytes(), **layout)]

    with pytest.raises(InputError, match="row 3: the label is missing"):
        gold()
    assert gold(skip_incomplete=True) == gold(skip_label=-1) == ["good", "bad"]
    assert gold(raw_labels=True) == ["1", "0", "-1"]
    assert gold(columns={"score": "label"}, skip_incomplete=True) == [1, 0]
    assert gold(columns={"label": "tags"}) == [("bad", "good"), ("good",), ()]


def test_only_spellings_are_merged_and_that_can_be_turned_off(cells, caplog):
    labels = ["5", "5,000", "5.000", "Maße", "Masse", "WHO", "who"]
    content = "text;label\n" + "".join(f"a;{label}\n" for label in labels)
    assert [row[1] for row in cells("a.csv", content, exact_labels=True)] == labels
    assert [row[1] for row in cells("a.csv", content)] == [*labels[:-1], "WHO"]
    assert "'who' is taken as 'WHO'; --exact-labels" in caplog.text
    assert [row[1] for row in cells("a.csv", "text,label\na,ok\nb,ＯＫ\n")] == ["ok", "ok"]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_stray_cr_ends_no_row(cells, caplog, end):
    assert cells("a.txt", f"One\rtext{end}Another{end}") == [["One text"], ["Another"]]
    assert "line 1: a CR ends no line" in caplog.text
    assert cells("a.tsv", f"label\ttext{end}x\ta\rb{end}") == [["a b", "x"]]
    with pytest.raises(InputError, match="line 3: a CR in a field without quotes"):
        cells("a.csv", f"text,label{end}a,x{end}b\rc,x{end}")


@pytest.mark.parametrize("content", ['text\r"a\n\n\n\n\nb"\rc', "text\r\r\na b\r\r\nc\r\r\n"])
def test_lines_that_end_in_cr(cells, caplog, content):
    assert cells("a.csv", content) == [["a b"], ["c"]] and not caplog.text


@pytest.mark.parametrize(
    ("name", "layout", "option"),
    [
        ("a.csv", {"sheet": "a"}, "--sheet"),
        ("a.csv", {"tree": "a"}, "--tree"),
        ("a.csv", {"offsets": "tokens"}, "--offsets"),
        ("a.jsonl", {"header": False}, "--no-header"),
        ("a.jsonl", {"pad_short_rows": True}, "--pad-short-rows"),
        ("a.xlsx", {"encoding": "utf-8"}, "--encoding"),
        ("a.xlsx", {"format": "csv"}, "--format"),
    ],
)
def test_an_option_without_effect_is_refused(cells, name, layout, option):
    content = {"a.csv": "text\na\n", "a.jsonl": '{"text": "a"}'}.get(name)
    with pytest.raises(InputError, match=option):
        cells(name, content or as_xlsx(a=[["text"], ["a"]]), **layout)
