"""A dependency parse, as every parser gives it and every tree form takes it."""

from typing import NamedTuple

from treekernels.utils.errors import InputError

ROOT = -1


class Word(NamedTuple):
    form: str
    lemma: str
    tag: str  # Penn
    head: int  # the governor's index from 0, or ROOT
    relation: str


Sentence = list[Word]


def dependents(sentence: Sentence) -> dict[int, list[int]]:
    """Each word's dependents in order, and ROOT's. Fails unless the words form one tree."""
    below: dict[int, list[int]] = {index: [] for index in range(ROOT, len(sentence))}
    for index, word in enumerate(sentence):
        if word.head not in below:
            raise InputError(f"the head of {word.form!r} is not a word of the sentence")
        below[word.head].append(index)
    if len(top_down(below)) != len(sentence):
        raise InputError("the heads form a cycle")
    if len(below[ROOT]) != 1:
        raise InputError(f"a sentence needs one root, not {len(below[ROOT])}")
    return below


def top_down(below: dict[int, list[int]]) -> list[int]:
    """The words under ROOT, each after its governor."""
    order = list(below[ROOT])
    for index in order:
        order.extend(below[index])
    return order


def single_rooted(words: list[Word]) -> Sentence:
    """The first root that is not punctuation stays, as `root`. The others hang on it."""
    roots = [index for index, word in enumerate(words) if word.head == ROOT]
    if not roots:
        raise InputError("the parser found no words")
    top, sentence = min(roots, key=lambda index: words[index].relation == "punct"), list(words)
    for index in roots:
        relation = "punct" if words[index].relation == "punct" else "parataxis"
        sentence[index] = words[index]._replace(head=top, relation=relation)
    sentence[top] = words[top]._replace(relation="root")
    return sentence
