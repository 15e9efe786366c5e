"""Universal Dependencies become Stanford's. The sentences are made up and model-labelled."""

import gzip
import random
import re

import conllu
import pytest

from treekernels import tree_from
from treekernels.trees.collapsing import collapse
from treekernels.trees.conllu_file import stream_conllu, write_conllu
from treekernels.trees.forms import build_tree
from treekernels.trees.sentence import ROOT, Word, as_released, dependents


def parse(text):
    """From words written as form/tag/head/relation, with heads from 1."""
    return [
        Word(form, form, tag, int(head) - 1, relation, "X")
        for form, tag, head, relation in (word.split("/") for word in text.split())
    ]


def links(sentence):
    words = collapse(sentence)
    return " ".join(
        f"{w.relation}({words[w.head].form},{w.form})" for w in words.values() if w.head != ROOT
    )


CASES = {
    # The copula
    "Al/NNP/3/nsubj is/VBZ/3/cop tall/JJ/0/root": "nsubj(tall,Al) cop(tall,is)",
    "who/WP/0/root is/VBZ/1/cop Al/NNP/1/nsubj": "cop(who,is) nsubj(who,Al)",
    "who/WP/4/nsubj is/VBZ/4/cop the/DT/4/det king/NN/0/root": (
        "cop(who,is) det(king,the) nsubj(who,king)"
    ),
    "men/NNS/0/root who/WP/4/nsubj are/VBP/4/cop kings/NNS/1/acl:relcl": (
        "nsubj(kings,who) cop(kings,are) rcmod(men,kings)"
    ),
    "where/WRB/0/root is/VBZ/1/cop Al/NNP/1/nsubj": "advmod(is,where) nsubj(is,Al)",
    "how/WRB/2/advmod old/JJ/0/root is/VBZ/2/cop Al/NNP/2/nsubj": (
        "advmod(old,how) dep(is,old) nsubj(is,Al)"
    ),
    "which/WDT/2/det town/NN/0/root is/VBZ/2/cop home/NN/2/nsubj": (
        "det(town,which) dep(is,town) nsubj(is,home)"
    ),
    "which/WDT/2/det town/NN/4/nsubj is/VBZ/4/cop home/NN/0/root": (
        "det(town,which) dep(is,town) nsubj(is,home)"
    ),
    "Al/NNP/6/nsubj is/VBZ/6/cop still/RB/6/advmod in/IN/6/case old/JJ/6/amod Lima/NNP/0/root "
    "and/CC/8/cc sings/VBZ/6/conj": (
        "nsubj(is,Al) advmod(is,still) amod(Lima,old) prep_in(is,Lima) conj_and(is,sings)"
    ),
    "what/WP/0/root is/VBZ/1/cop it/PRP/1/nsubj for/IN/1/case": "prep_for(is,what) nsubj(is,it)",
    "news/NN/5/nsubj:outer is/VBZ/5/cop that/IN/5/mark Al/NNP/5/nsubj won/VBD/0/root": (
        "nsubj(is,news) mark(won,that) nsubj(won,Al) ccomp(is,won)"
    ),
    # Names, dates and numbers
    "Dr./NNP/2/nmod:desc Ann/NNP/5/nsubj B./NNP/2/flat Lee/NNP/2/flat sang/VBD/0/root": (
        "nn(Lee,Dr.) nn(Lee,Ann) nn(Lee,B.) nsubj(sang,Lee)"
    ),
    "to/IN/2/case Los/NNP/4/obl Olmos/NNP/2/flat go/VB/0/root": "nn(Olmos,Los) prep_to(go,Olmos)",
    "Apollo/NNP/0/root 11/CD/1/flat": "num(Apollo,11)",
    "go/VB/0/root on/IN/4/case May/NNP/4/nmod:unmarked 5/CD/1/obl 1999/CD/4/nmod:unmarked": (
        "prep_on(go,May) num(May,5) num(May,1999)"
    ),
    "about/RB/3/advmod 2/CD/3/compound million/CD/4/nummod ants/NNS/0/root": (
        "quantmod(million,about) number(million,2) num(ants,million)"
    ),
    "walk/VB/0/root miles/NNS/1/obl:unmarked today/NN/1/obl:unmarked": (
        "npadvmod(walk,miles) tmod(walk,today)"
    ),
    # Prepositions
    "what/WP/3/obl we/PRP/3/nsubj wait/VBP/0/root for/IN/1/case": (
        "prep_for(wait,what) nsubj(wait,we)"
    ),
    "where/WRB/3/obl we/PRP/3/nsubj come/VBP/0/root from/IN/1/case": (
        "advmod(come,where) nsubj(come,we) prep(come,from)"
    ),
    "toys/NNS/0/root to/TO/3/mark play/VB/1/acl with/IN/3/obl": (
        "aux(play,to) vmod(toys,play) prep(play,with)"
    ),
    "猫/NN/3/nsubj が/IN/1/case 寝る/VB/0/root": "nsubj(寝る,猫) prep(猫,が)",
    "vi/VB/0/root a/IN/3/case Ana/NNP/1/obj": "prep(Ana,a) dobj(vi,Ana)",
    "go/VB/0/root because/IN/4/case of/IN/2/fixed rain/NN/1/obl": "prep_because_of(go,rain)",
    "sit/VB/0/root in/IN/3/case front/NN/1/obl of/IN/5/case Al/NNP/3/nmod": (
        "prep_in_front_of(sit,Al)"
    ),
    "sit/VB/0/root next/RB/1/advmod to/IN/4/case Al/NNP/2/obl": "prep_next_to(sit,Al)",
    "sit/VB/0/root on/IN/4/case the/DT/4/det top/NN/1/obl of/IN/6/case it/PRP/4/nmod": (
        "det(top,the) prep_on(sit,top) prep_of(top,it)"
    ),
    "win/VB/0/root by/IN/3/mark waiting/VBG/1/advcl": "prepc_by(win,waiting)",
    "go/VB/0/root if/IN/5/mark it/PRP/5/nsubj is/VBZ/5/aux raining/VBG/1/advcl": (
        "mark(raining,if) nsubj(raining,it) aux(raining,is) advcl(go,raining)"
    ),
    # Conjunctions
    "go/VB/0/root to/IN/3/case A/NN/1/obl &/CC/6/cc to/IN/6/case B/NN/3/conj": (
        "prep_to(go,A) conj_and(A,B)"
    ),
    "go/VB/0/root to/IN/3/case A/NN/1/obl or/CC/6/cc from/IN/6/case B/NN/3/conj": (
        "prep_to(go,A) prep(B,from) conj_or(A,B)"
    ),
    "both/CC/2/cc:preconj A/NN/0/root as/RB/6/cc well/RB/3/fixed as/IN/3/fixed B/NN/2/conj": (
        "preconj(A,both) conj_and(A,B)"
    ),
    # The others
    "sing/VB/0/root ``/NN/3/compound Help/NN/1/obj ''/NN/3/appos": "dobj(sing,Help)",
    "Al/NNP/3/nmod:poss 's/POS/1/case hat/NN/0/root": "poss(hat,Al)",
    "it/PRP/4/nsubj:pass was/VBD/4/aux:pass not/RB/4/advmod eaten/VBN/0/root up/RP/4/compound:prt "
    "by/IN/7/case Al/NNP/4/obl:agent": (
        "nsubjpass(eaten,it) auxpass(eaten,was) neg(eaten,not) prt(eaten,up) agent(eaten,Al)"
    ),
    "feed/VB/0/root all/PDT/4/det:predet farm/NN/4/compound cats/NNS/1/obj": (
        "predet(cats,all) nn(cats,farm) dobj(feed,cats)"
    ),
    "it/PRP/2/expl seems/VBZ/0/root odd/JJ/2/xcomp": "nsubj(seems,it) acomp(seems,odd)",
    "news/NN/0/root Al/NNP/3/nsubj won/VBD/1/acl": "nsubj(won,Al) ccomp(news,won)",
    "run/VB/0/root to/TO/3/mark win/VB/1/advcl": "aux(win,to) vmod(run,win)",
}


