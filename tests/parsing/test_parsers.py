"""Real Stanza and spaCy pipelines, the choice between them, and CoNLL-U."""

import json
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from hashlib import md5
from multiprocessing import get_context
from pathlib import Path

import pytest
import stanza
import tiny_stanza
import yaml

from treekernels import InputError, Tree
from treekernels.parsing.parsers import choose_parser, open_chosen, parse_texts
from treekernels.trees.conllu_file import read_conllu, write_conllu
from treekernels.trees.forms import build_tree
from treekernels.trees.sentence import ROOT, Word

SAMPLE = yaml.safe_load((Path(__file__).parents[1] / "sample/config.yaml").read_text())
SPACY = ["spacy", {"folder": None, **SAMPLE["spacy"]}]
STANZA = ["stanza", {"folder": None, "language": "en"}]
HUB_FILE = f"/stanfordnlp/stanza-en/resolve/v{stanza.__resources_version__}/models/default.zip"


@pytest.fixture(scope="module")
def stanza_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stanza")
    subprocess.run([sys.executable, tiny_stanza.__file__, folder], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module", params=["stanza", "spacy"])
def parser(request, tmp_path_factory):
    candidate = SPACY
    if request.param == "stanza":
        folder = str(request.getfixturevalue("stanza_folder"))
        candidate = ["stanza", {"folder": folder, "language": "en"}]
    record = tmp_path_factory.mktemp("parser") / "parser.json"
    choose_parser([candidate], record)
    return open_chosen(record, threads=1)


def test_both_parsers_give_the_same_tree(parser):
    [sentence] = parse_texts(parser, ["The dog sleeps near cats and goats ."])
    assert build_tree(sentence, "lct") == Tree.parse(
        """(LEX##sleep::v
            (LEX##dog::n (LEX##the::d (POS##DT) (SYNT##det)) (POS##NN) (SYNT##nsubj))
            (LEX##cat::n (LEX##goat::n (POS##NNS) (SYNT##conj_and)) (POS##NNS) (SYNT##prep_near))
            (POS##VBZ) (SYNT##root))"""
    )


def test_one_row_in_is_one_row_out(parser, tmp_path):
    known = tiny_stanza.treebank()[0]
    texts = [
        known[0],
        f"{known[1]}\n\n{known[2]}",
        "?",
        known[0],
        "It rained. Who left?",
        "_ # :-(",
    ]
    sentences = parse_texts(parser, texts)
    for text, sentence in zip(texts, sentences, strict=True):
        assert "".join(word.form for word in sentence) == "".join(text.split())
        assert [word.relation for word in sentence if word.head == ROOT] == ["root"]
    write_conllu(tmp_path / "a.conllu", [" ".join(text.split()) for text in texts], sentences)
    assert read_conllu(tmp_path / "a.conllu") == sentences
    with pytest.raises(InputError, match="text 2 is empty"):
        parse_texts(parser, ["Who won?", "  "])


@pytest.fixture
def choose(server, cache, monkeypatch):
    """Chooses in a process of its own, because both libraries read their addresses on import."""
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("STANZA_RESOURCES_URL", server.url)
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        yield lambda *arguments: process.submit(choose_parser, *arguments).result()


def test_a_refused_model_falls_back_unless_it_is_the_only_one(choose, server, cache, tmp_path):
    import spacy

    spacy.blank("en").to_disk(tmp_path / "blank")
    server.pages[HUB_FILE] = (403, {}, b"")
    record = tmp_path / "parser.json"
    why = "stanza: the model hub answered 403 for stanfordnlp/stanza-en"

    with pytest.raises(InputError, match=f"no parser's model is available. {why}"):
        choose([STANZA], record)
    assert not record.exists()

    choose([STANZA, ["spacy", {"folder": str(tmp_path / "blank")}]], record)
    choice = json.loads(record.read_text())
    assert (choice["name"], choice["passed_over"]) == ("spacy", [why])
    assert list(cache.iterdir()) == []


def test_stanza_is_downloaded_checked_and_cached(choose, server, cache, stanza_folder, tmp_path):
    index = json.loads((stanza_folder / "resources.json").read_text())
    index["url"] = server.url + "/{filename}"
    for stage in tiny_stanza.STAGES:
        server.pages[f"/{stage}/tiny.pt"] = model = (
            stanza_folder / "en" / stage / "tiny.pt"
        ).read_bytes()
        index["en"][stage]["tiny"]["md5"] = md5(model).hexdigest()
    server.pages[f"/resources_{stanza.__resources_version__}.json"] = json.dumps(index).encode()
    server.pages[HUB_FILE] = (200, {"X-Repo-Commit": "0" * 40, "ETag": '"0"'}, b"zip")
    record = tmp_path / "parser.json"

    whole, server.pages["/pos/tiny.pt"] = server.pages["/pos/tiny.pt"], b"an error page"
    with pytest.raises(InputError, match="is available. stanza: md5 for"):
        choose([STANZA], record)
    assert list(cache.iterdir()) == []

    server.pages["/pos/tiny.pt"] = whole
    choose([STANZA], record)
    record.unlink()
    server.asked.clear()
    choose([STANZA], record)
    assert (json.loads(record.read_text())["name"], server.asked) == ("stanza", [])


def conllu_lines(*rows):
    return "".join(f"{id_}\tw\t_\tX\t_\t_\t{head}\tdep\t_\t_\n" for id_, head in rows)


def test_ranges_and_empty_nodes_are_not_words(tmp_path):
    rows = ("1", 0), ("2-3", "_"), ("2", 1), ("3", 1), ("4", 3), ("4.1", "_")
    (tmp_path / "a").write_text(conllu_lines(*rows))
    assert read_conllu(tmp_path / "a") == [[Word("w", "w", "X", h, "dep") for h in (ROOT, 0, 0, 2)]]


@pytest.mark.parametrize(
    ("heads", "cause"),
    [((0, 3, 2), "cycle"), ((0, 9), "not a word"), ((0, "_"), "no head"), ((0, 0), "one root")],
)
def test_a_broken_sentence_names_its_line(tmp_path, heads, cause):
    (tmp_path / "a").write_text(conllu_lines((1, 0)) + "\n" + conllu_lines(*enumerate(heads, 1)))
    with pytest.raises(InputError, match=f"a, line 3: .*{cause}"):
        read_conllu(tmp_path / "a")
