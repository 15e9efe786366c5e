import re

import pytest
from forests import read_klp_trees

from treekernels import InputError, Tree
from treekernels.trees.collapsing import collapse
from treekernels.trees.conllu_file import stream_conllu
from treekernels.trees.forms import FORMS, build_tree
from treekernels.trees.sentence import ROOT, Word


def sentence(text):
    """From words written as lemma/tag/head/relation, with heads from 1."""
    words = (word.split("/") for word in text.split())
    return [Word(lemma, lemma, tag, int(head) - 1, rel) for lemma, tag, head, rel in words]


HENDRIX = sentence(
    "what/WDT/2/det instrument/NN/5/dobj do/VBZ/5/aux Hendrix/NNP/5/nsubj "
    "play/VB/0/root ?/./5/punct"
)

# The paper's Figures 1, 2, 3 and 4. Figure 2 draws the relation before the tag, but the authors'
# data, which their results come from, has the tag first.
FIGURES = {
    "lct": """(LEX##play::v
        (LEX##instrument::n (LEX##what::w (POS##WDT) (SYNT##det)) (POS##NN) (SYNT##dobj))
        (LEX##do::v (POS##VBZ) (SYNT##aux))
        (LEX##hendrix::n (POS##NNP) (SYNT##nsubj))
        (POS##VB) (SYNT##root))""",
    "clct": """(COMP##root<play::v,*::*>
        (COMP##dobj<play::v,instrument::n>
            (COMP##det<instrument::n,what::w> (POS##WDT) (SYNT##det) (LEX##what::w))
            (POS##NN) (SYNT##dobj) (LEX##instrument::n))
        (COMP##aux<play::v,do::v> (POS##VBZ) (SYNT##aux) (LEX##do::v))
        (COMP##nsubj<play::v,hendrix::n> (POS##NNP) (SYNT##nsubj) (LEX##hendrix::n))
        (POS##VB) (SYNT##root) (LEX##play::v))""",
    "grct": """(SYNT##root
        (SYNT##dobj (SYNT##det (POS##WDT (LEX##what::w))) (POS##NN (LEX##instrument::n)))
        (SYNT##aux (POS##VBZ (LEX##do::v)))
        (SYNT##nsubj (POS##NNP (LEX##hendrix::n)))
        (POS##VB (LEX##play::v)))""",
    "cgrct": """(COMP##root<play::v,*::*>
        (COMP##dobj<play::v,instrument::n>
            (COMP##det<instrument::n,what::w> (POS##WDT (LEX##what::w)))
            (POS##NN (LEX##instrument::n)))
        (COMP##aux<play::v,do::v> (POS##VBZ (LEX##do::v)))
        (COMP##nsubj<play::v,hendrix::n> (POS##NNP (LEX##hendrix::n)))
        (POS##VB (LEX##play::v)))""",
    "loct": "(LEX##play::v (LEX##instrument::n (LEX##what::w)) (LEX##do::v) (LEX##hendrix::n))",
}


@pytest.mark.parametrize("form", FORMS)
def test_the_figures_of_the_paper(form):
    assert build_tree(HENDRIX, form) == Tree.parse(FIGURES[form])


def test_words_keep_their_positions():
    tree = build_tree(sentence("cup/NN/0/root of/IN/1/prep tea/NN/2/pobj"), "grct")
    assert [(n.label, n.position) for n in tree.nodes() if n.kind == "LEX"] == [
        ("cup::n", 0),
        ("tea::n", 2),
    ]


def links(text):
    words = collapse(sentence(text))
    return " ".join(
        f"{w.relation}({words[w.head].lemma},{w.lemma})" for w in words.values() if w.head != ROOT
    )


