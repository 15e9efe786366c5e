import io
import random
import tarfile

import pytest
from joblib import parallel_config

from treekernels.data import nltk_data
from treekernels.data.nltk_data import find_pieces, members_in
from treekernels.utils.files import read_json


@pytest.fixture(scope="module")
def files():
    pick = random.Random(0)
    texts = {"qc/train.txt": b"A:b train\n", "qc/test.txt": b"A:b test\n"}
    for number, size in enumerate([0, 1, 512, 150_000, 30, 60_000, 7]):
        texts[f"abc/{'long' * 30 * (number % 2)}{number}.txt"] = pick.randbytes(size).hex().encode()
        texts[f"other/{number}"] = pick.randbytes(400_000 if number == 3 else 10)
    return {f"corpora/{name}": text for name, text in texts.items()}


@pytest.fixture(scope="module")
def archive(files, tmp_path_factory):
    path = tmp_path_factory.mktemp("pieces") / "archive"
    with tarfile.open(path, "w:bz2", compresslevel=1) as tar:
        for name, text in files.items():
            (entry := tarfile.TarInfo(name)).size = len(text)
            tar.addfile(entry, io.BytesIO(text))
    return path


@pytest.mark.parametrize(("size", "count"), [(1, 9), (10**7, 2)])
def test_the_pieces_hold_the_wanted_files(archive, files, size, count):
    def wanted(name):
        return "other" not in name

    pieces = find_pieces(archive, wanted, size)
    found = [member for piece in pieces for member in members_in(archive, piece, wanted)]
    assert found == [member for member in files.items() if wanted(member[0])]
    assert len(pieces) == count


def test_the_index_changes_no_byte(archive, tmp_path, monkeypatch):
    def unpacked(name):
        (folder := tmp_path / name).mkdir()
        nltk_data.unpack(archive, folder)
        return {file.name: file.read_bytes() for file in folder.iterdir()}

    expected = unpacked("streamed")
    monkeypatch.setattr(nltk_data, "INDEX", tmp_path / "index.json")
    nltk_data.write_index(archive)
    monkeypatch.delattr(nltk_data, "members")
    with parallel_config(n_jobs=2):
        assert unpacked("indexed") == expected


def test_the_index_is_of_the_files_that_are_wanted():
    assert read_json(nltk_data.INDEX)["wanted"] == nltk_data._patterns()
