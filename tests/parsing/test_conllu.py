"""The CoNLL-U reader."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treekernels import InputError
from treekernels.data.rows import Data
from treekernels.data.table import Layout
from treekernels.trees.conllu_file import stream_conllu, write_conllu
from treekernels.trees.forms import build_tree
from treekernels.trees.sentence import ROOT, Word
from treekernels.trees.tokens import plain_quotes

PLUS = "# global.columns = FORM ID NE:TAG DEPREL UPOS HEAD\n"
PLUS_ROWS = "# label = a\nBirds\t1\t*\tnsubj\tNOUN\t2\nsing\t2\t*\troot\tVERB\t0\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "a").write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(stream_conllu(tmp_path / "a"))

    return read


def lines(*rows):
    return "".join(f"{id_}\tw\t_\t_\tNN\t_\t{head}\tdep\t_\t_\n" for id_, head in rows)


def test_ranges_and_empty_nodes_are_not_words(read):
    rows = ("1", 0), ("2-3", "_"), ("2", 1), ("3", 1), ("4", 3), ("4.1", "_")
    assert read(lines(*rows)) == [[Word("w", "w", "NN", h, "dep") for h in (ROOT, 0, 0, 2)]]


@pytest.mark.parametrize(
    ("heads", "cause"),
    [((0, 3, 2), "cycle"), ((0, 9), "not a word"), ((0, "_"), "no head"), ((2, 1), "cycle")],
)
def test_a_broken_sentence_names_its_line(read, heads, cause):
    with pytest.raises(InputError, match=f"a, line 3: .*{cause}"):
        read(lines((1, 0)) + "\n" + lines(*enumerate(heads, 1)))


def test_further_roots_hang_on_the_first_that_is_not_punctuation(read):
    words = ("-", "punct"), ("Run", "ROOT"), (";", "punct"), ("hide", "root")
    rows = (f"{i}\t{w}\t_\t_\tVB\t_\t0\t{r}\t_\t_\n" for i, (w, r) in enumerate(words, 1))
    [sentence] = read("".join(rows))
    assert [word[3:5] for word in sentence] == [
        *((1, "punct"), (ROOT, "root"), (1, "punct"), (1, "parataxis"))
    ]
    assert str(build_tree(sentence, "loct")) == "(LEX##run::v(LEX##hide::v))"


def test_spaces_in_a_word_do_not_shift_its_columns(read):
    assert read("1\t10  000\t_\tNUM\tCD\t_\t0\troot\t_\t_") == [
        [Word("10  000", "10  000", "CD", ROOT, "root", "NUM")]
    ]


@pytest.mark.parametrize("name", ["a.conllup", "a.conllu", "a.txt", "a"])
def test_plus_is_read_by_its_columns(tmp_path, name):
    (tmp_path / name).write_text(PLUS + PLUS_ROWS + "\n" + PLUS_ROWS.replace("= a", "= b"))
    rows = Data.read(tmp_path / name, Layout(), labelled=True).rows()
    words = [
        Word("Birds", "Birds", "NN", 1, "nsubj", "NOUN"),
        Word("sing", "sing", "VB", ROOT, "root", "VERB"),
    ]
    assert [(row.gold, *row.items) for row in rows] == [("a", words), ("b", words)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("# global.columns = ID FORM NE\n1\tBirds\t*\n", "line 1: .*HEAD and DEPREL"),
        (PLUS + "\n" + PLUS_ROWS.replace("\t*", "", 1), "line 3: .*names 6 columns.* has 5"),
        ("# text = Birds\n", "no words"),
        ("1\t\t_\t_\tNN\t_\t0\troot\t_\t_", "word 1 has no form"),
    ],
)
def test_what_holds_no_parse_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_typographic_quotes_are_plain_in_the_parse_and_as_typed_in_the_text(tmp_path):
    (tmp_path / "a.conllu").write_text("1\tO’Neil\t_\tPROPN\tNNP\t_\t0\troot\t_\t_\n", "utf-8")
    [row] = Data.read(tmp_path / "a.conllu", Layout(), labelled=False).rows()
    word = Word("O'Neil", "O'Neil", "NNP", ROOT, "root", "PROPN")
    assert (*row.texts, *row.items) == ("O’Neil", [word])


PIECES = [
    *(piece.encode() for piece in [*"\t\n\r 012_-.#=\x85\u2028²", "  ", "\n\n", "9" * 5000, PLUS]),
    *(b"# text =", b"# format = treekernels parses\n# version = ", b"\xff", b"\0", b"\x1f\x8b"),
]
VALID = [lines((1, 2), ("2-3", "_"), (2, 0), (3, 2)).encode(), (PLUS + PLUS_ROWS).encode()]


@st.composite
def damaged(draw):
    content = draw(st.sampled_from(VALID))
    for _ in range(draw(st.integers(1, 4))):
        at, cut = draw(st.integers(0, len(content))), draw(st.integers(0, 3))
        content = content[:at] + draw(st.sampled_from([b"", *PIECES])) + content[at + cut :]
    return content


@settings(max_examples=500)
@given(st.binary() | damaged() | st.lists(st.sampled_from(PIECES + VALID)).map(b"".join))
def test_any_bytes_give_trees_or_our_own_error(read, content):
    sentences = []
    with suppress(InputError):
        sentences = read(content)
    for sentence in sentences:
        assert build_tree(sentence, "loct", collapsed=False).size == len(sentence)


# As a parser gives them. A lemma or a tag `_` is CoNLL-U's way of giving none.
CELLS = st.text(st.characters(exclude_categories=["Z", "Cc", "Cs"]), min_size=1, max_size=4)
CELLS = (CELLS | st.sampled_from(["#", "=", "1-2", "|", "None"])).map(plain_quotes)
SET = CELLS.filter("_".__ne__)


@st.composite
def sentences(draw):
    order = draw(st.permutations(range(draw(st.integers(1, 6)))))
    heads = {w: draw(st.sampled_from(order[:at] or [ROOT])) for at, w in enumerate(order)}
    return [Word(draw(CELLS), draw(SET), draw(SET), heads[w], draw(SET)) for w in sorted(order)]


@given(st.lists(st.tuples(st.text(st.characters(exclude_categories=["Cs"])), sentences())))
def test_what_is_written_is_read_back(tmp_path, rows):
    parses = [sentence for _, sentence in rows]
    write_conllu(tmp_path / "a", [text.replace("\0", "") for text, _ in rows], parses)
    assert list(stream_conllu(tmp_path / "a")) == parses
