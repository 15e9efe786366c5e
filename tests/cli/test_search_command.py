"""`search` on a user's file, and the index that it keeps."""

import csv
import io
import logging
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest
from click.testing import CliRunner
from samples import NEW_TEXTS, TEXTS

from treekernels import SearchIndex, WordSpace, cli
from treekernels.analysis.search import write_index
from treekernels.models import texts

QUERY = NEW_TEXTS[0]


@pytest.fixture(autouse=True)
def surroundings(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    caplog.set_level(logging.INFO)
    write(TEXTS)


@pytest.fixture
def run(small_parser):
    def output(*arguments, status=0, **more):
        arguments = ["search", *map(str, arguments), f"--parser-folder={small_parser.folder}"]
        result = CliRunner().invoke(cli.main, arguments, catch_exceptions=False, **more)
        assert result.exit_code == status, result.output
        return result.stderr if status else result.stdout

    return output


@pytest.fixture
def parsed(monkeypatch):
    """The texts that were given to the parser."""
    seen, parse = [], texts.parse_distinct
    monkeypatch.setattr(texts, "parse_distinct", lambda *a: seen.extend(a[0]) or parse(*a))
    return seen


def write(rows):
    with Path("data.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["id", "text"], [], *enumerate(rows)])


def table(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


@pytest.mark.parametrize("structure", [False, True])
def test_the_hits_are_the_twins_with_the_files_lines(run, small_parser, structure):
    options = ["--top", 3, *["--structure"] * structure]
    found = table(run("data.csv", QUERY, "--tsv", *options))
    hits = SearchIndex(TEXTS, parser=small_parser).search(QUERY, 3, structure=structure)
    assert [(int(row["line"]) - 3, row["text"], row["structure"]) for row in found] == [
        (hit.row, hit.text, hit.structure) for hit in hits
    ]
    assert [float(row["score"]) for row in found] == pytest.approx([hit.score for hit in hits])
    first, second, *_ = run("data.csv", QUERY, *options).splitlines()
    assert first.split()[:3] == [f"{hits[0].score:.3f}", "line", found[0]["line"]]
    assert "[" in first and second.strip() == hits[0].structure


def test_the_index_spares_the_parsing_and_follows_the_file(run, parsed, caplog):
    kept = "data.csv", QUERY, "--index", "index"
    assert run(*kept) == run("data.csv", QUERY)
    parsed.clear()
    assert run(*kept, "--jobs", 1) == run("index", QUERY)
    assert parsed == [QUERY] * 2 and "Renewing" not in caplog.text
    assert "index has the texts of data.csv as they were" in caplog.text

    write([added := QUERY.replace("?", "today ?"), *TEXTS[1:]])
    parsed.clear()
    printed = run(*kept)
    assert parsed == [added, QUERY] and "made from other data" in caplog.text
    assert printed == run("data.csv", QUERY) and " line 3 " in printed.splitlines()[0]

    for options in (["--kernel", "tfidf"], ["--lam", 0.9]):  # the first needs no parses
        parsed.clear()
        printed = run(*kept, *options)
        assert set(parsed) <= {QUERY} and printed == run("data.csv", QUERY, *options)
    assert "made from other options" in caplog.text
    assert SearchIndex.load("index").search(added)[0].row == 3


def test_renewing_an_earlier_releases_index_keeps_spacys_parses(run, parsed, monkeypatch):
    def as_released(index, folder):
        write_index(replace(index, tokenizer=1), folder)

    with monkeypatch.context() as patch:
        patch.setattr(import_module("treekernels.cli.search"), "write_index", as_released)
        run("data.csv", QUERY, "--index", "index")
    parsed.clear()
    run("data.csv", QUERY, "--index", "index", "--lam", 0.9)
    assert parsed == [QUERY]


def test_the_index_follows_the_word_space(run, small_space, caplog):
    (space := WordSpace.load(small_space)).save("space")
    plain = "data.csv", QUERY, "--kernel", "sptk_lct", "--space", "space"
    before = run(*plain, "--index", "index")
    assert run(*plain, "--index", "index") == before and "Renewing" not in caplog.text
    WordSpace(list(space), [[1.0]] * len(space)).save("space")
    assert before != run(*plain, "--index", "index") == run(*plain)


def test_a_pipe_is_never_taken_for_the_same(run):
    for text in ("red card", "a green card"):
        found = run("-", "card", "--kernel", "tfidf", "--index", "index", "--tsv", input=text)
        assert [row["text"] for row in table(found)] == [text]


def test_brackets(run, caplog):
    write(["(a) It rains.", "The bridge was built by soldiers.", "Soldiers built the bridge."])
    [hit, _] = table(run("data.csv", "(root nsubjpass prep_by)", "--tsv", "--top", 2))
    assert (hit["line"], hit["score"]) == ("4", "1")
    assert "The whole fragment is in 1 of 3 texts" in caplog.text
    assert run("data.csv", "(a) It rains.").startswith("1.000  line 3 ")
    Path("trees.mrg").write_text("(S (NP (N dogs))\n (VP (V bark)))\n(S (VP (V go) (NP (N home))))")
    assert run("trees.mrg", "(VP V NP)").startswith("1.000  line 3  [go] [home]")
    assert run("trees.mrg", "(S (NP (N we)) (VP (V go)))", "--structure").startswith(
        "1.000  line 1"
    )


def test_texts_stay_text(run):
    write(["=SUM(A1) \x1b[2J card"])
    assert "\x1b" not in run("data.csv", "card \x1b[2J", "--kernel", "tfidf", color=True)
    [hit] = table(run("data.csv", "card", "--kernel", "tfidf", "--tsv", color=True))
    assert hit["text"] == "'=SUM(A1) \x1b[2J card"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["data.csv", " "], "the query: the text is empty"),
        (["data.csv", "(root (nsubj"], "the query: 2 bracket(s) never closed"),
        (["data.csv", "a", "--fragment"], "a fragment is a tree in brackets"),
        (["data.csv", "a", "--kernel", "pooled", "--structure"], "need a kernel on trees"),
        (["data.csv", "a", "--kernel", "tuned_ptk_lct"], "no kernel on single texts"),
        (["data.csv", "a", "--index", "data.csv"], "is an input"),
        (["data.csv", "a", "--index", "."], "cannot be the current one"),
        (["data.csv", "a", "--allow-download"], "are for an index"),
        (["pairs.csv", "a"], "holds pairs; name one column"),
        ([".", "a"], "no index is there"),
        ([".", "a", "--lam", 0.5], "an index has its own texts, kernel and parser"),
    ],
)
def test_bad_input(run, parsed, arguments, message):
    Path("pairs.csv").write_text("text_a,text_b\none,two\n")
    assert message in run(*arguments, status=1)
    assert not parsed


def test_an_index_that_the_finder_has_shown_is_still_one(run):
    arguments = "data.csv", QUERY, "--kernel", "tfidf", "--index", "index"
    first = run(*arguments)
    Path("index/.DS_Store").touch()
    assert run(*arguments) == first
    Path("index/.git").mkdir()
    assert "is not a stored search index" in run(*arguments, "--text", "text", status=1)
