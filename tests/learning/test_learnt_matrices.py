"""From a corpus to A_R and B_R: the sample, the phrases' vectors and the regression."""

import random
from collections import Counter

import numpy as np
import pytest
from corpora import count_files, read_files

from treekernels import FADD, FullAdditive, InputError, WordSpace
from treekernels.learning.full_additive import learn_matrices, write_matrices
from treekernels.space import chunks, phrase_vectors
from treekernels.space.build import factorise
from treekernels.space.corpus import Corpus, sample_sentences
from treekernels.space.phrase_vectors import Phrase, phrases_in
from treekernels.trees.forms import build_tree
from treekernels.trees.sentence import Word

SENTENCES = [["Cows", "eat"], ["So", "do", "hens"]]
LAYOUTS = {
    "plain": "Cows eat\n\nAlone\nSo do hens\n",
    "wacky": "".join(
        "<s>\n" + "".join(f"{w}\tNN\t{w.lower()}\n" for w in s) + "</s>\n" for s in SENTENCES
    ),
    "tree tagger": "".join(
        "".join(f"{w}\tNN\t{w.lower()}\n" for w in s) + ".\tSENT\t.\n" for s in SENTENCES
    ),
    "conllu": "".join(
        "# a\tb\tc\n" + "".join(f"{i}\t{w}" + "\t_" * 8 + "\n" for i, w in enumerate(s, 1)) + "\n"
        for s in SENTENCES
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_kind_of_corpus_gives_sentences(tmp_path, layout):
    (tmp_path / "corpus").write_text(LAYOUTS[layout], newline="\r\n")
    assert sorted(sample_sentences([tmp_path / "corpus"], 9, 0)) == ["Cows eat", "So do hens"]


def test_the_sample_is_even_and_seeded(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 3000)
    (tmp_path / "corpus").write_text("".join(f"line {n}\n" for n in range(4000)))
    sample = sample_sentences([tmp_path / "corpus"], 400, 0)
    quarters = Counter(int(text.split()[1]) // 1000 for text in set(sample))
    assert quarters.total() == 400 and all(70 < quarters[q] < 130 for q in range(4))
    assert sample[:50] == sample_sentences([tmp_path / "corpus"], 50, 0)
    assert sample != sample_sentences([tmp_path / "corpus"], 400, 1)


def test_phrases_are_close_pairs_under_their_usual_relation():
    def parse(relation):
        rows = [("cat", 4, "nsubj"), ("a", 2, "x"), ("b", 3, "x"), ("big", 4, relation)]
        return [Word(w, w, "N", *link) for w, *link in [*rows, ("dog", -1, "root")]]

    found = phrases_in(map(parse, ["nmod", "amod", "amod"]), collapsed=True)
    assert Phrase("amod", "dog::n", "big::n", head_first=False) in found
    assert sorted(phrase.modifier for phrase in found) == ["a::n", "b::n", "big::n"]


def random_corpus(path, words):
    pick = random.Random(0)
    lines = [
        pick.choices(words, range(1, len(words) + 1), k=pick.randint(1, 9)) for _ in range(400)
    ]
    path.write_text("".join(" ".join(line) + "\n" for line in lines))
    return lines


def test_a_phrases_contexts_are_counted_by_the_definition(tmp_path, monkeypatch):
    monkeypatch.setattr(phrase_vectors, "BATCH_TOKENS", 97)
    lines = random_corpus(tmp_path / "text", ["w1", "w2", "w3", "w4", "w5"])
    corpus = read_files([tmp_path / "text"], tmp_path)
    ranks, features, pairs = {w: n for n, w in enumerate(corpus.words())}, 4, [(0, 0), (1, 4)]
    expected = np.zeros((2, 2 * features + 1))
    for line in ([ranks[word] for word in line] for line in lines):
        for i, j in np.ndindex(len(line), len(line)):
            if 0 < j - i <= 3 and (line[i], line[j]) in pairs:
                row = expected[pairs.index((line[i], line[j]))]
                left, right = line[max(i - 2, 0) : i], line[j + 1 : j + 3]
                np.add.at(row, [rank for rank in left if rank < features], 1)
                np.add.at(row, [features + rank for rank in right if rank < features], 1)
                row[-1] += 1
    keys = np.array([first << 32 | second for first, second in pairs])
    assert np.array_equal(phrase_vectors._contexts(corpus, keys, 2, features).toarray(), expected)


def test_phrases_land_in_the_space_of_the_words(tmp_path):
    random_corpus(tmp_path / "text", [f"w{n}" for n in range(12)])
    counts = count_files([tmp_path / "text"], tmp_path, window=2, min_count=1, features=12)
    space, folding = factorise(counts, dim=6, context_power=0.75, singular_power=0.5, seed=0)
    folded = folding.vectors(counts.matrix)
    folded /= np.linalg.norm(folded, axis=1, keepdims=True)
    np.testing.assert_allclose(folded, [space[word] for word in counts.targets], atol=1e-4)
    frequent, rare, unknown = (Phrase("r", f"{w}::n", f"{w}::n", True) for w in ("w11", "w0", "z"))
    kept, vectors = phrase_vectors.phrase_vectors(
        [rare, frequent, unknown],
        Corpus(tmp_path / "corpus"),
        space,
        folding,
        window=2,
        min_count=9,
    )
    assert kept == [frequent] and np.linalg.norm(vectors) == pytest.approx(1)


def planted(noise):
    draw = np.random.default_rng(0)
    truth = {name: draw.normal(size=(4, 8)) for name in ("amod", "dobj", "rare")}
    relations = ["amod"] * 400 + ["dobj"] * 300 + ["rare"] * 20
    words = draw.normal(size=(720, 8))
    phrases = np.array([truth[name] @ x for name, x in zip(relations, words, strict=True)])
    phrases += noise * draw.normal(size=phrases.shape)
    links = [(name, f"head{at}", f"modifier{at}") for at, name in enumerate(relations)]
    return truth, (links, words, phrases, list(map(str, range(720))))


def test_planted_matrices_are_found():
    truth, data = planted(noise=0.1)
    matrices, _ = learn_matrices(*data, min_phrases=50, seed=0)
    assert matrices.relations == ["amod", "dobj"]
    for name, asked in (("amod", "amod"), ("dobj", "dobj"), ("dobj", "obj")):
        np.testing.assert_allclose(np.hstack(matrices.matrices(asked)), truth[name], atol=0.03)
    pooled = np.linalg.lstsq(data[1], data[2])[0].T
    np.testing.assert_allclose(np.hstack(matrices.matrices("rare")), pooled, atol=0.15)


def test_planted_lexical_functions_are_found():
    """An adjective acts on its head, and a verb on its object."""
    draw = np.random.default_rng(0)
    truth = dict(zip(["red", "fake", "eat", "cut"], draw.normal(size=(4, 4, 5)), strict=True))
    vectors = dict(zip(truth, draw.normal(size=(4, 4)), strict=True))

    def phrase(word, x):
        link, both = ("dobj", word, "it"), [*vectors[word], *x]
        if word in ("red", "fake"):
            link, both = ("amod", "it", word), [*x, *vectors[word]]
        return link, both, truth[word] @ [*x, 1]

    rows = [phrase(word, x) for word in truth for x in draw.normal(size=(100, 4))]
    links, words, phrases = zip(*rows, strict=True)
    units = np.array(phrases) / np.linalg.norm(phrases, axis=1, keepdims=True)
    how = {"groups": list(map(str, range(400))), "min_phrases": 50, "seed": 0}
    functions, _ = learn_matrices(links, np.array(words), np.array(phrases), **how)
    for word in truth:
        link, both, expected = phrase(word, draw.normal(size=4))
        np.testing.assert_allclose(
            functions(*np.split(np.array(both), 2), *link), expected, atol=0.03
        )
    errors = learn_matrices(links, np.array(words), units, **how)[1][0]
    assert errors["lexical function"] < 0.05 < 0.1 < errors["FADD"]


def test_the_errors_are_those_of_unseen_phrases():
    def errors(phrases):
        unit = phrases / np.linalg.norm(phrases, axis=1, keepdims=True)
        table = learn_matrices(relations, words, unit, groups, min_phrases=50, seed=0)[1]
        return {row["relation"]: row for row in table}

    _, (relations, words, phrases, groups) = planted(noise=0)
    assert errors(phrases)["amod"]["FADD"] < 0.01 < 0.5 < errors(phrases)["amod"]["ADD"]
    # With more columns than rows, a fit could repeat any phrase that it had seen.
    words, phrases = np.split(np.random.default_rng(1).normal(size=(720, 600)), [400], axis=1)
    assert errors(phrases)["(all)"]["FADD"] == pytest.approx(1, abs=0.03)
    with pytest.raises(InputError, match="3 frequent phrases, too few"):
        learn_matrices(relations[:3], words[:3], phrases[:3], groups[:3], min_phrases=1, seed=0)
    # Nor is a copy of a held-out phrase learnt from.
    words, phrases, groups = words[np.arange(720) // 4], phrases[np.arange(720) // 4], groups[:180]
    groups = np.repeat(groups, 4).tolist()
    relations = [("amod", "noun", f"adjective{at // 40}") for at in range(720)]
    assert min(errors(phrases)["(all)"][model] for model in ("FADD", "lexical function")) > 0.9


def test_learning_from_a_corpus_keeps_heads_and_modifiers_apart(tmp_path):
    """Each phrase has its modifier's contexts, and never occurs in the other order."""
    heads, modifiers = (range(start, start + 8) for start in (10, 20))
    pairs = [(f"w{head}", f"w{modifier}") for head in heads for modifier in modifiers]
    lines = [f"{m}a {m}b {m} {h} {m}c {m}d\n{h}a {h} {h}b\n" for h, m in pairs]
    (tmp_path / "text").write_text("".join(lines) * 3)
    counts = count_files([tmp_path / "text"], tmp_path, window=2, min_count=1, features=100)
    svd = {"dim": 40, "context_power": 1, "singular_power": 1, "seed": 0}
    space, folding = factorise(counts, **svd)
    space._save(tmp_path / "space", **folding._asdict())
    parses = [[Word(m, m, "J", 1, "amod"), Word(h, h, "N", -1, "root")] for h, m in pairs]
    settings = {"collapsed": True, "window": 2, "min_count": 3, "min_phrases": 9, "seed": 0}
    write_matrices(
        tmp_path / "matrices", parses, tmp_path / "corpus", tmp_path / "space", **settings
    )
    matrices, space = FullAdditive.load(tmp_path / "matrices"), WordSpace.load(tmp_path / "space")
    model = FADD(space, matrices)
    trees = [build_tree(parse, "grct") for parse in (parses[0], parses[1], parses[8])]
    _, same_head, same_modifier = model(trees)[0]
    assert same_head < 0.5 < 0.9 < same_modifier
    with pytest.raises(InputError, match="learnt in another word space"):
        FADD(WordSpace(list(space), [-vector for vector in space.values()]), matrices)
