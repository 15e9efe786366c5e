"""Converting Universal Dependencies (UD) to the Stanford dependencies of the authors' trees.

The two differ in the names of relations, and in which word heads a name, a date or a clause with
a copula. The rules that name words or tags are for English, and the others hold in any language.
"""

import re

from treekernels.trees.sentence import ROOT, Sentence, dependents

FOLDED = ""  # the relation of a word that another word's relation or lemma now stands for

# A subtype that is not listed goes by its main type, and that by its own name.
_RENAMED = {
    **{"obj": "dobj", "nummod": "num", "fixed": "mwe", "acl": "vmod", "case": "prep"},
    **{"nsubj:pass": "nsubjpass", "csubj:pass": "csubjpass", "aux:pass": "auxpass"},
    **{"acl:relcl": "rcmod", "advcl:relcl": "rcmod", "compound:prt": "prt"},
    **{"det:predet": "predet", "cc:preconj": "preconj", "nmod:poss": "poss", "det:poss": "poss"},
    **{"obl:tmod": "tmod", "nmod:tmod": "tmod", "obl": "npadvmod", "nmod": "npadvmod"},
    **dict.fromkeys(("compound", "flat", "nmod:desc"), "nn"),
    **dict.fromkeys(("list", "vocative", "orphan", "reparandum", "dislocated"), "dep"),
}
_SUBJECTS = "nsubj", "csubj", "expl"
_OF_A_CLAUSE = *_SUBJECTS, "aux", "mark", "advcl", "parataxis", "discourse", "vocative", "cc"
_MONTHS = "january february march april may june july august september october november december"
_DATES = {*_MONTHS.split(), "a.m.", "p.m."}
_TIMES = re.compile(
    "(mon|tues|wednes|thurs|fri|satur|sun|to|yester)?day|tomorrow|tonight|morning|afternoon|"
    "evening|night|time|second|minute|hour|week|weekend|month|year|spring|summer|autumn|winter"
)
# Prepositions of several words that UD parses as two phrases.
_COMPLEX = {
    *("in_front_of", "on_top_of", "on_behalf_of", "in_spite_of", "in_addition_to", "by_means_of"),
    *("next_to", "close_to", "ahead_of", "regardless_of", "away_from", "apart_from", "far_from"),
}
_AND = {"&", "as_well_as"}
_QUOTES = "``", "''"  # as Penn writes them. A parser that has never seen them takes them for nouns


def to_stanford(sentence: Sentence) -> Sentence:
    """Convert a parse in UD, and fold its prepositions into relations. Each word keeps its place.

    Conjunctions and punctuation are left to `collapse`.
    """
    parse = _Parse(sentence)
    for rule in (
        *(_join_split_word, _head_name, _head_date, _head_copula),
        *(_fold_case, _fold_mark, _fold_complex, _join_conjunction),
    ):
        for index in range(len(sentence)):
            rule(parse, index)
    return [
        word._replace(
            relation=_relation(parse, index),
            lemma=word.form if word.tag == "NNPS" else word.lemma,  # the United States
        )
        for index, word in enumerate(parse.words)
    ]


class _Parse:
    """A parse that is being edited, and stays a tree."""

    def __init__(self, sentence: Sentence) -> None:
        self.words, self._below = list(sentence), dependents(sentence)
        self.rename(self._below[ROOT][0], "root")

    def kind(self, index: int) -> str:
        """A word's relation, without its subtype."""
        return self.words[index].relation.partition(":")[0]

    def below(self, index: int, *kinds: str) -> list[int]:
        """A word's dependents in order: all, or those with one of these relations."""
        return sorted(i for i in self._below[index] if not kinds or self.kind(i) in kinds)

    def spelling(self, *indices: int) -> str:
        """Join some words, and the rest of their fixed expressions, as in `out_of`."""
        indices += tuple(i for index in indices for i in self.below(index, "fixed"))
        return "_".join(self.words[i].form.lower() for i in sorted(indices))

    def attach(self, index: int, head: int, relation: str | None = None) -> None:
        word = self.words[index]
        self._below[word.head].remove(index)
        self._below[head].append(index)
        self.words[index] = word._replace(head=head, relation=relation or word.relation)

    def rename(self, index: int, relation: str) -> None:
        self.words[index] = self.words[index]._replace(relation=relation)

    def fold(self, *indices: int) -> None:
        """Drop some words, with the rest of their fixed expressions."""
        for index in (*indices, *(i for each in indices for i in self.below(each, "fixed"))):
            self.rename(index, FOLDED)

    def promote(self, index: int, relation: str, taking: list[int]) -> None:
        """Swap a word with its head, which gets `relation` and gives up the dependents `taking`."""
        former = self.words[index].head
        self.attach(index, self.words[former].head, self.words[former].relation)
        self.attach(former, index, relation)
        for each in taking:
            if each != index:
                self.attach(each, index)


