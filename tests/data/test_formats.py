"""Data files as people save them."""

import csv
import gzip
import io
import json

import openpyxl
import pytest

from treekernels import InputError, Tree
from treekernels.data.datasets import Dataset, Row
from treekernels.data.rows import Data, Shape
from treekernels.data.table import Layout
from treekernels.data.task_files import read_dataset

PAIRS = [
    ['Café "Zoë", open; shut', "NA", 3.5],
    ["null", "It’s 5 €", 0.25],
    ["=1+1", "007", 4.0],
]
HEADER = ["text_a", "text_b", "score"]


@pytest.fixture
def read(tmp_path):
    def rows(name, content, labelled=True, **layout):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Data.read(tmp_path / name, Layout(**layout), labelled=labelled).rows()

    return rows


def values(rows):
    return [[*row.texts, row.gold] for row in rows]


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def as_xlsx(formulas=False, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
            cell.data_type = "f" if formulas else "s"
    book.save(content := io.BytesIO())
    return content.getvalue()


CLEAN = as_csv([HEADER, *PAIRS])
COMMAS = [[a, b, str(score).replace(".", ",")] for a, b, score in PAIRS]
UNTIDY = [["Ratings, May"], [], ["", " Sentence 1", "SENTENCE2", "Similarity"]]
UNTIDY += [["", *PAIRS[0]], ["", "", "", ""], *(["", *row] for row in PAIRS[1:]), []]
SAVED = {
    "clean.csv": CLEAN,
    "no ending": CLEAN,
    "compressed.csv.gz": gzip.compress(CLEAN.encode(), mtime=0),
    "semicolons.csv": as_csv([HEADER, *COMMAS], delimiter=";"),
    "excel's hint.csv": "sep=;\n" + as_csv([HEADER, *COMMAS], delimiter=";"),
    "quoted.csv": as_csv([HEADER, *COMMAS], quoting=csv.QUOTE_ALL),
    "old mac.csv": CLEAN.replace("\r\n", "\r"),
    "broken line.csv": CLEAN.replace("open; ", "open;\n"),
    "decomposed.csv": CLEAN.replace("é", "e\u0301"),
    "untidy.CSV": as_csv(UNTIDY),
    **{f"{e}.csv": CLEAN.encode(e) for e in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
    **{f"{e}.csv": CLEAN.encode(e) for e in ("utf-16-le", "utf-32", "utf-32-be")},
    "not compressed.csv.gz": CLEAN,
    "quoted.tsv": as_csv([HEADER, *PAIRS], delimiter="\t"),
    "raw.tsv": "".join("\t".join(map(str, row)) + "\n" for row in [HEADER, *PAIRS]),
    "sts.txt": "".join(f"{score}\t{a}\t{b}\n" for a, b, score in PAIRS),
    "benchmark.csv": "".join(f"main\tvid\t2012\t1\t{s}\t{a}\t{b}\n" for a, b, s in PAIRS),
    "lines.jsonl": "\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in PAIRS),
    "book.xlsx": as_xlsx(notes=[["Rated in May"]], data=UNTIDY),
    "score called label.csv": CLEAN.replace("score", "label"),
}


@pytest.mark.parametrize("name", SAVED)
def test_however_it_is_saved(read, name):
    assert values(read(name, SAVED[name])) == PAIRS


def test_questions(read):
    content = b"NUM:other Is it 3:15 ?\r\n\r\nLOC:other a sister\xf0city here\n"
    assert read("a", content) == [
        Row(1, "NUM", ["Is it 3:15 ?"]),
        Row(3, "LOC", ["a sisterðcity here"]),
    ]
    fine = read("a", content, columns={"label": "fine"})
    assert [row.gold for row in fine] == ["NUM:other", "LOC:other"]


@pytest.mark.parametrize("header", ["", "score\ttext_a\ttext_b\n"])
def test_tabs_keep_quotes_and_words_that_look_missing(read, header):
    found = read("a.tsv", header + '1.5\t"Stop now\tA nail of 6"\n0\tnull\tNA\tnote\tnote\n')
    assert values(found) == [['"Stop now', 'A nail of 6"', 1.5], ["null", "NA", 0]]


def test_quotes_in_a_tsv_do_not_swallow_rows(read):
    found = read("a.tsv", 'label\ttext\na\t"Stop now\nb\tgo\nc\tA nail of 6"\n')
    assert values(found) == [['"Stop now', "a"], ["go", "b"], ['A nail of 6"', "c"]]


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.csv", "utterance,action\ncall me,call\nwrite,text\nring,call\n", "call me|write|ring"),
        ("a.csv", "id,comment,kind\n1,nice,a\n2,blurry,text\n3,good,b\n", "nice|blurry|good"),
        ("a.csv", "sentence\nWho?\ntext\nCall, text, email\n", "Who?|text|Call, text, email"),
        ("a.csv", "Sentences\nid,text\n1,Who?\n", "Who?"),
        ("a.txt", "Who?\nCall, text, email\nThanks, Bob\n", "Who?|Call, text, email|Thanks, Bob"),
        ("a.txt", "3.5\ta\tb\n2.0\tText\tc\n4.0\td\te\n", "a|Text|d"),
        ("a.tsv", 'text\tlabel\tnote\n"Stop\ta\t\nOf 6"\tb\t\nnull\ta\tx\n', '"Stop|Of 6"|null'),
    ],
)
def test_a_row_is_neither_taken_for_the_header_nor_joined(read, name, content, texts):
    assert [row.texts[0] for row in read(name, content, labelled=False)] == texts.split("|")


