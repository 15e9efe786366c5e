"""Searching texts, from Python."""

from dataclasses import replace
from typing import Any, Self

from treekernels.analysis.index_storage import read_index, write_index
from treekernels.analysis.search import KERNEL, Hit, Index
from treekernels.estimators.arguments import texts_of
from treekernels.kernels.algebra import Kernel
from treekernels.models.inputs import named_kernels
from treekernels.models.parser import Parser, require_parser
from treekernels.models.resolve import part_of
from treekernels.models.tasks import PAIR_SCORES
from treekernels.models.texts import Texts
from treekernels.storage.permissions import Permissions
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath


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
        permissions = Permissions(parser_folder, encoder_folder, None, allow_download)
        current = None if texts is None else Texts(texts_of(texts), Parser(), collapsed=True)
        loaded = cls.__new__(cls)
        loaded._index = read_index(path, permissions, current)
        return loaded