@pytest.mark.parametrize(("given", "expected"), CASES.items())
def test_each_construction(given, expected):
    assert links(parse(given)) == expected


def test_lemmas_and_split_words():
    states = [Word("States", "State", "NNPS", ROOT, "root", "PROPN")]
    assert str(build_tree(states, "loct")) == "(LEX##states::n)"
    split = parse("some/GW/0/root one/NN/1/goeswith")
    split[0] = split[0]._replace(lemma="someone")
    assert str(build_tree(split, "loct")) == "(LEX##someone::n)"


def test_questions_get_the_authors_trees(public_data):
    """Three of the authors' training questions, parsed here by UD's guidelines."""
    theirs = gzip.decompress((public_data / "kelp" / "train_5500.coarse.klp.gz").read_bytes())
    for question in (
        "when/WRB/5/advmod be/VBD/5/aux:pass ozzy/NNP/5/nsubj:pass osbourne/NNP/3/flat "
        "bear/VBN/0/root ?/./5/punct",
        "how/WRB/2/advmod old/JJ/0/root be/VBZ/2/cop stevie/NNP/2/nsubj wonder/NNP/4/flat",
        "how/WRB/2/advmod many/JJ/3/amod college/NNS/6/nsubj be/VBP/6/cop in/IN/6/case "
        "wyoming/NNP/0/root",
    ):
        assert f" {build_tree(parse(question), 'grct')} ".encode() in theirs
        assert f" {build_tree(as_released(parse(question)), 'grct')} ".encode() not in theirs


def test_any_parse_stays_a_tree():
    """A weak parser gives any relation to any word."""
    words, pick = [word for given in CASES for word in parse(given)], random.Random(0)
    for _ in range(2000):
        order = pick.sample(range(size := pick.randint(1, 9)), size)
        heads = {each: pick.choice(order[:at] or [ROOT]) for at, each in enumerate(order)}
        kept = collapse([pick.choice(words)._replace(head=heads[at]) for at in range(size)])
        place = {index: at for at, index in enumerate(kept)} | {ROOT: ROOT}
        dependents([word._replace(head=place[word.head]) for word in kept.values()])
        assert all(word.relation for word in kept.values())


NEGATED = "1\tNever\tnever\tADV\tRB\t_\t2\tadvmod\t_\t_\n2\tgo\tgo\tVERB\tVB\t_\t0\troot\t_\t_\n\n"
SPACYS = NEGATED.replace("advmod", "neg")


def relations(tree):
    return re.findall(r"SYNT##(\w+)", str(tree))


def test_the_whole_file_says_whether_it_is_in_ud(tmp_path):
    def first(text):
        (tmp_path / "a").write_text(text)
        parses = list(stream_conllu(tmp_path / "a"))
        write_conllu(tmp_path / "b", ["Never go"], parses[:1])
        assert list(stream_conllu(tmp_path / "b")) == parses[:1]  # as the workflow's stage has it
        return relations(build_tree(parses[0], "grct"))

    assert first(NEGATED * 2) == ["root", "neg"]
    assert first(NEGATED + SPACYS) == ["root", "advmod"]


def test_without_collapsing_the_relations_are_as_given():
    [sentence] = conllu.parse(NEGATED)
    assert relations(tree_from(sentence, "grct")) == ["root", "neg"]
    assert relations(tree_from(sentence, "grct", collapsed=False)) == ["root", "advmod"]