@pytest.mark.parametrize(
    ("content", "notice"),
    [
        ('text,label\nHi,a\n"one,a\ntwo",b\n', "lines 3 to 4: read as one row"),
        ('id,text\n1,Hi\n2,"one\n3,two"\n', "lines 3 to 4: read as one row"),
        ('id\ttext\tlabel\n1\t"one\ta\n2\ttwo"\tb\n', "line 2: each line is a row"),
        ('text\tlabel\n"Yes"\ta\n6" long\tb\n', "line 2: quotes are kept"),
        ('text\tlabel\n"a ""b"""\ta\n"Yes" I said\t"b"\n', "line 3: quotes are kept"),
        ("3.5\tA man\twalks.\tA man runs.\n", "line 1: what follows the second text"),
        ('3.5\t"Say ""no"""\tNo\n', "line 1: quotes are kept"),
    ],
)
def test_a_doubtful_reading_is_reported(read, caplog, content, notice):
    read("a.tsv", content, labelled=False)
    assert notice in caplog.text


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("header", [["text", "label"], ["label", "text"]])
def test_line_breaks_in_a_valid_file_get_no_notice(read, caplog, delimiter, header):
    texts = ["Plain", "Dear all,\nhello, again", "One; two\n\nthree; four", "Odd\rbreak", "a\r\nb"]
    rows = [[{"text": text, "label": "x"}[name] for name in header] for text in texts]
    content = as_csv([header, *rows], delimiter=delimiter)
    for name in ["a.csv", "a.tsv"]:
        assert values(read(name, content)) == [[" ".join(text.split()), "x"] for text in texts]
    assert not caplog.text


def test_labels_in_another_case_are_one_class(read, caplog):
    found = read("a.csv", "Text,Class\na,Spam\nb,spam \nc,spam\nd,1\ne,1.0\n")
    assert [row.gold for row in found] == ["spam", "spam", "spam", "1", "1"]
    assert "'Spam' is taken as 'spam'" in caplog.text


def test_columns_are_named_in_any_case_and_script(read):
    content = "Вопрос;Тип\nКто там?;кто\n".encode("cp1251")
    found = read("a.csv", content, encoding="cp1251", columns={"text": "вопрос", "label": "Тип"})
    assert values(found) == [["Кто там?", "кто"]]


def test_a_sheet_is_named_in_any_case(read):
    book = as_xlsx(a=[["text", "label"], ["x", 1]], b=[["text", "label"], ["y", 2.0]])
    assert values(read("a.xlsx", book, sheet="B")) == [["y", "2"]]


