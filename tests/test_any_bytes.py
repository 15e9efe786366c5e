"""Any bytes give a result or an InputError, and what is written is read back."""

import gzip
import random
import struct
from contextlib import suppress

import numpy as np
import pytest
from any_bytes import PARSERS, read_wacky
from hypothesis import given
from hypothesis import strategies as st

from treekernels import InputError, WordSpace
from treekernels.space import corpus_files

PIECES = [bytes([byte]) for byte in b"()\\|#<>,:_ \t\r\n\x00\xff-.e09"]
PIECES += [b"|ET|", b"|,|", b"COMP##", b"_x0A_", b"<s>", b"nan", b"1e99", b"\xef\xbb\xbf"]
words = st.text("abé中-_'", min_size=1, max_size=5)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(corpus_files, "_SLOT_BITS", 8)  # each file gets a new cache
        yield tmp_path_factory.mktemp("bytes") / "file"


def damaged(content, pick):
    for _ in range(pick.randint(1, 3)):
        at, source = pick.randint(0, len(content)), pick.randint(0, len(content))
        new = pick.choice([b"", pick.choice(PIECES), pick.randbytes(2), content[source:][:9]])
        content = content[:at] + new + content[at + pick.choice([0, 0, 1, 5, 99]) :]
    return content


@pytest.mark.parametrize("name", PARSERS)
def test_damaged_files_are_read_or_refused(path, name):
    (read, valid), pick, refused = PARSERS[name], random.Random(0), 0
    for content in valid:
        path.write_bytes(content)
        read(path)
    for _ in range(400):
        path.write_bytes(damaged(pick.choice(valid), pick))
        try:
            read(path)
        except InputError:
            refused += 1
    assert refused < 380  # enough of them get past the first check


# Each would take many minutes if a pattern went back over the repeated part.
@pytest.mark.parametrize(
    ("name", "before", "repeated", "after"),
    [
        ("brackets", b"(COMP##r", b"<", b">)"),
        ("brackets", b"(COMP##\\\\r", b"<", b">)"),
        ("brackets", b"(COMP##r<a", b",", b"\\\\>)"),
        ("vectors", b"cat 1 ", b"0", b"!\n"),
        ("vectors", b"cat\t1\t0\t1,0", b" ", b"!\n"),
        ("vectors", b"", b"1", b"\ncat\t1\t0\t1,0\n"),
    ],
)
def test_long_repeats(path, name, before, repeated, after):
    path.write_bytes(before + repeated * 250_000 + after)
    with suppress(InputError):
        PARSERS[name][0](path)


@pytest.mark.parametrize(
    ("start", "cause"), [(b"cat 1 0\n" * 9, "line 10: over 16 MB"), (b"1 2\n\0", "no space ends")]
)
def test_an_endless_vector_line_is_refused(path, start, cause):
    path.write_bytes(gzip.compress(start + b"a" * (17 << 20), 1))
    with pytest.raises(InputError, match=cause):
        WordSpace.load(path)


@given(
    st.lists(st.lists(st.tuples(words, st.sampled_from(["NN", "JJ"])), min_size=1), min_size=1),
    st.sampled_from(["{0}s\t{1}\t{0}", "{0}s\t{0}\t{1}\t1\t0\tdep"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_wacky_is_read_back(path, sentences, token, end):
    lines, keys = [], []
    for sentence in sentences:
        lines += ["<s>", *(token.format(*each) for each in sentence), "</s>"]
        keys += [None, *(f"{lemma}::{tag[0].lower()}" for lemma, tag in sentence), None]
    path.write_bytes(end.join(lines).encode())
    assert read_wacky(path) == keys


@given(
    st.dictionaries(words, st.tuples(*[st.integers(-99, 99)] * 2, st.integers(1, 9)), min_size=1),
    st.sampled_from(["glove", "word2vec", "binary", "kelp", "ours"]),
)
def test_vectors_are_read_back(path, vectors, kind):
    space = WordSpace(list(vectors), list(vectors.values()))
    content = b"" if kind == "glove" else b"%d 3\n" % len(vectors)
    for word, vector in vectors.items():
        row = {"binary": b" " + struct.pack("<3f", *vector), "kelp": b"\t1\t0\t%d,%d,%d" % vector}
        content += word.encode() + row.get(kind, b" %d %d %d" % vector) + b"\n"
    if kind == "ours":
        space.save(path := path.with_name("folder"))
    else:
        path.write_bytes(content)
    found = WordSpace.load(path)
    assert list(found) == list(vectors)
    assert np.array_equal([*found.values()], [*space.values()])
