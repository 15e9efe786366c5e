"""Parses that the user has made with spaCy, Stanza or the conllu library."""

from typing import Any

from treekernels.trees.forms import build_tree
from treekernels.trees.sentence import Sentence, joined, to_sentence
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError


def tree_from(document: Any, form: str = "clct", *, collapsed: bool = True) -> Tree:
    """Build the tree of a text that is already parsed.

    Parameters
    ----------
    document : spaCy Doc or Span, Stanza Document or Sentence, or conllu TokenList
        If it has several sentences, their trees are the children of a FOREST root.
    form : str, default="clct"
        The form of the tree, such as "grct", "lct" or "clct".
    collapsed : bool, default=True
        Drop punctuation, and fold prepositions and conjunctions into relations like `prep_of`.

    Returns
    -------
    Tree

    Examples
    --------
    >>> import conllu
    >>> [sentence] = conllu.parse("1  Go  go  VERB  VB  _  0  root  _  _")
    >>> print(tree_from(sentence, "lct"))
    (LEX##go::v(POS##VB)(SYNT##root))
    """
    if (sentence := sentence_of(document)) is None:
        raise TypeError(
            "expected a spaCy Doc or Span, a Stanza Document or Sentence, or a conllu TokenList, "
            f"not a {type(document).__name__}"
        )
    return build_tree(sentence, form, collapsed=collapsed)


def sentence_of(document: Any) -> Sentence | None:
    """Convert another library's parse, or return None. Class names spare importing them all."""
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(document).__mro__}
    if ("conllu", "TokenList") in kinds:
        from treekernels.trees.conllu_file import conllu_sentence

        return conllu_sentence(document)
    # One document cannot show whose its tags are, so each with a name of Penn's is taken as such.
    if kinds & {("spacy", "Doc"), ("spacy", "Span")}:
        from treekernels.parsing.spacy_parser import spacy_sentences

        parses, penn, ud = spacy_sentences(document), document.vocab.lang in ("en", ""), False
    elif kinds & {("stanza", "Document"), ("stanza", "Sentence")}:
        from treekernels.parsing.stanza_parser import stanza_words

        parses = [stanza_words([own]) for own in getattr(document, "sentences", [document])]
        penn = ud = True
    else:
        return None
    if not all(word.relation and word.tag for parse in parses for word in parse.words):
        raise InputError("the document has no tags or no dependencies; its pipeline needs both")
    if not (sentences := [to_sentence(parse, penn, ud) for parse in parses if parse.words]):
        raise InputError("the parser found no words")
    return joined(sentences)