def test_a_plain_file_has_a_text_on_each_line(read):
    found = read("a.txt", "Well, who won?\n(Nobody)\n\n", labelled=False)
    assert values(found) == [["Well, who won?", ""], ["(Nobody)", ""]]


CONLLU = "# label = a\n" + "".join(
    f"{id_}\tw{id_}\t_\tX\t_\t_\t{head}\tdep\t_\t_\n"
    for id_, head in [("1", 0), ("2-3", "_"), ("2", 1), ("3", 1), ("4", 3), ("4.1", "_")]
)


PENN = "( (S\n  (A x)\n  (B y)) )\n\n(S z) (S \\))\n"
KLP = "s:2.5 |<| |BT:t| (S x) |ET| |,| |BT:t| (S |ET|) |ET| |>|\n"


def test_conllu_gives_its_words_and_its_comments_label(read):
    assert values(read("a.conllu", CONLLU)) == [["w1 w2 w3 w4", "a"]]


def test_penn_trees_may_span_or_share_lines(read):
    penn = read("a.mrg", PENN, labelled=False)
    assert [(row.id, *row.texts) for row in penn] == [(1, "x y"), (5, "z"), (5, ")")]
    assert Tree.parse(penn[0].items[0][""]) == Tree.parse("(S (A x) (B y))")


def test_kelp_gives_scored_pairs(read):
    assert values(read("a.klp", KLP)) == [["x", "|ET|", 2.5]]


def test_given_parses_and_trees_are_stored(read, tmp_path):
    data = Dataset(read("a.conllu", CONLLU), read("a.mrg", PENN, False) + read("a.klp", KLP))
    data.save(tmp_path / "stored.json")
    assert Dataset.load(tmp_path / "stored.json") == data


BAD = [
    ("a.label", "A:b ok\nA:b   \n", "line 2: the text is empty"),
    ("a.label", "Who won?\n", "line 1: expected 'CLASS:subclass question'"),
    ("a.label", "A:b" + " w" * 100_001, "line 1: the text has more than 100,000 words"),
    ("a.label", "A:b " + "w" * 10_001, "line 1: .* word of more than 10,000 characters"),
    ("a", "1.5\ta\tb\n1\ta\n", "line 2: expected a score and two texts"),
    ("a", "1.5\ta\tb\nnan\ta\tb\n", "line 2: the score 'nan'"),
    ("a", "\n", "no rows"),
    ("a.csv", "text,label\n", "no rows"),
    ("a.csv", "text,label\nWho won?,a\n  ,b\n", "line 3: the text is empty"),
    ("a.csv", "text,label\na,b\nc,\n", "line 3: the label is missing"),
    ("a.csv", "text,label\na,b\nWell, no,c\n", "line 3: 3 fields under a header of 2"),
    ("a.csv", 'text,label\n"Stop now,a\nb,c\n', "line 2: a quoted field does not end"),
    ("a.csv", "text,label\na,b\ntext,label\nc,d\n", "line 3: the header again"),
    ("a.csv", "text,label\na,b\nText,Label\nc,d\n", "line 3: the header again"),
    ("a.csv", "label,text,\na,Hello, world\nb,c,\n", "line 2: 3 fields under a header of 2"),
    ("a.csv", "Frage,Art\na,b\nc | d | e,f\ng,h\n", "no text column among 'Frage', 'Art'"),
    ("a.csv", "s1,s2,label\na,b,3.5\na,c,1\na,d,NA\n", "line 4: the score 'NA'"),
    ("a.xlsx", as_xlsx(True, a=[["text", "label"], ["=A9", "=B9"]]), "row 2: a formula that was"),
    ("a.csv", "text,kind\na,b\n", "no label column among 'text', 'kind'; name it with --label"),
    ("a.csv", "title,body,label\na,b,c\n", "the text may be in 'title', 'body'"),
    ("a.csv", "s1,s2,score,label\na,b,1,c\n", "choose with --label or --score"),
    ("a.csv", "s1;s2;score\na;b;1,234\n", "line 2: the score '1,234' may hold thousands"),
    ("a.txt", "| text | label |\n|---|:--|\n| a | b |\n", "a Markdown table is not read"),
    ("a.json", '[{"text": "a", "text": "b"}]', "the key 'text' occurs twice"),
    ("a.csv", b"text,label\na,bc\n\0d,ef\n", "not a text file"),
    ("a.csv", "text,label\na,b".encode("utf-16")[:-1], "line 2: not utf-16 text"),
    ("a.csv", b"\x89PNG\r\n\x1a\n\0\0", "not a text file"),
    ("a.jsonl", '{"text": "a", "label": "b"}\n{"text": "a",\n', "line 2: expected one JSON"),
    ("a.jsonl", '{"text": "a", "label": [["b"]]}\n', "line 1: .* is not a text, a label"),
    ("a.xlsx", SAVED["book.xlsx"][:-99], "not a whole .xlsx workbook"),
    ("a.xlsx", as_xlsx(a=[["text", "label"], ["#N/A", "b"]]), "sheet 'a', row 2: #N/A is not"),
    ("a.xlsx", as_xlsx(a=[HEADER], b=[HEADER]), "choose one of the sheets 'a', 'b'"),
    ("a.conllu", CONLLU + "\n" + CONLLU.replace("\t1\tdep", "\t4\tdep"), "line 9: .*cycle"),
    ("a.klp", "a |BT:t| " + "(x " * 10_001 + ")" * 10_001 + "|ET|", "more than 10,000 nodes"),
    ("a.klp", "a |BT:t| (COMP##x) |ET|", "line 1: the COMP label 'x'"),
]


