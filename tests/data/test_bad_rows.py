"""One rule for a bad row, whatever is wrong with it."""

import pytest

from treekernels import InputError
from treekernels.data.rows import Data, Shape
from treekernels.data.table import Layout
from treekernels.data.task_files import read_dataset

OFFSETS = "text,e1_start,e1_end,e2_start,e2_end,label\n"
TAGGED = "<e1>a</e1> <e2>b</e2>,x\n"
WORD = "# label = x\n1\ta\ta\tX\t_\t_\t{}\troot\t_\t_\n\n"
# A file's name, what precedes its rows, a good row, a bad one, and its fault.
FILES = [
    ("a.csv", "text,label\n", "a,x\n", ",x\n", "the text is empty"),
    ("a.csv", "text\n", "a\n", '""\n', "the text is empty"),
    ("a.csv", "text,label\n", "a,x\n", "a,\n", "the label is missing"),
    ("a.csv", "text,label\n", "a,x\n", "a " * 100_001 + ",x\n", "more than"),
    ("a.csv", "text,label\n", "a,x\n", "a\n", "1 fields under a header of 2"),
    ("a.csv", "text,label\n", "a,x\n", "a, b,x\n", "3 fields under a header of 2"),
    ("a.csv", "text,label\n", "a,x\n", "text,label\n", "the header again"),
    ("a.csv", "text,score\n", "a,1\n", "a,high\n", "the score 'high' is not a number"),
    ("a.csv", "text,label\n", TAGGED, "<e1>a</e1> b,x\n", "the tag <e2> is missing"),
    ("a.csv", OFFSETS, "a b,0,1,2,3,x\n", "a b,0,1,2,9,x\n", "outside the text"),
    ("a.csv", OFFSETS, "a b,0,1,2,3,x\n", "a b,0,,2,3,x\n", "not a whole number"),
    ("a.csv", "tree,label\n", "(S a),x\n", "(S a,x\n", "never closed"),
    ("a.jsonl", "", '{"text": "a"}\n', '{"text": "a\n', "expected one JSON object"),
    ("a.jsonl", "", '{"text": "a"}\n', '{"text": {}}\n', "is not a text"),
    ("a.mrg", "", "(S a)\n", "(())\n", "has no label"),
    ("a.mrg", "", "(S a)\n", "SENTENCE_SKIPPED_OR_UNPARSABLE\n", "a tree starts with"),
    ("a.mrg", "", "(S a)\n", "(S (A a)\n", "never closed"),
    ("a.mrg", "", "(S\n (A a)\n)\n", "(S (A a))\n (B b))\n", "a tree starts with"),
    ("a.csv", "text,label\n", "a,x\n", '"Hi" I said,x\n', "does not end at its quote"),
    ("a.csv", "text,label\n", "a,x\n", "a\rb,x\n", "a CR in a field"),
    ("a.conllu", "", WORD.format(0), WORD.format("_"), "has no head"),
    ("a.klp", "", "x |BT:t| (S a) |ET|\n", "x |BT:t| (S a)\n", ""),
    ("a.label", "", "NUM:count a\n", "a b\n", "expected 'CLASS:subclass question'"),
    ("a.tsv", "", "1.5\ta\tb\n", "1.5\ta\n", "expected a score and two texts"),
]


@pytest.mark.parametrize(("name", "top", "good", "bad", "fault"), FILES, ids=range(len(FILES)))
def test_it_is_named_and_counted_and_can_be_skipped(cells, caplog, name, top, good, bad, fault):
    content, line = top + good + bad + good + bad + good, top.count("\n") + good.count("\n") + 1
    with pytest.raises(InputError, match=f"line {line}: .*{fault}.*first of 2 such rows.; --skip"):
        cells(name, content)
    assert cells(name, content, skip_incomplete=True) == cells(name, top + good * 3)
    assert fault in caplog.text and "2 of 5 row(s) skipped" in caplog.text
    assert cells(name, top + bad + good * 3, skip_incomplete=True) == cells(name, top + good * 3)


def test_faults_are_counted_by_their_kind(cells, caplog):
    content = "text,score\na,one\n,2\nb,two\nc,3\n"
    with pytest.raises(InputError, match="'one'.*the first of 2 such rows.*, 3 in all$"):
        cells("a.csv", content)
    cells("a.csv", content, skip_incomplete=True)
    assert "line 3: the text is empty\n" in caplog.text


def test_without_a_good_row_there_is_nothing_to_skip_to(cells):
    with pytest.raises(InputError, match="line 2: the label is missing.*; no row can be used$"):
        cells("a.csv", "text,label\na,\nb,\n", skip_incomplete=True)


def test_a_file_of_another_format_is_no_file_of_bad_rows(cells):
    with pytest.raises(InputError, match="line 1: expected one JSON object on each line"):
        cells("a.jsonl", '{"rows": [\n{"text": "a"},\n{"text": "b"}\n]}\n', skip_incomplete=True)


def test_a_task_skips_them_in_both_files(tmp_path):
    (path := tmp_path / "a.csv").write_text("tree,label\n(S,x\n(S a),x\n,y\n(S b),y\n")
    layout = Layout(skip_incomplete=True)
    assert Data.read(path, layout).example == {"": "(S a)"}  # from which its models are chosen
    data = read_dataset(path, path, layout, Shape(given="trees"))
    assert [row.id for row in data.train + data.test] == [3, 5, 3, 5]


@pytest.mark.parametrize("odd", ['"none"', "[0, 1, 0]", "[2, 0]", "[1]"])
def test_an_odd_row_does_not_turn_marks_into_the_numbers_of_labels(cells, odd):
    labels = odd, "[1, 0]", "[0, 1]", "[]", "[1, 1]"
    content = "".join(f'{{"text": "a", "label": {label}}}\n' for label in labels)
    found = cells("a.jsonl", content, skip_incomplete=True)
    assert [gold for _, gold in found] == [("0",), ("1",), (), ("0", "1")]


def test_an_odd_first_row_does_not_turn_tokens_into_characters(cells):
    content = "token" + OFFSETS[4:] + "?,0,1,1,2,x\n" + "['ab' 'c'],0,1,1,2,x\n" * 2
    assert cells("a.csv", content, skip_incomplete=True) == [["<e1>ab</e1> <e2>c</e2>", "x"]] * 2


@pytest.mark.parametrize(("end", "is_cut"), [(1, True), (2, True), (4, False)])
def test_an_offset_beside_a_combining_mark_is_inside_a_word(cells, caplog, end, is_cut):
    cells("a.csv", f"{OFFSETS}पानी घर,0,{end},5,7,x\n", offsets="characters")
    assert ("inside a word" in caplog.text) == is_cut


@pytest.mark.parametrize("bad", ["2\t{}", '2 "{}"', '2\t"{}'])
def test_a_broken_line_of_semeval_takes_its_label_along(cells, bad):
    content = "".join(
        line.format(TAGGED[:-3]) + f"\n{label}\nComment:\n\n"
        for line, label in [('1\t"{}"', "x"), (bad, "y"), ('3\t"{}"', "z")]
    )
    with pytest.raises(InputError, match="line 5: expected a number.* quotes; --skip"):
        cells("a.txt", content)
    assert [gold for _, gold in cells("a.txt", content, skip_incomplete=True)] == ["x", "z"]
