"""Languages' codes, and finding the language of some texts."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

DEFAULT_LANGUAGE = "en"  # of the default parser, encoder and word space
SEVERAL = "mul"  # ISO 639's code for several languages

SAMPLE, CHARACTERS = 200, 300  # the texts that are read, and how much of each
SURE, SURE_TOGETHER = 0.5, 0.9  # the probability from which a text's language counts

_ENGLISH = re.compile(r"\s*(en|eng|english)([-_ ].*)?", re.IGNORECASE)
# What the library makes of codes, of English slang and of medical terms.
_AS_ENGLISH = {"zxx", "pcm", "la"}


def language_code(*named: str | None) -> str:
    """Return the first language that is given, or else English, which is "en" in any spelling."""
    first = next(filter(None, named), DEFAULT_LANGUAGE)
    return DEFAULT_LANGUAGE if _ENGLISH.fullmatch(first) else first


def is_english(*named: str | None) -> bool:
    return language_code(*named) == DEFAULT_LANGUAGE


def foreign_shares(texts: Iterable[str]) -> dict[str, float]:
    """Estimate the share of the distinct texts that each language but English has.

    Texts that are too short to tell are read as one. If that is unclear too, they count as English.
    """
    distinct = sorted({text[:CHARACTERS] for text in texts})  # whatever the rows' order
    if not distinct:
        return {}
    sample = distinct[:: len(distinct) // SAMPLE + 1]
    counts, unclear = Counter[str](), []
    for text in sample:
        language, probability = _identifier().classify(text)
        if probability > SURE:
            counts[language] += 1
        else:
            unclear.append(text)
    language, probability = _identifier().classify(" ".join(unclear))
    if probability > SURE_TOGETHER:
        counts[language] += len(unclear)
    others = counts.keys() - {DEFAULT_LANGUAGE, *_AS_ENGLISH}
    return {language: counts[language] / len(sample) for language in sorted(others)}


def language_of(shares: dict[str, float]) -> str:
    """Choose English unless most texts are not, and then the language of most, if there is one."""
    if round(sum(shares.values()), 6) <= 0.5:
        return DEFAULT_LANGUAGE
    return next((language for language, share in shares.items() if share > 0.5), SEVERAL)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
