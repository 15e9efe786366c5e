"""Downloads, from a server on loopback, and unpacking."""

import errno
import io
import os
import signal
import subprocess
import sys
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

import pytest
from xopen import xopen

from treekernels import InputError
from treekernels.data import inputs
from treekernels.data.inputs import unpack_input, unpacked_input
from treekernels.utils.downloads import fetch, made_once
from treekernels.utils.errors import located

DATA = b"some data"
CHECKSUM = sha256(DATA).hexdigest()


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files, compression="bz2"):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def unpack(tmp_path, content, how):
    (tmp_path / "archive").write_bytes(content)
    sources = [{"path": str(tmp_path / "archive")}]
    declared = {"sha256": sha256(content).hexdigest(), "unpack": how, "sources": sources}
    unpack_input("sample", tmp_path / "out", **declared)
    return tmp_path / "out"


def test_sources_are_tried_in_order_and_the_cache_is_used(server, cache):
    server.pages.update({"/wrong": b"other", "/right": DATA})
    urls = [{"url": server.url + page} for page in ("/gone", "/wrong", "/right", "/unused")]
    sources = [{"path": str(cache / "absent")}, *urls]
    assert fetch("x", CHECKSUM, sources).read_bytes() == DATA
    assert fetch("x", CHECKSUM, sources).read_bytes() == DATA
    assert server.asked == ["/gone", "/wrong", "/right"]


def test_a_passing_fault_is_tried_again(server, cache, monkeypatch):
    server.pages["/a"] = (503, {}, b"busy")
    later = [DATA, (200, {"Content-Length": 100}, b"some")]
    monkeypatch.setattr("time.sleep", lambda _: server.pages.update({"/a": later.pop()}))
    file = fetch("x", CHECKSUM, [{"url": server.url + "/a"}])
    assert (file.read_bytes(), len(server.asked), list(cache.iterdir())) == (DATA, 3, [file])
    (cache / "usual").touch()
    assert file.stat().st_mode == (cache / "usual").stat().st_mode


def test_a_damaged_cache_is_mended(server, cache):
    server.pages["/a"] = DATA
    (cache / CHECKSUM).write_bytes(b"some")
    assert fetch("x", CHECKSUM, [{"url": server.url + "/a"}]).read_bytes() == DATA


def test_a_source_with_its_own_checksum(server, cache):
    server.pages["/a"] = DATA
    sources = [{"url": server.url + "/a", "sha256": CHECKSUM}]
    assert fetch("x", "0" * 64, sources).read_bytes() == DATA


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        ((503, {}, b"busy"), "the server answered 503"),
        (b"other", f"wrong checksum, expected sha256 {CHECKSUM}"),
        ((200, {"Content-Length": 100}, b"some"), "the download broke off"),
    ],
)
def test_a_failed_download_leaves_nothing(server, cache, page, cause, monkeypatch, capsys):
    monkeypatch.setattr("time.sleep", lambda _: None)
    server.pages["/a"] = page
    with pytest.raises(InputError, match=f"could not get the corpus. url .*/a: {cause}"):
        fetch("the corpus", CHECKSUM, [{"url": server.url + "/a"}])
    assert list(cache.iterdir()) == []
    assert "%|" not in capsys.readouterr().err  # or the error would follow a bar on its line


def test_offline_takes_only_what_is_here(server, cache, tmp_path, monkeypatch):
    server.pages["/a"], sources = DATA, [{"url": server.url + "/a"}]
    monkeypatch.setenv("TREEKERNELS_OFFLINE", "1")
    with pytest.raises(InputError, match="^the corpus is not on this machine, and downloads are"):
        fetch("the corpus", CHECKSUM, sources)
    (tmp_path / "a").write_bytes(DATA)
    assert fetch("x", CHECKSUM, [*sources, {"path": str(tmp_path / "a")}]) == tmp_path / "a"
    assert not server.asked


def test_a_file_that_cannot_be_fetched_can_be_put_in_the_cache(server, cache):
    sources = [{"url": server.url + "/gone"}]
    with pytest.raises(InputError, match="^could not .*the network") as error, located("data.csv"):
        fetch("x", CHECKSUM, sources)
    Path(str(error.value).rpartition(" at ")[2]).write_bytes(DATA)
    assert fetch("x", CHECKSUM, sources).read_bytes() == DATA


