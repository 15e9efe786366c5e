"""For each parser: valid files to damage, and a function that reads one and checks the result."""

import struct

import numpy as np

from treekernels import Tree, WordSpace
from treekernels.data.rows import Data
from treekernels.data.table import Layout
from treekernels.space.chunks import chunks
from treekernels.space.corpus_files import BREAK, TaggedText, Vocabulary, find_layout
from treekernels.trees import klp


def read_brackets(path):
    for row in Data.read(path, Layout("penn"), labelled=False).rows():
        tree = Tree.parse(row.items[0][""])
        assert Tree.parse(str(tree)) == tree


def read_klp(path):
    for row in Data.read(path, Layout("klp"), labelled=None).rows():
        trees = [{name: Tree.parse(text) for name, text in each.items()} for each in row.items]
        line = klp.write_line(klp.as_label(row.gold), list(zip(row.texts, trees, strict=True)))
        for own, text, found in zip(trees, row.texts, klp.parse_line(line)[1], strict=True):
            assert found.text == text
            assert [Tree.parse(t).size for t in found.trees.values()] == [
                tree.size for tree in own.values()
            ]


def read_wacky(path):
    """Return the keys, with None for each break."""
    vocabulary, keys = Vocabulary(), []
    for chunk in chunks([path], 0, 1):
        if layout := find_layout(chunk.head):
            numbers, _ = TaggedText(vocabulary, layout)(chunk.text)
            words = list(vocabulary)
            assert not any("\n" in word for word in words)  # a stored corpus joins them with it
            keys += [None if number == BREAK else words[number] for number in numbers]
    return keys


def read_vectors(path):
    space = WordSpace.load(path)
    assert np.allclose([np.linalg.norm(vector) for vector in space.values()], 1)


PARSERS = {
    "brackets": (
        read_brackets,
        [
            b"*x* a treebank *x*\n( (S (NP a\\ b)\n  (VP 1\\/2)) (. .) )\n(S (A z))\n",
            b"(COMP##r<a::n,1\\\\,0::c>(LEX##10 000::c(POS##CD)))\n",
        ],
    ),
    "klp": (
        read_klp,
        [
            b"A_x3A_b |BT:t| (COMP##r<a_comma_::n,b::n>(LEX##_x28_::n)) |ET| |BS:q| b |ES|\n",
            b"s:1.5 |<| x |BT:t| (S x) |ET| |,| |BT:t| (S (A y)) |ET| |>| |BV| a:1 |EV|\n",
        ],
    ),
    "wacky": (
        read_wacky,
        [
            b'<text id="a">\n<s>\ndogs\tNNS\tdog\nran\tVVD\trun|ran\n.\tSENT\t.\n</s>\n</text>\n',
            b"<s>\ncaf\xe9\t<unknown>\tNN\t1\t0\tROOT\nis\tbe\tVBZ\t2\t1\tdep\n</s>\n",
            b"dogs\tNNS\tdog\n.\tSENT\t.\n\ncats\tNNS\tcat\n",
            b"# a\n1-2\tab\t_\t_\t_\t_\t_\t_\t_\t_\n1\ta\ta\tDET\tDT\t_\t0\troot\t_\t_\n",
        ],
    ),
    "vectors": (
        read_vectors,
        [
            b"2 3\ncat 1 0 .5\ndog 1e-2 -1 0\n",
            b"cat 1 0\nroute 66 0.8 0.6\ndog 1 2\n",
            b"2 2 0 0\ncat::n\t1\t0\t1,0\ndog::n\t1\t0\t0.8,0.6\n",
            b"2 2\ncat %b\ndog %b\n" % (struct.pack("<2f", 1, 0), struct.pack("<2f", 0.8, 0.6)),
        ],
    ),
}
