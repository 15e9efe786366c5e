"""The labels of word nodes, `play::v`, and compositional nodes, `dobj<play::v,guitar::n>`."""

import re

from treekernels.utils.errors import InputError

NO_WORD = "*::*"

_PART = r"(?:\\.|[^\\])"
# The head ends at its tag if it has one, so an unescaped `1,000::c` is read whole.
_COMPOUND = re.compile(rf"(?>({_PART}*?)<)({_PART}+?::[^\\]|{_PART}+?),({_PART}+)>", re.DOTALL)
_USUAL_COMPOUND = re.compile(r"([^<\\]*)<([^,\\]+),([^,\\]+)>")  # the same, but faster


def word_key(lemma: str, tag: str) -> str:
    """Make a word's label from its lemma and the first letter of its tag, as in `play::v`."""
    return f"{lemma}::{tag[:1]}".lower()


def split_key(key: str) -> tuple[str, str]:
    """Return (lemma, tag); the tag is "" if the key has none."""
    if len(key) > 3 and key[-3:-1] == "::":
        return key[:-3], key[-1]
    return key, ""


def compound_label(relation: str, head: str, modifier: str) -> str:
    """Make a COMP node's label, escaped so that `split_compound` can take it apart."""
    return f"{_escaped(relation)}<{_escaped(head)},{_escaped(modifier)}>"


def _escaped(part: str) -> str:
    return part.replace("\\", "\\\\").replace(",", "\\,").replace("<", "\\<")


def split_compound(label: str) -> tuple[str, str, str]:
    """Return (relation, head key, modifier key)."""
    if usual := _USUAL_COMPOUND.fullmatch(label):
        return usual[1], usual[2], usual[3]
    closed = label.endswith(">") and (len(label) - len(label[:-1].rstrip("\\"))) % 2  # unescaped
    match = closed and _COMPOUND.fullmatch(label)  # which is slow to fail otherwise
    if not match:
        raise InputError(
            f"the COMP label {label[:80]!r} is not of the form relation<head,modifier>"
        )
    relation, head, modifier = (re.sub(r"\\([\\,<])", r"\1", part) for part in match.groups())
    return relation, head, modifier