@pytest.mark.parametrize("cause", ["it is a file", "No space left on device", "Permission denied"])
def test_a_fault_of_the_cache_is_named(server, cache, tmp_path, monkeypatch, cause):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC if "space" in cause else errno.EACCES, cause)

    server.pages["/a"], sources = DATA, [{"url": server.url + "/a"}]
    cache.rmdir()
    with monkeypatch.context() as patch:
        cache.touch() if "file" in cause else patch.setattr(os, "mkdir", refuse)
        for call in (lambda: fetch("x", CHECKSUM, sources), lambda: made_once(cache / "a", None)):
            message = f"^the cache folder .*cache cannot be written .{cause}.*TREEKERNELS_CACHE"
            with pytest.raises(InputError, match=message), located("data.csv"):
                call()
    monkeypatch.setenv("TREEKERNELS_CACHE", str(tmp_path / "another"))
    assert fetch("x", CHECKSUM, sources).read_bytes() == DATA


def test_a_conda_package(server, cache, tmp_path):
    with xopen(tmp_path / "payload.zst", "wb", threads=0) as file:
        file.write(tarred({"lib/a.txt": DATA}, ""))
    payload = (tmp_path / "payload.zst").read_bytes()
    package = zipped({"metadata.json": "{}", "pkg-a-1-0.tar.zst": payload})
    server.pages["/channel/noarch/a-1-0.conda"] = package
    sources = [{"conda": f"{server.url}/channel/noarch/a-1-0.conda"}]
    declared = {"sha256": sha256(package).hexdigest(), "unpack": "all", "sources": sources}
    unpack_input("a", tmp_path / "out", **declared)
    assert (tmp_path / "out/lib/a.txt").read_bytes() == DATA


def test_a_conda_mirror_is_one_setting(server, cache, monkeypatch):
    sources = [{"conda": "conda-forge/noarch/a-1-0.conda"}]
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", f"{server.url}/mirror")
    with pytest.raises(InputError, match="404.*CONDA_CHANNEL_ALIAS"):
        fetch("x", CHECKSUM, sources)
    server.pages["/mirror/conda-forge/noarch/a-1-0.conda"] = DATA
    assert fetch("x", CHECKSUM, sources).read_bytes() == DATA


def test_an_untrusted_certificate_is_named_with_its_setting(tls_server, cache, monkeypatch):
    tls_server.pages["/a"], sources = DATA, [{"url": tls_server.url + "/a"}]
    with pytest.raises(InputError, match=r"certificate is not trusted.*\$SSL_CERT_FILE"):
        fetch("x", CHECKSUM, sources)
    monkeypatch.setenv("SSL_CERT_FILE", str(tls_server.certificate))
    assert fetch("x", CHECKSUM, sources).read_bytes() == DATA


def test_a_wheel(server, cache, monkeypatch):
    name = "sample-1.0-py3-none-any.whl"
    wheel = zipped(
        {
            "sample-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: sample\nVersion: 1.0\n",
            "sample-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\n",
        }
    )
    index = f'<!doctype html><a href="/{name}">{name}</a>'.encode()
    server.pages.update(
        {"/sample/": (200, {"Content-Type": "text/html"}, index), f"/{name}": wheel}
    )
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", server.url)
    monkeypatch.delenv("PIP_EXTRA_INDEX_URL", raising=False)
    assert fetch("x", sha256(wheel).hexdigest(), [{"pypi": "sample==1.0"}]).read_bytes() == wheel
    with pytest.raises(InputError, match="pypi sample==2.0: No matching distribution"):
        fetch("x", CHECKSUM, [{"pypi": "sample==2.0"}])


@pytest.mark.parametrize(
    ("content", "how", "cause"),
    [
        (tarred({"a": DATA, "../outside": DATA}), "all", "points outside"),
        (b"<html>an error page</html>", "all", "not a whole"),
        (tarred({"a": DATA})[:-30], "nltk", "not a whole"),
        (tarred({"a": DATA}), "nltk", "lacks"),
        (zipped({"sts-test.csv": "x\tMSRvid\t2012train\t1\t5\ta\tb\n"}), "msrvid", "differ"),
    ],
    ids=["escape", "no archive", "cut off", "no corpora", "other pairs"],
)
def test_a_bad_archive_leaves_nothing(tmp_path, cache, content, how, cause):
    with pytest.raises(InputError, match=f"the input sample .*{cause}"):
        unpack(tmp_path, content, how)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["archive", "cache"]
    assert [path for path in cache.iterdir() if path.suffix != ".lock"] == []


