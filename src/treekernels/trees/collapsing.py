"""Turning a parse into Stanford's collapsed dependencies, which the authors' trees have."""

from treekernels.trees.sentence import ROOT, Sentence, Word, dependents, top_down
from treekernels.trees.universal import FOLDED, to_stanford

_PREPOSITION = ("prep", "agent", "dative")  # spaCy's
_OBJECT = {"pobj": "prep", "pcomp": "prepc"}
_CASE_MARKED = ("nmod", "obl")  # UD's
_POSSESSIVE = "POS"


def collapse(sentence: Sentence) -> dict[int, Word]:
    """Drop punctuation, and fold prepositions and conjunctions into relations.

    This gives the authors' collapsed dependencies (`prep_of`, `conj_and`) from both label schemes:

        spaCy   capital -prep-> of -pobj-> Peru     cats -cc-> and, cats -conj-> dogs
        UD      capital -nmod-> Peru -case-> of     cats -conj-> dogs -cc-> and

    A preposition without an object, or a conjunction without a conjunct, stays a word. A parse
    with universal tags first gets Stanford's heads and relations. Returns the words that stay, by
    their index in the sentence, with their new heads and relations.
    """
    if any(word.universal for word in sentence):
        sentence = to_stanford(sentence)
    below = dependents(sentence)
    words = dict(enumerate(sentence))
    gone = {
        i for i, word in words.items() if word.relation in ("punct", FOLDED) and word.head != ROOT
    }

    def having(index: int, *relations: str) -> list[int]:
        return [i for i in below[index] if sentence[i].relation.split(":")[0] in relations]

    def fold(markers: list[int], prefix: str, into: list[int]) -> None:
        markers = sorted(markers + [i for marker in markers for i in having(marker, "fixed")])
        relation = "_".join([prefix, *(sentence[i].form.lower() for i in markers)])
        gone.update(markers)
        for index in into:
            words[index] = words[index]._replace(relation=relation)

    heirs: dict[int, int] = {}  # who takes over a folded preposition's other dependents
    chains: dict[int, list[int]] = {}  # a preposition's words so far, as in "out of"
    for index in top_down(below):
        relation = sentence[index].relation
        if relation in _PREPOSITION or index in chains:
            markers = chains.get(index, []) + [index]
            objects = having(index, *_OBJECT)
            inner = [i for i in having(index, "prep", "pcomp") if having(i, "pobj")]
            inner = [i for i in inner if sentence[i].tag in ("IN", "TO")]
            if inner and not having(index, "pobj"):
                chains[inner[0]] = markers
            elif objects:
                fold(markers, _OBJECT[sentence[objects[0]].relation], objects)
                heirs.update(dict.fromkeys(markers, objects[0]))
                for i in objects:
                    words[i] = words[i]._replace(head=sentence[markers[0]].head)
        elif relation.split(":")[0] in _CASE_MARKED:
            markers = [i for i in having(index, "case") if sentence[i].tag != _POSSESSIVE]
            if markers:
                fold(markers, "prep", [index])

    # From the last conjunct back, so that "a, b and c" makes b a conj_and too.
    conjunction: dict[int, int] = {}
    for index in reversed(range(len(sentence))):
        if sentence[index].relation == "conj":
            head = sentence[index].head
            own = [i for i in having(index, "cc") if i < index]
            earlier = [i for i in having(head, "cc") if head < i < index]
            later = [i for i in having(index, "conj") + having(head, "conj") if i in conjunction]
            if found := own or earlier[::-1] or [conjunction[i] for i in later]:
                conjunction[index] = found[0]
                fold(found[:1], "conj", [index])

    def governor(index: int) -> int:
        head = words[index].head
        while head in gone:
            head = heirs.get(head, words[head].head)
        return head

    return {i: word._replace(head=governor(i)) for i, word in words.items() if i not in gone}
