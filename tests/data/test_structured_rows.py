"""Rows with entities, groups, queries, numbers and several labels."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from treekernels import InputError
from treekernels.data import datasets
from treekernels.data.datasets import Dataset, Row, groups_of
from treekernels.data.rows import Data, Shape
from treekernels.data.table import Layout
from treekernels.data.task_files import read_dataset
from treekernels.trees.tokens import entities_of, tagged

CAT = "The <e1>cat</e1> has <e2>soft fur</e2>."
OFFSETS = "text,e1_start,e1_end,e2_start,e2_end,label\n"


@pytest.fixture
def read(tmp_path):
    def data(content, name="data.txt", **layout):
        (tmp_path / name).write_bytes(content.encode())
        return Data.read(tmp_path / name, Layout(**layout))

    return data


def test_each_way_to_give_entities(read):
    semeval = f'1\t"{CAT}"\r\nPart(e2,e1)\r\nComment: a "b"\r\n\r\n'
    offsets = {"e1_start": "a", "e1_end": "b", "e2_start": "c", "e2_end": "d"}
    for data in (
        read(semeval),
        read(f"sentence\trelation\n{CAT}\tPart(e2,e1)\n"),
        read(OFFSETS + 'The  cat has soft fur.,5,8,13.0,21,"Part(e2,e1)"\n'),
        read(OFFSETS + '  The cat has soft fur.,6,9,14,22,"Part(e2,e1)"\n'),
        read(OFFSETS.replace(",", ", ") + 'The cat has soft fur., 4, 7, 12, 20, "Part(e2,e1)"'),
        read('text,a,b,c,d,y\nThe cat has soft fur.,4,7,12,20,"Part(e2,e1)"', columns=offsets),
    ):
        assert data.shape == Shape(entities=True)
        assert [(row.gold, *row.texts) for row in data.rows()] == [("Part(e2,e1)", CAT)]


def test_semevals_unlabelled_file(tmp_path):
    (path := tmp_path / "TEST_FILE.txt").write_text(f'8001\t"{CAT}"\n8002\t"He said "{CAT}""\n')
    rows = Data.read(path, Layout(), labelled=False).rows()
    assert [row.texts[0] for row in rows] == [CAT, f'He said "{CAT}"']


def test_semevals_own_files(public_data):
    files = (public_data / "semeval2010" / f for f in ("TRAIN_FILE.TXT", "TEST_FILE_FULL.TXT"))
    data = read_dataset(*files, Layout(), Shape(entities=True))
    assert (len(data.train), len(data.test), len({r.gold for r in data.train})) == (8000, 2717, 19)


@given(st.text("ab c\n", min_size=1, max_size=12), st.data())
def test_spans_come_back_from_their_tags(text, data):
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    spans = data.draw(edges), data.draw(edges)
    words = [" ".join(text[slice(*span)].split()) for span in spans]
    if not all(words):
        with pytest.raises(InputError, match="no text between"):
            entities_of(tagged(text, *spans))
        return
    plain, *found = entities_of(tagged(text, *spans))
    assert [plain, *(plain[slice(*span)] for span in found)] == [" ".join(text.split()), *words]


@pytest.mark.parametrize(
    ("content", "layout", "message"),
    [
        (f"text,label\n{CAT},a\nno tags,b\n", {}, "line 3: the tag <e1> is missing"),
        ("text,label\n<e1>a</e1> <e2>b,x\n", {}, "line 2: the tag </e2> is missing"),
        (f"text,label\n{CAT} <e1>it</e1>,x\n", {}, "line 2: the tag <e1> occurs 2 times"),
        ("text,label\n</e1>a<e1> <e2>b</e2>,x\n", {}, "line 2: there is no text between <e1>"),
        (OFFSETS + "a b,0,1,2,4,x\n", {}, "line 2: the entity from 2 to 4 is empty, or outside"),
        (OFFSETS + "a b,0,1,,3,x\n", {}, "line 2: e2_start is '', not a whole number"),
        (OFFSETS + f"{CAT},0,1,2,3,x\n", {}, "line 2: .* tags as well as offsets"),
        ("text,a,label\nb,0,x\n", {"columns": {"e1_start": "a"}}, "no e1_end column"),
        (f'1\t"{CAT}"\nA\nB\n', {}, "line 3: expected a number, a tab and a text"),
        (f'1\t"{CAT}"\n2\t"{CAT}"\nA\n', {}, "line 1: the label is missing"),
        ("text,label,d\na,x,\n", {"columns": {"group": "d"}}, "line 2: the group is missing"),
        ("text,label\na,1\n", {"rank": True}, "a query and a candidate"),
        ("text_a,text_b,label\na,b,good\n", {"rank": True}, "line 2: the score 'good'"),
        ("qtext,label,atext\na,1,b\n", {"rank": True}, "--text-a and --text-b"),
        ("text,score\na,1\n", {"label_separator": ";"}, "for labels, not for scores"),
        ('text,y\na,"[0, 1, 1]"\nb,"[1, 0]"', {}, "line 3: .* not all as many"),
        ('[{"text": "a", "label": "b"}, 3]', {}, "item 2: expected an object"),
        ('[\n{"text": "a",\n"label"}]', {}, "one JSON array .* on line 3"),
        ('{"text": "a", "label": ["x"]}\n{"text": "b", "label": []}', {}, "line 2: the label is m"),
    ],
)
def test_what_is_refused(read, content, layout, message):
    with pytest.raises(InputError, match=message):
        read(content, **layout).rows()


@pytest.mark.parametrize(
    ("content", "notice"),
    [
        (OFFSETS + "cats run,0,3,5,8,x\n", "line 2: an entity starts or ends inside a word"),
        (OFFSETS + "кошки бегут,0,3,6,11,x\n", "line 2: an entity starts or ends inside a word"),
        (OFFSETS + "猫が走る,0,1,2,4,x\n", ""),
        (OFFSETS + '"a\r\nbb cc",0,1,3,5,x\n', "line 2: an entity follows a line break"),
        (OFFSETS + '"a\nbb cc",0,1,2,4,x\n', ""),
        (
            "text,label\na,x\nb,y\nc,x#y\n",
            "'x#y' is one class; for several, give --label-separator",
        ),
        ("text,label\na,0.25\nb,1\n", "for numbers, name the column as --score"),
        ("text,label\na,C\nb,C#\nc,x;y\n", ""),
    ],
)
def test_notices(read, caplog, content, notice):
    read(content).rows()
    assert notice in caplog.text and bool(notice) == bool(caplog.text)


def test_each_way_to_give_several_labels(read, tmp_path):
    objects = [{"text": "a", "intents": ["y", "x"]}, {"text": "b"}, {"text": "c", "intents": ["x"]}]
    for data in (
        read(json.dumps(objects, indent=1)),
        read(json.dumps(objects), "data.json"),
        read("\n".join(map(json.dumps, objects))),
        read("text,label\na,y ; x;x\nb,\nc,X;\n", label_separator=";"),
        read('text,label\na,"[""y"", ""x""]"\nb,\nc,"[""x""]"\n'),
        read("text\tlabel\na\t['y', 'x']\nb\t[]\nc\t['x']\n"),
        read("__label__y __label__x a\nb\n__label__x c\n"),
    ):
        assert data.shape == Shape(sets=True)
        assert [row.gold for row in data.rows()] == [("x", "y"), (), ("x",)]
    (stored := Dataset(data.rows(), [])).save(tmp_path / "stored.json")
    assert Dataset.load(tmp_path / "stored.json") == stored


def test_lists_of_one_are_classes_unless_the_training_file_has_sets(read, tmp_path):
    assert read('{"text": "a", "label": ["x"]}', "test").rows()[0].gold == "x"
    read('{"text": "a", "label": ["x", 2]}', "train")
    data = read_dataset(tmp_path / "train", tmp_path / "test", Layout(), Shape(sets=True))
    assert [row.gold for row in data.train + data.test] == [("2", "x"), ("x",)]


def test_a_texts_score_is_learnt_only_without_a_label(read):
    assert read("text,score\na,3\n").rows()[0].gold == 3.0
    assert read("text,score,label\na,3,x\n").rows()[0].gold == "x"


def test_a_candidates_relevance_may_be_a_boolean(read):
    ranked = read('{"text_a": "a", "text_b": "b", "label": true}', rank=True)
    assert ranked.shape == Shape(True, True, ranked=True) and ranked.rows()[0].gold == 1.0


def test_rows_stay_together_by_sentence_and_group(read):
    other = "<e2>The cat</e2> has soft <e1>fur</e1>."
    lines = [f"{CAT},x,1", f"{other},y,2", *(f"<e1>a</e1> <e2>{n}</e2>,x,{n}" for n in (2, 3))]
    lines += [
        f"<e1>{word}</e1> <e2>it</e2>,x,{word}"
        for word in ("sell", "buy", "keep", "hide", "paint", "drop", "lift", "wash")
    ]
    rows = read("text,label,doc\n" + "\n".join(lines), columns={"group": "doc"}).rows()
    first, second, third, fourth, *_ = groups_of(rows, ranked=False).numbers
    assert first == second == third != fourth


def test_a_query_is_held_out_with_all_its_candidates():
    pairs = [Row(n, n % 2.0, [f"query {n // 10}", f"answer {n}"]) for n in range(100)]
    split = datasets.held_out(Dataset(pairs, []), 0.2, 0, ranked=True)
    assert len(split.test) == 20 and len({row.texts[0] for row in split.test}) == 2