def test_an_input_is_unpacked_once_and_linked(server, cache, tmp_path, monkeypatch):
    server.pages["/a"] = archive = zipped({"b/.c": DATA, "d.zip": (inner := zipped({"e": DATA}))})
    sources = [{"url": server.url + "/a"}]
    declared = {"sha256": sha256(archive).hexdigest(), "unpack": "all", "sources": sources}
    with ThreadPoolExecutor(4) as pool:
        [folder] = set(pool.map(lambda _: unpacked_input("a", **declared), range(4)))
    assert (folder.parent, server.asked) == (cache, ["/a"])
    assert (folder / "d.zip").read_bytes() == inner
    unpack_input("a", tmp_path / "linked", **declared)
    assert (tmp_path / "linked/b/.c").samefile(folder / "b/.c")

    def refuse(*_):
        raise OSError("Invalid cross-device link")

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    unpack_input("a", tmp_path / "copied", **declared)
    assert (tmp_path / "copied/b/.c").read_bytes() == DATA
    assert not (tmp_path / "copied/b/.c").samefile(folder / "b/.c")


def test_a_kill_leaves_nothing_to_unlock_on_a_file_system_without_flock(tmp_path):
    def make(how):
        program = f"""
import errno, fcntl, os, pathlib
def refuse(*_):
    raise OSError(errno.ENOSYS, "no flock")
fcntl.flock = refuse
from treekernels.utils.downloads import made_once
made_once(pathlib.Path("made"), lambda folder: {how})"""
        return subprocess.run([sys.executable, "-c", program], cwd=tmp_path, timeout=60).returncode

    assert make("os.kill(os.getpid(), 9)") == -signal.SIGKILL
    assert (tmp_path / "made.lock").stat().st_size  # a plain file that names its dead owner
    assert make("folder.mkdir()") == 0
    assert made_once(tmp_path / "made", None).is_dir()


def test_a_whole_archive_is_not_kept_twice(tmp_path, cache):
    assert (unpack(tmp_path, zipped({"a": DATA}), "all") / "a").read_bytes() == DATA
    assert list(cache.iterdir()) == []


@pytest.mark.parametrize("pack", [tarred, zipped])
def test_the_open_corpus(tmp_path, cache, pack):
    files = {
        "qc/train.txt": b"A:b train \xf0\n",
        "qc/test.txt": b"A:b test\n",
        "framenet_v17/lu/lu1.xml": b"<s><text>Fish &amp; chips .</text><text>Twice .</text></s>",
        "framenet_v17/fulltext/a.xml": b"<text>Twice . </text>",
        "wordnet/data.adj": b'  1 terms\n01 00 s 02 ice_cold 0 icy(p) 0 000 | cold; "icy lake"\n',
        "gutenberg/novel.txt": b"One line\r\nwraps here. Then another.\r\n\r\nthe end",
        "gutenberg/milton-paradise.txt": b"verse",
        "brown/ca01": b"\tHalf/abn 1/2/cd ./.\n",
        "brown/README": b"about",
    }
    archive = pack({f"lib/nltk_data/corpora/{name}": text for name, text in files.items()})
    folder = unpack(tmp_path, archive, "nltk")
    assert (folder / "uiuc_train.label").read_bytes() == files["qc/train.txt"]
    assert (folder / "corpus.txt").read_text().splitlines() == [
        "Fish & chips .",
        "Twice .",
        "ice cold , icy : cold",
        "icy lake",
        "One line wraps here.",
        "Then another.",
        "the end",
        "Half 1/2 .",
    ]


def test_msrvid_is_pooled_split_and_sorted(tmp_path, cache, monkeypatch):
    def digests(*contents):
        return tuple(sha256(content).hexdigest() for content in contents)

    originals = {"train": digests(b'"a\tb\nc\td\n', b"1\n2\n"), "test": digests(b"e\tf\n", b"3\n")}
    monkeypatch.setattr(inputs, "ORIGINALS", originals)
    files = {
        "sts-dev.csv": "x\tMSRvid\t2012train\t10\t2\tc\td\nx\tMSRpar\t2012train\t1\t0\ty\tz\n",
        "sts-test.csv": 'x\tMSRvid\t2012test\t1\t3\te\tf\nx\tMSRvid\t2012train\t9\t1\t"a\tb\n',
    }
    folder = unpack(tmp_path, zipped(files), "msrvid")
    assert (folder / "msrvid_train.tsv").read_text() == '1\t"a\tb\n2\tc\td\n'
    assert (folder / "msrvid_test.tsv").read_text() == "3\te\tf\n"