def _join_split_word(parse: _Parse, index: int) -> None:
    """Make one word of a typo like `some one`. UD has the lemma first, and the tag last."""
    if parts := parse.below(index, "goeswith"):
        if parse.words[index].tag == "GW":
            parse.words[index] = parse.words[index]._replace(tag=parse.words[parts[-1]].tag)
        parse.fold(*parts)


def _head_name(parse: _Parse, index: int) -> None:
    """Head a name by its last word, and not by its first. A number is never its head."""
    parts = [i for i in parse.below(index, "flat") if i > index and parse.words[i].tag != "CD"]
    if parts:
        parse.promote(parts[-1], "flat", parse.below(index))


def _head_date(parse: _Parse, index: int) -> None:
    """Head `May 5` by the month, and `5 p.m.` by its last word."""
    word = parse.words[index]
    is_bare = parse.kind(index) == "nmod" and not parse.below(index, "case")
    if is_bare and word.lemma.lower() in _DATES and parse.words[word.head].tag == "CD":
        parse.promote(index, "nummod", parse.below(word.head))


def _head_copula(parse: _Parse, copula: int) -> None:
    """Head a clause by its copula, unless the predicate is a plain noun, adjective or `what`."""
    words, predicate = parse.words, parse.words[copula].head
    if parse.kind(copula) != "cop":
        return
    subjects, markers = parse.below(predicate, *_SUBJECTS), _prepositions(parse, predicate)
    tag, fronted = words[predicate].tag, predicate < copula
    outer = any(words[i].relation.endswith(":outer") for i in subjects)
    if outer:  # the plan is to wait
        relation = "ccomp" if subjects[-1] > copula else "xcomp"
    elif markers:  # it is in Peru
        relation = "obl"
    elif "RB" in tag:  # where is it
        relation = "advmod"
    elif fronted and tag != "WP" and _asks(parse, predicate):  # how old is it
        relation = "dep"
    else:
        is_question = words[predicate].head == ROOT and tag.startswith("NN") and not fronted
        if is_question and subjects and _asks(parse, subjects[0]):
            _head_question(parse, subjects[0], copula)
        return

    def is_of_clause(index: int) -> bool:
        if (index < copula) != fronted:  # on the copula's other side
            return parse.kind(index) != "case"
        if outer:
            return index == copula + 1 and _is_negation(parse, index)
        if parse.kind(index) == "advmod":  # it is still in Peru
            return index < min(markers, default=0) or _is_negation(parse, index)
        if parse.kind(index) == "conj":
            return bool(parse.below(index, *_SUBJECTS, "cop")) or "VB" in words[index].tag
        return parse.kind(index) in (*_OF_A_CLAUSE, "obl")

    parse.promote(copula, relation, list(filter(is_of_clause, parse.below(predicate))))


def _head_question(parse: _Parse, asking: int, copula: int) -> None:
    """Make the noun the subject in `who is the king`, and in `which city is the capital`."""
    noun = parse.words[asking].head
    clause = [i for i in parse.below(noun) if i <= copula or parse.kind(i) in _OF_A_CLAUSE]
    if parse.words[asking].tag == "WP":
        parse.promote(asking, "nsubj", clause)
    else:
        parse.promote(copula, "nsubj", clause)
        parse.rename(asking, "dep")


def _asks(parse: _Parse, index: int) -> bool:
    """Whether a phrase is, or starts with, a question word: `who`, `which city`, `how many men`."""
    for _ in range(3):
        if parse.words[index].tag.startswith("W"):
            return True
        index = min([index, *parse.below(index, "det", "amod", "advmod", "nmod")])
    return False


def _prepositions(parse: _Parse, index: int) -> list[int]:
    return [i for i in parse.below(index, "case") if parse.words[i].tag != "POS"]


