"""Reading the files of word2vec, GloVe, fastText and KeLP."""

import bz2
import gzip
import io
import lzma
import struct
import tracemalloc
import zipfile

import numpy as np
import pytest

from treekernels import InputError, WordSpace

ROWS = "cat 3 4\ncafé -1.0 0\n1999 0 2.5e-1\n".encode()
VALUES = {"cat": [3, 4], "café": [-1, 0], "1999": [0, 0.25]}
UNIT = {"cat": [0.6, 0.8], "café": [-1, 0], "1999": [0, 1]}
KELP = "3 2\nplay::v\t1\t0\t3,4\nNew York\t1\t0\t1,0\nplay\t1\t0\t0,2\n"


def binary(rows, end=b"\n", header=None):
    rows = [(word if isinstance(word, bytes) else word.encode(), values) for word, values in rows]
    body = b"".join(word + b" " + np.array(values, "<f4").tobytes() + end for word, values in rows)
    return b"%d %d\n" % (header or (len(rows), len(rows[0][1]))) + body


def zipped(*contents):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"{number}.txt", content)
    return buffer.getvalue()


def assert_holds(space, expected):
    assert list(space) == list(expected)
    np.testing.assert_allclose(list(space.values()), list(expected.values()), atol=1e-7)


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "vectors").write_bytes(content)
        return WordSpace.load(tmp_path / "vectors")

    return load


FORMATS = {
    "glove": ROWS,
    "word2vec text": b"3 2\n" + ROWS,
    "fasttext": b"3 2\n" + ROWS.replace(b"\n", b" \n"),
    "binary": binary(VALUES.items()),
    "binary without newlines": binary(VALUES.items(), end=b""),
    "kelp": "3 2 0 0\ncat\t1\t0\t3,4\ncafé\t1\t0\t-1,0\n1999\t1\t0\t0,.25\n".encode(),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress, zipped])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_in_every_packing(load, name, pack, caplog):
    assert_holds(load(pack(FORMATS[name])), UNIT)
    assert not caplog.records


@pytest.mark.parametrize("header", [b"", b"3 2\n"])
@pytest.mark.parametrize(
    ("old", "new"),
    [(b"\n", b" \r\n"), (b"\n", b"\r"), (b"\n", b"\n\n "), (b" ", b"\t"), (b" ", b"  ")],
)
def test_white_space_and_a_bom(load, header, old, new):
    assert_holds(load(b"\xef\xbb\xbf" + (header + ROWS).replace(old, new)), UNIT)


@pytest.mark.parametrize("header", ["", "3 2\n"])
def test_words_with_spaces(load, header, caplog):
    space = load(f"{header}New York 1 0\nroute 66 0.6 0.8\na\xa0b 0 1\n".encode())
    assert_holds(space, {"New York": [1, 0], "route 66": [0.6, 0.8], "a\xa0b": [0, 1]})
    assert "'route 66': a number before the vector" in caplog.text


@pytest.mark.parametrize("word", [". . .", "route 66", "7", "nan", " ", "\xa0", "\x85", "\u2028"])
def test_an_odd_first_word_without_a_header(load, word):
    assert_holds(load(f"{word} 0 -2\n".encode() + ROWS), {word: [0, -1], **UNIT})


@pytest.mark.parametrize("end", [b"\n", b""])
def test_binary_values_that_look_like_text(load, end):
    values = np.frombuffer(b"\n \n?  1?" + b"1 2?\r\n ?" + b"\0\0\0?\0\0\0?", "<f4").reshape(3, 2)
    assert load(binary(zip("abc", values, strict=True), end)) == WordSpace("abc", values)


def test_binary_values_that_look_like_kelp(load):
    values = np.frombuffer(b"\t\t\t?,\x99\x19?", "<f4")
    assert load(binary([("a", values)])) == WordSpace(["a"], [values])


CUT_WORDS = [(b"caf\xc3", [1, 0]), (b"caf\xe2\x82", [0, 1]), (b"z", [3, 4])]


@pytest.mark.parametrize(
    "content",
    [binary(CUT_WORDS), binary(CUT_WORDS, b""), b"3 2\ncaf\xc3 1 0\ncaf\xe2\x82 0 1\nz 3 4\n"],
)
def test_words_cut_within_a_letter(load, content, caplog, tmp_path):
    space = load(content)
    assert_holds(space, {r"caf\xc3": [1, 0], r"caf\xe2\x82": [0, 1], "z": [0.6, 0.8]})
    assert "not UTF-8 are kept as escapes (2 in this file)" in caplog.text
    space.save(tmp_path / "saved")
    assert WordSpace.load(tmp_path / "saved") == space


