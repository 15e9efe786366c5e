"""Importing spaCy and loading a pipeline, without the work that changes none of our parses."""

import sys
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.metadata import entry_points
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from treekernels.utils.cache import cache_folder
from treekernels.utils.errors import InputError
from treekernels.utils.files import digest, sha256
from treekernels.utils.process import is_claimed
from treekernels.utils.store import Format

WORD_ROWS = Format("word rows", 1)

# These bring the strings that they need, and may run in several threads.
_PLAIN = {"tok2vec", "tagger", "parser", "attribute_ruler", "lemmatizer", "ner", "senter"}
_UNUSED = ["ner", "senter"]
_BLANK_TOKENIZER = "treekernels.BlankTokenizer.v1"
_MANY_WORDS = 10**6  # bytes of them


def load_pipeline(folder: Path) -> Any:
    spacy = _import_spacy()
    # A package keeps its pipeline a few folders down.
    file = min(folder.rglob("config.cfg"), key=lambda path: len(path.parts), default=None)
    if file is None:
        raise InputError(f"{folder} holds no spaCy pipeline; name one that does, or none")
    try:
        if is_plain(spacy.util.load_config(file)):
            return _load_plain(spacy, file.parent)
        return spacy.load(file.parent, exclude=_UNUSED)
    except Exception as error:  # each of its file formats has its own
        raise InputError(
            f"the model in {folder} cannot be loaded ({str(error)[:200]}); install it again"
        ) from None


def is_plain(config: Mapping[str, Any]) -> bool:
    """Whether a pipeline has only spaCy's usual parts, whose needs we know."""
    factories = {each.get("factory") for each in config["components"].values()}
    tokenizer = config["nlp"]["tokenizer"].get("@tokenizers")
    return factories <= _PLAIN and tokenizer in ("spacy.Tokenizer.v1", _BLANK_TOKENIZER)


def _import_spacy() -> Any:
    """It imports its own commands and, where that is installed, PyTorch, which takes seconds.

    Without them, spaCy can never use them in this process. So a caller's process is left alone.
    """
    hidden: dict[str, Any] = {}
    if is_claimed() and not {"spacy", "torch"} & sys.modules.keys() and not _has_plug_ins():
        hidden = {"torch": None, "spacy.cli.info": SimpleNamespace(info=None)}
    sys.modules.update(hidden)
    try:
        import spacy
    finally:
        for name in hidden:
            del sys.modules[name]
    return spacy


def _has_plug_ins() -> bool:
    points, groups = entry_points(), ("spacy_factories", "spacy_architectures", "thinc_layers")
    modules = (each.module for group in groups for each in points.select(group=group))
    return any(not module.startswith("spacy_legacy") for module in modules)


def _load_plain(spacy: Any, folder: Path) -> Any:
    from spacy.tokenizer import Tokenizer

    # Or spaCy builds the language's own, only to replace all of its rules with the stored ones.
    spacy.registry.tokenizers.register(_BLANK_TOKENIZER, func=lambda: lambda n: Tokenizer(n.vocab))
    overrides = {"nlp": {"tokenizer": {"@tokenizers": _BLANK_TOKENIZER}}}
    # The list of all words takes longer to read than the rest of a model.
    nlp = spacy.load(folder, exclude=[*_UNUSED, "strings", "vectors"], config=overrides)
    _load_vectors(nlp.vocab.vectors, folder / "vocab")
    for name, component in nlp.pipeline:
        if (factory := nlp.get_pipe_meta(name).factory) == "attribute_ruler":
            component.matcher = _RememberingMatcher(component)
        elif factory == "lemmatizer" and component.mode == "rule":
            index = component.lookups.get_table("lemma_index", {})
            for pos in list(index):  # lists, which it would search for each new word
                index[pos] = set(index[pos])
    return nlp


def _load_vectors(vectors: Any, folder: Path) -> None:
    """Each word's row is kept in the cache as arrays, since a dict of all takes long to build."""
    if not (file := folder / "key2row").exists() or file.stat().st_size < _MANY_WORDS:
        vectors.from_disk(folder, exclude=["strings"])
        return
    kept = cache_folder() / f"word-rows-{digest(sha256(file))}"
    try:
        arrays = WORD_ROWS.load(kept)[1]
    except InputError:
        vectors.from_disk(folder, exclude=["strings"])
        keys = np.fromiter(vectors.key2row, np.uint64)
        rows, order = np.fromiter(vectors.key2row.values(), np.int32), np.argsort(keys)
        with suppress(OSError, InputError):  # a cache may be read-only
            WORD_ROWS.save(kept, {}, keys=keys[order], rows=rows[order])
    else:
        vectors.from_disk(folder, exclude=["strings", "key2row"])
        vectors.key2row = _SortedMap(arrays["keys"], arrays["rows"])


class _SortedMap(Mapping[int, int]):
    def __init__(self, keys: np.ndarray, values: np.ndarray) -> None:
        self._keys, self._values = keys.data, values.data  # whose items are Python's own numbers

    def __getitem__(self, key: int) -> int:
        if (at := bisect_left(self._keys, key)) == len(self) or self._keys[at] != key:
            raise KeyError(key)
        return self._values[at]

    def __iter__(self) -> Iterator[int]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


class _RememberingMatcher:
    """An attribute ruler's matcher, which would try each of some 200 rules on each token.

    Most look at one token's tag and relation, and at whether it is one of a few words. Those are
    tried once for all tokens that are alike in that.
    """

    _ATTRIBUTES = ["LOWER", "TAG", "DEP", "IS_SPACE"]

    def __init__(self, ruler: Any) -> None:
        from spacy.matcher import Matcher

        self.get = ruler.matcher.get
        self._single, self._others = Matcher(ruler.vocab), Matcher(ruler.vocab)
        self._words: set[int] = set()
        self._known: dict[tuple[int, ...], list[int]] = {}
        for number, rule in enumerate(ruler.patterns):
            for pattern in rule["patterns"]:
                words = self._named_words(pattern)
                self._words.update(map(ruler.vocab.strings.add, words or ()))
                (self._others if words is None else self._single).add(str(number), [pattern])

    def _named_words(self, pattern: list[dict[str, Any]]) -> list[str] | None:
        """None unless the pattern is for one token, and lists the words that it is for, if any."""
        if len(pattern) > 1 or pattern[0].keys() - self._ATTRIBUTES:
            return None
        if isinstance(words := pattern[0].get("LOWER", {"IN": []}), str):
            return [words]
        return words["IN"] if isinstance(words, dict) and words.keys() == {"IN"} else None

    def __call__(self, doc: Any, **options: Any) -> list[tuple[int, int, int]]:
        matches = self._others(doc, **options) if len(self._others) else []
        for at, (word, *rest) in enumerate(doc.to_array(self._ATTRIBUTES).tolist()):
            if (kind := (word if word in self._words else 0, *rest)) not in self._known:
                found = self._single(doc[at : at + 1], **options) if len(self._single) else []
                self._known[kind] = [rule for rule, _, _ in found]
            matches += [(rule, at, at + 1) for rule in self._known[kind]]
        return matches
