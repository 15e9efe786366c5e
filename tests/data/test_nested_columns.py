"""Paths into JSON, joined columns, structures in a label's cell, and what offsets count."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_doubtful_files import as_jsonl
from test_formats import as_csv

from treekernels import InputError
from treekernels.data.columns import OFFSETS
from treekernels.data.offsets import with_tags
from treekernels.trees.tokens import tagged


def test_a_path_leads_into_json_or_into_a_cell(cells):
    post = {"body": {"en.GB": "Hi"}, "tags": [{"name": "a"}, {"name": "b"}]}
    for name, content in [
        ("a.jsonl", as_jsonl([{"post": post}])),
        ("a.csv", as_csv([["id", "post"], [1, json.dumps(post)]])),
        ("a.txt", as_csv([["id", "post"], [1, repr(post)]], delimiter="\t")),
    ]:
        for path, gold in [("post.tags.name", ("a", "b")), ("post.tags.1.name", "b")]:
            columns = {"text": "post.body.en.GB", "label": path}
            assert cells(name, content, columns=columns) == [["Hi", gold]]
    with pytest.raises(InputError, match="no row has a value for .*'post.bod'.*'post.tags.name'"):
        cells(name, content, columns={"text": "post.bod"})


def test_columns_are_joined_in_the_order_given(cells):
    content = "subject,text,label\nLate,My box,x\n,No subject,y\n"
    found = cells("a.csv", content, columns={"text": ["text", "subject"]})
    assert found == [["My box Late", "x"], ["No subject", "y"]]
    for names, fault in [(["text", "Text"], "twice"), (["text", "label"], "two roles")]:
        with pytest.raises(InputError, match=fault):
            cells("a.csv", content, columns={"text": names})


def annotated(text, *answers, cancelled=()):
    def annotation(choices):
        result = [{"value": {"choices": choices}}]
        return {"result": result, "was_cancelled": choices in cancelled}

    return {"data": {"review": text, "stars": 3}, "annotations": list(map(annotation, answers))}


def test_label_studios_export(cells):
    tasks = [annotated("a", ["x"], ["x"]), annotated("b", ["x"], ["y"], cancelled=[["x"]])]
    assert cells("a.json", json.dumps(tasks), True) == [["a", "x"], ["b", "y"]]
    assert cells("a.json", json.dumps([annotated("c")])) == [["c"]]
    untexted = json.dumps([annotated("") | {"data": {}}, *tasks])
    assert len(cells("a.json", untexted, skip_incomplete=True)) == 2
    disputed = json.dumps([*tasks, annotated("c", ["x"], ["y"])])
    with pytest.raises(InputError, match="item 3: .* several answers differ"):
        cells("a.json", disputed)
    first = {"label": "annotations.0.result.value.choices"}
    assert cells("a.json", disputed, columns=first)[2] == ["c", "x"]


@pytest.mark.parametrize(
    "cell",
    ['{"choices": ["y", "x"]}', "('x', 'y')", "{'x', 'y'}", "['x'\n 'y']", '{"x":1,"y":1,"z":0}'],
)
def test_a_structure_beside_plain_labels_is_a_set(cells, cell):
    content = as_csv([["text", "label"], ["a", "x"], ["b", cell]])
    assert cells("a.csv", content) == [["a", ("x",)], ["b", ("x", "y")]]


@pytest.mark.parametrize("cell", ['{"name": "x"}', '[{"id": 1}]', "[x, y]", "{x,y}", '["x", "y'])
def test_a_structure_is_never_a_class(cells, cell):
    with pytest.raises(InputError, match="line 3: .* is not a text, a label or a score; "):
        cells("a.csv", as_csv([["text", "label"], ["a", "x"], ["b", cell]]))


@pytest.mark.parametrize("label", ["(0, 5]", "[0, 5)", "[deleted]", "(none)", "(1)"])
def test_a_class_may_have_brackets(cells, label):
    assert cells("a.csv", as_csv([["text", "label"], ["a", label]])) == [["a", label]]


@pytest.mark.parametrize("form", ["[{}, {}]", "[{}. {}.]", "[{}.0,{}.0]"])
def test_lists_of_0_and_1_are_sets_of_positions(cells, form):
    rows = [["text", "labels"], *(["a", form.format(*marks)] for marks in ["10", "01", "00"])]
    assert [gold for _, gold in cells("a.csv", as_csv(rows))] == [("0",), ("1",), ()]


def test_lists_of_numbers_that_differ_in_length_are_labels(cells):
    content = as_jsonl({"text": "a", "labels": labels} for labels in ([0, 1], [1]))
    assert [gold for _, gold in cells("a.jsonl", content)] == [("0", "1"), ("1",)]


def test_several_columns_are_a_set_of_labels(cells):
    def read(*rows):
        content = as_csv([["text", "A", "B"], *(["t", *row] for row in rows)])
        return [gold for _, gold in cells("a.csv", content, columns={"label": ["a", "b"]})]

    assert read([1, 0], ["TRUE", "x"], ["", 0.0]) == [("A",), ("A", "B"), ()]
    assert read(["pay", "post"], ["no", ""]) == [("pay", "post"), ("no",)]
    with pytest.raises(InputError, match="line 3: the label 'B' is marked '-1', and not 0 or 1"):
        read([1, 0], [0, -1])


TOKENS = ["New York", "-LRB-", "NY", "-RRB-", "is", "a", "big", "city"]
RELATION = [["<e1>New York</e1> ( NY ) is a <e2>big city</e2>", "is"]]


def tacred(*edges):
    names = ["subj_start", "subj_end", "obj_start", "obj_end"]
    return {"token": TOKENS, "relation": "is", **dict(zip(names, edges, strict=True))}


@pytest.mark.parametrize(
    "row",
    [
        {"token": TOKENS, "h": {"pos": [0, 1]}, "t": {"pos": [6, 8]}, "relation": "is"},
        {"text": "New York ( NY ) is a big city", "h": {"pos": [0, 8]}, "t": {"pos": [21, 29]}},
        {"tokens": TOKENS, **dict(zip(OFFSETS, [0, 1, 6, 8], strict=True))},
        tacred(0, 0, 6, 7),
        tacred(0, 1, 6, 8),
    ],
)
def test_relations_in_nested_keys_and_lists_of_tokens(cells, row):
    row = row | {"relation": "is"}
    assert cells("a.txt", as_jsonl([row])) == RELATION
    assert cells("a.csv", as_csv([row, row.values()])) == RELATION


def test_an_end_that_may_or_may_not_be_included_is_refused(cells):
    with pytest.raises(InputError, match="--offsets tokens-inclusive"):
        cells("a.json", content := json.dumps([tacred(0, 1, 5, 6)]))
    assert cells("a.json", content, offsets="tokens-inclusive")[0][0].endswith("big</e2> city")


@pytest.mark.parametrize(
    ("text", "edges", "unit"),
    [
        ("😀 The cat has fur", [7, 10, 15, 18], "utf-16"),
        ("Café cat has fur", [6, 9, 14, 17], "utf-8"),
    ],
)
def test_offsets_in_other_units_are_refused_until_those_are_named(cells, text, edges, unit):
    expected = [[text.replace("cat has fur", "<e1>cat</e1> has <e2>fur</e2>")]]
    with pytest.raises(InputError, match=f"line 2: .*--offsets {unit}"):
        cells("a.csv", content := as_csv([["text", *OFFSETS], [text, *edges]]))
    assert cells("a.csv", content, offsets=unit) == expected
    assert cells("a.csv", as_csv([["text", *OFFSETS], [text, *(x - 1 for x in edges)]])) == expected


@settings(max_examples=50)
@given(st.text("aé 猫😀", min_size=1, max_size=8), st.data())
def test_any_span_is_found_in_each_unit(text, data):
    span = sorted(data.draw(st.sets(st.integers(0, len(text)), min_size=2, max_size=2)))
    for unit, codec, size in [("utf-16", "utf-16-le", 2), ("utf-8", "utf-8", 1)]:
        edges = [str(len(text[:at].encode(codec)) // size) for at in span]
        assert with_tags(text, edges * 2, unit) == tagged(text, span, span)