def test_no_row_is_dropped_in_silence(load, caplog):
    space = load(b"5 2\na 1 0\npad 0 0\na 0 1\nb 3 4\na 1 1")
    assert_holds(space, {"a": [1, 0], "b": [0.6, 0.8]})
    assert "line 4: 'a': a repeated word keeps its first vector (2 in" in caplog.text
    assert "line 3: 'pad': a word whose values are all zero" in caplog.text
    assert "may be cut off" in caplog.text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no vectors"),
        (b"4 2\n" + ROWS, "line 4: the header promises 4 words, but the file ends after 3"),
        (b"2 2\n" + ROWS, "line 4: the header promises only 2"),
        (b"3 3\n" + ROWS, "line 2: expected 3 values, got 2"),
        (b"2 1\na 1 0\nb 0 1\n", "line 2: this row and all others have over 1"),
        (ROWS + b"dog 0.5\n", "line 4: expected 2 values, got 1"),
        (ROWS + b"dog 0.5 0.1 0.2\n", "line 4: expected 2 values, got 3"),
        (ROWS + b"New York 1\n", "line 4: bad vector: 'York'"),
        (b"1 2\ndog 0,5 0,25\n", "line 2: bad vector: '0,5'"),
        (ROWS + b"dog nan 1\n", "line 4: .*'dog' is not finite"),
        (ROWS + b"dog 1e50 1\n", "line 4: .*'dog' is not finite"),
        (binary([("a", [1, 0]), ("b", [np.inf, 0])]), "word 2: .*'b' is not finite"),
        (binary(VALUES.items())[:-3], "word 3: the file is cut off"),
        (binary(VALUES.items())[:-11], "word 3: the file is cut off"),
        (binary(VALUES.items(), header=(4, 2)), "word 3: the header promises 4"),
        (binary(VALUES.items(), header=(2, 2)), "word 3: the header promises only 2"),
        (binary(VALUES.items(), header=(3, 1)), "word 2: .*dimension is wrong"),
        (binary([("ice tea", [0.6, 0.7]), ("b", [0, 1])], b""), "word 1: .*holds a space"),
        (binary([("New York", [0.6, 0.8]), ("b", [0, 1])]), "word 1: .*holds a space"),
        (binary([("route 66", [0.6, 0.8]), ("b", [0, 1])], b""), "word 2: .*holds a space"),
        (gzip.compress(ROWS)[:-9], "ended before"),
        (zipped(ROWS, ROWS), r"holds 2 files \(0.txt, 1.txt\)"),
        (zipped(), "an empty archive"),
        (struct.pack("<3i", 793712314, 12, 300), "a fastText model; use the .vec"),
        (ROWS.decode().encode("utf-16"), "UTF-16"),
        (ROWS.replace(b" ", b","), "not word2vec, GloVe"),
        (b"caf\xe9\t1\t0\t3,4\n", "line 1: not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.filterwarnings("error")
def test_bad_files(load, content, cause):
    with pytest.raises(InputError, match=f"vectors.*{cause}"):
        load(content)


@pytest.mark.parametrize("encode", [bytes, gzip.compress, lambda b: b.replace(b"\n", b"\r\n")])
def test_kelp_text(tmp_path, encode):
    (tmp_path / "space").write_bytes(encode(KELP.encode()))
    space = WordSpace.load(tmp_path / "space")
    assert (list(space), space.dim) == (["play::v", "New York", "play"], 2)
    assert space["play::v"] == pytest.approx([0.6, 0.8])
    assert space["play::n"] == pytest.approx([0, 1])
    assert "work::v" not in space


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (KELP + "x\t1\t0\t1\n", "line 5: 1 values"),
        (KELP + "x\t1\t0\t1,b\n", "line 5: bad vector"),
        (KELP + "x 1 0\n", "line 5: .*4 tab-separated"),
        (KELP + "x\t1\t0\t1,nan\n", "'x' is not finite"),
        (KELP + "play\t1\t0\t1,1\n", "'play' occurs twice"),
        (KELP.replace("3 2", "4 2"), "promises 4 words, but 3 follow"),
        ("3 2\n", "no vectors"),
    ],
)
def test_bad_kelp_text(tmp_path, text, cause):
    (tmp_path / "space.txt").write_text(text)
    with pytest.raises(InputError, match=f"space.txt.*{cause}"):
        WordSpace.load(tmp_path / "space.txt")


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="absent: No such file"):
        WordSpace.load(tmp_path / "absent")


def test_a_file_is_held_once_and_our_folder_stays_mapped(tmp_path):
    matrix = np.random.default_rng(0).standard_normal((30_000, 300), "f4")
    matrix[5] = 0
    keys = [f"w{row}" for row in range(len(matrix))]
    (tmp_path / "file").write_bytes(binary(zip(keys, matrix, strict=True)))
    expected = WordSpace(keys, matrix)
    expected.save(tmp_path / "folder")
    for name, share in [("file", 2), ("folder", 0.25)]:
        tracemalloc.start()
        space = WordSpace.load(tmp_path / name)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < share * matrix.nbytes
        assert space == expected
    owner = space["w0"]
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    assert isinstance(owner, np.memmap)
