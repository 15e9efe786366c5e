"""Searching texts from Python, and the folder in which an index is stored.

That folder is JSON and arrays, under the same guards as a stored model. An array's name is its
group's and then its own; a group is `items`, a form's trees, or a kernel's number.
"""

import json
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from treekernels.analysis.search_arrays import Arrays, as_bytes, from_bytes
from treekernels.analysis.search_index import KERNEL, Hit, Index
from treekernels.kernels.algebra import Kernel
from treekernels.models.inputs import named_kernels
from treekernels.models.model import as_damage
from treekernels.models.parser import Parser, description, require_parser, resolved
from treekernels.models.registry import Part
from treekernels.models.resolve import part_of
from treekernels.models.tasks import PAIR_SCORES
from treekernels.models.texts import Texts
from treekernels.storage.checks import check_arrays, check_files, check_types
from treekernels.storage.format import Codec
from treekernels.storage.migrations import upgraded_index
from treekernels.storage.models import checksum
from treekernels.storage.permissions import Permissions
from treekernels.trees.sentence import Word, as_released
from treekernels.trees.tree import Tree, _unflatten
from treekernels.trees.tree_file import arrays_by_form, forests_by_form, released_tree
from treekernels.utils.errors import InputError, located
from treekernels.utils.files import StrPath, recover
from treekernels.utils.progress import progress, step
from treekernels.utils.store import HEADER, Format
from treekernels.utils.text import printable

log = logging.getLogger(__name__)

FORMAT = Format("search index", 2, older=(1,))

# The fields that are stored as they are.
_PLAIN = "texts", "rows", "parsed_by", "syntax", "origin", "tokenizer"


class SearchIndex:
    """Texts that are parsed once, and can then be searched with a text, a tree or a fragment.

    Parameters
    ----------
    texts : list, array or Series
        Strings, trees or parsed documents.
    kernel : str or Kernel, default="ptk_grct"
        A kernel, or names as `--kernel` takes them, such as "sptk_lct" or "tfidf+pooled".
    form : {"grct", "lct", "loct", "cgrct", "clct"}, optional
        The trees for a Kernel: "grct" by default, and "cgrct" for a CSPTK. A name has its own.
    parser : Parser, optional
    encoder : str or Path, optional
        For named kernels that need one: its name on the Hugging Face hub, or its folder. By
        default it is the default model's.

    Examples
    --------
    >>> from treekernels import SearchIndex, Tree
    >>> trees = ["(S (NP (N dogs)) (VP (V bark)))", "(S (NP (N cats)) (VP (V eat) (NP (N fish))))"]
    >>> index = SearchIndex([Tree.parse(tree) for tree in trees])
    >>> [hit.text for hit in index.search(Tree.parse("(S (NP (N owls)) (VP (V hoot)))"))]
    ['dogs bark', 'cats eat fish']
    """

    def __init__(
        self,
        texts: Any,
        kernel: str | Kernel = KERNEL,
        *,
        form: str | None = None,
        parser: Parser | None = None,
        encoder: StrPath | None = None,
    ) -> None:
        from treekernels.estimators.arguments import texts_of  # and scikit-learn

        parser = require_parser(parser or Parser())
        given = Texts(texts_of(texts), parser, collapsed=True)
        if isinstance(kernel, str):
            if form:
                raise InputError("a kernel's name ends in its form, as sptk_lct does; give no form")
            parts = named_kernels(kernel, None, words=True, parser=parser, encoder=encoder)
        elif encoder:
            raise InputError(
                "a Kernel has its own encoder, as in SPTK(Encoder(name)); give no other"
            )
        else:
            parts = [replace(part_of(kernel, form, PAIR_SCORES), output="matrix", width=1)]
        self._index = Index.of(given, parts, range(len(given)))

    def __len__(self) -> int:
        return len(self._index.texts)

    def __repr__(self) -> str:
        return f"<SearchIndex of {len(self):,} texts>"

    def search(
        self, query: Any, top: int = 10, *, structure: bool = False, fragment: bool = False
    ) -> list[Hit]:
        """Find the texts that are most like the query. Every text is compared with it, exactly.

        Parameters
        ----------
        query : str, Tree or parsed document
            A string is a text. For brackets, give `Tree.parse(brackets)`.
        top : int, default=10
            The most hits to give. A text that has nothing in common with the query is no hit.
        structure : bool, default=False
            Compare the trees without their words.
        fragment : bool, default=False
            Score each text by the share of the query's nodes that it holds in one piece, and put
            the shortest of equal ones first. A tree that cannot be a whole one is always taken so.

        Returns
        -------
        list of named tuples, the best first
            `row` is the text's index in `texts` or, if the command made the index, its number in
            the file. `score` is the kernel's value, and `text` the text. `spans` has the start and
            end of each word of it that matched, and `words` the query's word and that word, if the
            kernel paired them. `structure` is the largest fragment that both trees have.

        Examples
        --------
        >>> from treekernels import SearchIndex, Tree
        >>> index = SearchIndex([Tree.parse("(S (NP (N cats)) (VP (V eat) (NP (N fish))))")])
        >>> [hit] = index.search(Tree.parse("(VP V NP PP)"))
        >>> hit.row, hit.score, hit.structure
        (0, 0.75, '(VP V NP)')
        """
        return self._index.search(query, top, structure, fragment)

    def save(self, path: StrPath) -> None:
        """Write the index as a folder, with its texts, their parses and the kernel's word space.

        Parameters
        ----------
        path : str or Path
            If it exists, it must be empty or hold an index, which is replaced.
        """
        write_index(self._index, path)

    @classmethod
    def load(
        cls,
        path: StrPath,
        texts: Any = None,
        *,
        parser_folder: StrPath | None = None,
        encoder_folder: StrPath | None = None,
        allow_download: bool = False,
    ) -> Self:
        """Open an index that `save` or `treekernels search --index` wrote.

        An index is only data: it runs no code, and reaches no folder that you do not name here.

        Parameters
        ----------
        path : str or Path
        texts : list, array or Series, optional
            The texts as they are now. If the index was made from others, it is refused.
        parser_folder, encoder_folder, allow_download
            As in `load_model`.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> from treekernels import SearchIndex
        >>> texts = ["My card is lost", "Where is my refund?"]
        >>> with TemporaryDirectory() as folder:
        ...     SearchIndex(texts, "tfidf").save(folder)
        ...     SearchIndex.load(folder, texts).search("a refund")[0].words
        [('refund', 'refund')]
        """
        from treekernels.estimators.arguments import texts_of

        permissions = Permissions(parser_folder, encoder_folder, None, allow_download)
        current = None if texts is None else Texts(texts_of(texts), Parser(), collapsed=True)
        loaded = cls.__new__(cls)
        loaded._index = read_index(path, permissions, current)
        return loaded


