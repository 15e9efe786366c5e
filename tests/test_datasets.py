import pytest

from treekernels import InputError
from treekernels.data.datasets import Dataset, Row, read_rows


def rows(tmp_path, content, file_format):
    (tmp_path / "data").write_bytes(content)
    return read_rows(tmp_path / "data", file_format)


def test_questions(tmp_path):
    content = b"\xef\xbb\xbfNUM:other Is it 3:15 ?\r\n\r\nLOC:other a sister\xf0city\x85 here\n"
    assert rows(tmp_path, content, "uiuc") == [
        Row(1, "NUM", ["Is it 3:15 ?"]),
        Row(3, "LOC", ["a sisterðcity here"]),
    ]


def test_pairs_keep_quotes_and_words_that_look_missing(tmp_path):
    found = rows(tmp_path, b'1.5\t"Stop now\tA nail of 6"\n0\tnull\tNA\tnote\tnote\n', "sts")
    assert found == [Row(1, 1.5, ['"Stop now', 'A nail of 6"']), Row(2, 0, ["null", "NA"])]
    Dataset(found, found[:1]).save(tmp_path / "stored.json")
    assert Dataset.load(tmp_path / "stored.json") == Dataset(found, found[:1])


@pytest.mark.parametrize(
    ("content", "file_format", "cause"),
    [
        (b"A:b ok\nA:b   \n", "uiuc", "line 2: the text is empty"),
        (b"Who won?\n", "uiuc", "line 1: expected 'CLASS:subclass question'"),
        (b"A:b" + b" w" * 401, "uiuc", "line 1: the text has more than 400 words"),
        ("A:b ok\n".encode("utf-16"), "uiuc", "line 1: binary or UTF-16"),
        (b"1\ta\tb\n1\t \tb\n", "sts", "line 2: the text is empty"),
        (b"1\ta\n", "sts", "line 1: expected a score and two texts"),
        (b"nan\ta\tb\n", "sts", "line 1: the score 'nan'"),
        (b"1\ta\tb\n1\tcaf\xe9\tb\n", "sts", "line 2: not UTF-8"),
        (b"\n", "sts", "no rows"),
    ],
)
def test_bad_rows(tmp_path, content, file_format, cause):
    with pytest.raises(InputError, match=f"data.*{cause}"):
        rows(tmp_path, content, file_format)


def test_the_real_uiuc_files(public_data):
    train = read_rows(public_data / "uiuc" / "train_5500.label", "uiuc")
    test = read_rows(public_data / "uiuc" / "TREC_10.label", "uiuc")
    assert (len(train), len(test), len({row.gold for row in train})) == (5452, 500, 6)