def _fold_case(parse: _Parse, index: int) -> None:
    """Fold a noun's prepositions into its relation, and drop a possessor's `'s`."""
    word, markers = parse.words[index], _prepositions(parse, index)
    if word.relation == "nmod:poss":
        parse.fold(*(i for i in parse.below(index, "case") if i not in markers))
    # A subject or an object stays one where a language marks it, as Japanese and Spanish do.
    if not markers or parse.kind(index) in ("root", *_SUBJECTS, "obj", "iobj"):
        return
    relation = f"prep_{parse.spelling(*markers)}"
    if word.relation == "conj":  # in Peru and in Chile
        if parse.words[word.head].relation == relation:
            parse.fold(*markers)
    elif word.tag == "WRB" and markers[0] > index:  # where does it come from
        parse.rename(index, "advmod")
        for marker in markers:
            parse.attach(marker, word.head)
    else:
        parse.rename(index, "agent" if word.relation == "obl:agent" else relation)
        parse.fold(*markers)


def _fold_mark(parse: _Parse, index: int) -> None:
    """Fold the preposition of a gerund, as in `by waiting`, into a `prepc` relation."""
    if parse.kind(index) in ("acl", "advcl", "xcomp") and not parse.below(index, *_SUBJECTS):
        verb = min([index, *parse.below(index, "aux", "cop")])
        if parse.words[verb].tag == "VBG" and (markers := parse.below(index, "mark")):
            parse.rename(index, f"prepc_{parse.spelling(*markers)}")
            parse.fold(*markers)


def _fold_complex(parse: _Parse, index: int) -> None:
    """Make one relation of `in front of` and the like."""
    word = parse.words[index]
    middle = parse.words[word.head]
    if not (word.relation.startswith("prep_") and middle.relation.startswith(("prep_", "advmod"))):
        return
    first = middle.relation.removeprefix("prep_") + "_" if "_" in middle.relation else ""
    whole = first + middle.form.lower() + word.relation.removeprefix("prep")
    if whole in _COMPLEX and not parse.below(word.head, "det", "cop"):
        parse.promote(index, "dep", parse.below(word.head))
        parse.rename(index, f"prep_{whole}")
        parse.fold(word.head)


def _join_conjunction(parse: _Parse, index: int) -> None:
    """Spell a conjunction as it is to stand in its relation."""
    word = parse.words[index]
    if word.relation == "cc" and parse.words[word.head].relation == "conj" and index < word.head:
        spelling = parse.spelling(index)
        parse.words[index] = word._replace(form="and" if spelling in _AND else spelling)
        parse.fold(*parse.below(index, "fixed"))


def _is_negation(parse: _Parse, index: int) -> bool:
    lemma, kind = parse.words[index].lemma.lower(), parse.kind(index)
    return (kind, lemma) in {("advmod", "not"), ("advmod", "never"), ("det", "no")}


def _relation(parse: _Parse, index: int) -> str:
    """Give Stanford's name for a word's relation, which may depend on the two words."""
    word, kind = parse.words[index], parse.kind(index)
    name = _RENAMED.get(word.relation) or _RENAMED.get(kind, kind)
    if word.form in _QUOTES and word.head != ROOT:
        return "punct"
    lemma, on_number = word.lemma.lower(), parse.words[word.head].tag == "CD"
    has_subject = bool(parse.below(index, *_SUBJECTS))
    match name:
        case "advmod" | "det" if _is_negation(parse, index):
            return "neg"
        case "advmod" if on_number and index < word.head:
            return "quantmod"
        case "nn" | "npadvmod" if word.tag == "CD":
            return "number" if on_number else "num"
        case "npadvmod" if word.tag == "IN":  # the man I spoke to
            return "prep"
        case "npadvmod" if lemma in _DATES or _TIMES.fullmatch(lemma):
            return "tmod"
        case "prep" if word.tag == "POS":
            return "possessive"
        case "mark" if word.tag == "TO":
            return "aux"
        case "expl" if word.tag == "PRP":  # it is hard to say
            return "nsubj"
        case "xcomp" if "JJ" in word.tag and not parse.below(index, "cop"):
            return "acomp"
        case "vmod" if has_subject:  # the fact that it rains
            return "ccomp"
        case "advcl" if word.tag in ("VB", "VBG", "VBN") and not has_subject:
            marks = (parse.words[i].tag for i in parse.below(index, "mark", "advmod"))
            return "advcl" if {"IN", "WRB"}.intersection(marks) else "vmod"
    return name