@step("Saving the index")
def write_index(index: Index, path: StrPath) -> None:
    target, codec = FORMAT.target(path), Codec()
    info = {"parts": codec.serialize(index.parts), "parser": codec.serialize(index.parser)}
    keys, held = codec.held()
    info |= keys | {key: getattr(index, key) for key in _PLAIN}
    groups = {f"kernel{at}": index.arrays_of(at) for at in range(len(index.all_parts))}
    groups |= {"items": _item_arrays(index.items), "held": held}
    arrays = {f"{group}.{name}": a for group, own in groups.items() for name, a in own.items()}
    arrays |= arrays_by_form(index.forests)
    FORMAT.save(target, info | {"sha256": checksum(info, arrays)}, **arrays)


class StoredIndex:
    """An index's folder, checked for damage, before any parser or encoder that it names is used."""

    @step("Opening the index")
    def __init__(self, path: StrPath) -> None:
        recover(path)
        if not Path(path, HEADER).is_file():
            raise InputError(f"{path}: no index is there; one is a folder that holds {HEADER}")
        check_files(Path(path), Path(path))
        self._path, self._groups = path, defaultdict[str, Arrays](dict)
        self._info, self._arrays = FORMAT.load(path)
        with as_damage(path, "index"), located(path):
            check_arrays(self._arrays)
            for name, array in self._arrays.items():
                group, _, own = name.rpartition(".")
                self._groups[group][own] = array
            if self._info.pop("sha256") != checksum(self._info, self._arrays):
                raise ValueError("its checksum is wrong")
            self._items = _StoredItems(**self._groups["items"])
            self._plain = {key: self._info[key] for key in _PLAIN if key in self._info}
            check_types(Index, self._plain)
            json.dumps(self._plain, ensure_ascii=False).encode()  # or it could not be printed
            if not 0 < len(self._items) == len(self._plain["texts"]) == len(self._plain["rows"]):
                raise ValueError("its texts, their parses and their numbers differ in number")
        self.origin: dict[str, str] = self._plain["origin"]

    @step("Opening the index")
    def opened(self, permissions: Permissions) -> Index:
        if (folder := permissions.encoder_folder) and not Path(folder).expanduser().is_dir():
            raise InputError(f"{folder}: no encoder's folder is there")
        with as_damage(self._path, "index"), located(self._path):
            info, arrays = upgraded_index(self._info, self._arrays, self._items)
            plain, forests = {key: info[key] for key in _PLAIN}, forests_by_form(arrays)
            if any(len(trees) != len(self._items) for trees in forests.values()):
                raise ValueError("its trees and its texts differ in number")
            (codec := Codec(permissions)).hold(info, self._groups["held"])
            made = {key: codec.deserialize(info[key]) for key in ("parts", "parser")}
            check_types(Index, made)
            index = Index(
                items=self._items, forests=forests, source=str(self._path), **made, **plain
            )
            index.parser = permissions.parser(index.parser, index.needs_parses)
            index.arrays = {at: self._groups[f"kernel{at}"] for at in range(len(index.all_parts))}
        return index

    def give_parses(self, texts: Texts) -> None:
        """Hand the stored parses to `texts`, if its parser would make the same ones."""
        if not (texts.are_strings and self.origin and (parsed_by := self._plain["parsed_by"])):
            return
        texts.parser = resolved(texts.parser)
        same = Codec().serialize(texts.parser) == self._info.get("parser")
        if texts.parser.library == "stanza":  # whose released parses lack UD's tags
            same = same and self._plain.get("tokenizer") == texts.tokenizer
        if same and parsed_by == description(texts.parser):
            with as_damage(self._path, "index"):
                items = progress(self._items, "Reading parses", unit=" texts")
                known = dict(zip(self._plain["texts"], items, strict=True))
            texts.items, texts.parsed_by = [known.get(t, t) for t in texts.items], parsed_by