@pytest.mark.parametrize(("name", "content", "cause"), BAD, ids=[row[2] for row in BAD])
def test_a_fault_is_named_with_its_place(read, name, content, cause):
    with pytest.raises(InputError, match=f"/{name}[,:] .*{cause}"):
        read(name, content)


def test_training_and_test_files_agree(tmp_path):
    train, test = tmp_path / "train.csv", tmp_path / "test.csv"
    train.write_text("text,label\na,Yes\nb,Yes\n")
    test.write_text("label,text\nyes,c\n")
    assert values(read_dataset(train, test, Layout(), Shape()).test) == [["c", "Yes"]]
    test.write_text(CLEAN)
    with pytest.raises(InputError, match="holds texts, but .* holds scored pairs of texts"):
        read_dataset(train, test, Layout(), Shape())


def test_the_real_files(public_data):
    def rows(name, **layout):
        return Data.read(public_data / name, Layout(**layout)).rows()

    train, test = rows("uiuc/train_5500.label"), rows("uiuc/TREC_10.label")
    assert (len(train), len(test), len({row.gold for row in train})) == (5452, 500, 6)
    assert any("sisterðcity" in row.texts[0] for row in train)  # its one byte of Latin-1
    fine = rows("uiuc/train_5500.label", columns={"label": "fine"})
    assert len({row.gold for row in fine}) == 50
    assert [row.gold for row in rows("kelp/TREC_10.coarse.klp.gz")] == [row.gold for row in test]


def test_mitchell_and_lapatas_phrases(read, public_data):
    content = (public_data / "phrases/mitchell-lapata-sim-ratings.txt").read_text()
    assert len(read("a.txt", content, format="phrases")) == 324
    verbs = read("a.txt", content, format="phrases", sheet="verbobjects")
    ratings = [int(row[-1]) for row in content.splitlines() if "knowledge use influence ex" in row]
    assert (len(verbs), len(ratings)) == (108, 18)
    assert values(verbs)[0] == ["use knowledge", "exercise influence", sum(ratings) / 18]
    assert [(word.head, word.relation) for word in verbs[0].items[0]] == [(-1, "root"), (0, "dobj")]
    with pytest.raises(InputError, match="line 2: expected a participant"):
        read("a.txt", content.replace("knowledge ", "", 1), format="phrases")