@pytest.mark.parametrize(
    ("spacy", "ud", "expected"),
    [
        (
            "cup/NN/0/root of/IN/1/prep tea/NN/2/pobj ././1/punct",
            "cup/NN/0/root of/IN/3/case tea/NN/1/nmod ././1/punct",
            "prep_of(cup,tea)",
        ),
        (
            "a/NN/0/root ,/,/1/punct b/NN/1/conj or/CC/3/cc c/NN/3/conj",
            "a/NN/0/root ,/,/3/punct b/NN/1/conj or/CC/5/cc c/NN/1/conj",
            "conj_or(a,b) conj_or({},c)",
        ),
        (
            "run/VB/0/root out/IN/1/prep of/IN/2/prep town/NN/3/pobj",
            "run/VB/0/root out/IN/4/case of/IN/2/fixed town/NN/1/obl",
            "prep_out_of(run,town)",
        ),
        (
            "eat/VBN/0/root just/RB/3/advmod by/IN/1/agent cat/NN/3/pobj",
            "eat/VBN/0/root just/RB/4/advmod by/IN/4/case cat/NN/1/obl:agent",
            "advmod(cat,just) prep_by(eat,cat)",
        ),
    ],
)
def test_both_label_schemes_fold_alike(spacy, ud, expected):
    assert links(spacy) == expected.format("b")
    assert links(ud) == expected.format("a")


def test_what_is_not_folded():
    assert links("look/VB/0/root at/IN/1/prep") == "prep(look,at)"
    assert links("but/CC/2/cc go/VB/0/root") == "cc(go,but)"
    assert (
        links("al/NNP/3/nmod:poss 's/POS/1/case hat/NN/0/root") == "nmod:poss(hat,al) case(al,'s)"
    )
    assert links("go/VB/0/root -/:/1/punct now/RB/2/advmod") == "advmod(go,now)"
    assert str(build_tree(sentence("?/./0/root"), "loct")) == "(LEX##?::.)"
    assert build_tree(HENDRIX, "loct", collapsed=False).size == len(HENDRIX)


def test_a_cycle_is_refused():
    with pytest.raises(InputError, match="cycle"):
        build_tree(sentence("a/X/0/root b/X/3/dep c/X/2/dep"), "lct")


def test_real_ud_sentences(public_data):
    path = public_data / "ud" / "en_ewt-ud-dev.conllu"
    sentences = list(stream_conllu(path))
    assert len(sentences) == path.read_text().count("# sent_id")
    for parse in sentences:
        tree = build_tree(parse, "clct")
        assert Tree.parse(str(tree)) == tree
        kept = sorted(node.position for node in tree.nodes() if node.kind == "LEX")
        words = collapse(parse)
        assert kept == list(words)
        folded = {part for word in words.values() for part in word.relation.split("_")[1:]}
        for index, word in enumerate(parse):
            if index not in words and word.form.lower() not in folded:
                assert word.relation.split(":")[0] in ("punct", "case", "cc", "fixed", "goeswith")
            marks = word.tag == "IN" and word.relation == "case"
            if marks and parse[word.head].relation in ("nmod", "obl") and index < word.head:
                assert index not in words
                assert word.form.lower() in folded


def test_the_authors_forms_follow_from_their_grct(public_data):
    def read_off(node, head, words):
        """A GRCT's words in order, as [key, tag, the head's entry, relation]."""
        entry = [None, None, head, node.label]
        for child in node.children:
            if child.kind == "POS":
                entry[:2] = child.children[0].label, child.label
                words.append(entry)
            else:
                read_off(child, entry, words)
        return words

    path = public_data / "kelp" / "TREC_10.coarse.klp.gz"
    theirs = {form: read_klp_trees(path, form) for form in FORMS}
    for row, grct in enumerate(theirs["grct"]):
        entries = read_off(grct, None, [])
        place = {id(entry): index for index, entry in enumerate(entries)} | {id(None): ROOT}
        parse = [Word(key, key[:-3], tag, place[id(head)], rel) for key, tag, head, rel in entries]
        for form in FORMS:
            # KeLP's files write the root's word second.
            text = re.sub(r"root<\*::\*,([^>]+)>", r"root<\1,*::*>", str(theirs[form][row]))
            assert str(build_tree(parse, form, collapsed=False)) == text