def read_index(path: StrPath, permissions: Permissions, texts: Texts | None = None) -> Index:
    """Open an index, which must be of any given `texts`. The file that it names is never read."""
    index = StoredIndex(path).opened(permissions)
    if texts is not None:
        with as_damage(path, "index"):
            _check_is_of(index, texts)
    elif file := index.origin.get("file"):
        log.warning(
            "%s has the texts of %s as they were when it was made. To check that they still are, "
            "search that file with --index %s and the options of that time",
            *(path, printable(file[:300]), path),
        )
    return index


def fingerprint(parts: Sequence[Part], *settings: Any) -> str:
    """Digest the kernels and settings that decide an index, apart from the number of threads."""

    def without_threads(value: dict[str, Any]) -> dict[str, Any]:
        return value | {"n_jobs": None}

    stored = json.dumps((codec := Codec()).serialize(parts))
    keys, arrays = codec.held()
    kernels = json.loads(stored, object_hook=without_threads)
    return checksum(keys | {"parts": kernels, "settings": repr(settings)}, arrays)


def _check_is_of(index: Index, texts: Texts) -> None:
    advice = "make it again"
    if len(texts) != len(index.texts):
        raise InputError(
            f"{index.source} has {len(index.texts):,} texts, not {len(texts):,}; {advice}"
        )
    stored = index.texts if texts.are_strings else index.items  # which take time to read
    items = map(as_released, texts.items) if index.tokenizer == 1 else texts.items
    for at, (item, then) in enumerate(zip(items, stored, strict=True)):
        if item != (index.texts[at] if isinstance(item, str) else then):
            raise InputError(f"{index.source} was made when texts[{at}] was another; {advice}")


def _item_arrays(items: Sequence[Any]) -> Arrays:
    """Store each parse or given tree as JSON of its own, for checking and renewing the index."""
    if isinstance(items, _StoredItems):  # an earlier release's hold their trees' positions
        return {"json": items.json, "start": items.start}
    each = progress(items, "Saving parses", unit=" texts")
    records = [as_bytes({"tree": str(x)} if isinstance(x, Tree) else {"as is": x}) for x in each]
    return {"json": np.concatenate(records), "start": np.cumsum([0, *map(len, records)])}


@dataclass
class _StoredItems(Sequence[Any]):
    """The parses or given trees that `_item_arrays` stored, which are read one by one."""

    json: np.ndarray
    start: np.ndarray

    def __post_init__(self) -> None:
        if (np.diff(self.start) <= 0).any():  # or one long record could stand for many
            raise ValueError("its parses are out of order")

    def __len__(self) -> int:
        return len(self.start) - 1

    def __getitem__(self, at: Any) -> Any:
        first, stop = self.start[:-1][at], self.start[1:][at]
        if "tree" in (record := from_bytes(self.json[first:stop])):
            return _unflatten(*released_tree(record["tree"]))
        item = record["as is"]
        return [Word(*word) for word in item] if isinstance(item, list) else item

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))
