"""Reading and counting a corpus, in every format, compression and number of shards."""

import bz2
import gzip
import io
import lzma
import random
import tarfile
import tracemalloc
import zipfile

import conllu
import pytest
from corpora import cells_of, count_files, naive_cells, read_files, sentences_of
from hypothesis import given
from hypothesis import strategies as st
from xopen import xopen

from treekernels import InputError
from treekernels.space import chunks, corpus, corpus_files, counts

SETTINGS = {"window": 3, "min_count": 10, "features": 7}
LEMMAS = [f"w{i}" + "x" * (i % 5 * 9) for i in range(40)]  # some too long for the line cache
PICK = random.Random(0)
SENTENCES = [
    PICK.choices(LEMMAS, [1 / rank for rank in range(1, 41)], k=PICK.randrange(1, 9))
    for _ in range(300)
]


def tagged(token, before="", after="\n"):
    return "".join(
        before + "".join(token.format(w=word, i=i) for i, word in enumerate(words, 1)) + after
        for words in SENTENCES
    )


PLAIN = "".join(" ".join(words) + "\n" for words in SENTENCES)
FORMATS = {
    "three columns": '<text id="a">\n' + tagged("{w}s\tNNS\t{w}\n", "<s>\n", "</s>\n"),
    "six columns": tagged("{w}s\t{w}\tNNS\t{i}\t0\tROOT\n", "<s>\n", "</s>\n") + "</text>\n",
    "TreeTagger": tagged("{w}s\tNNS\t{w}\n"),
    "CoNLL-U": tagged("{i}\t{w}s\t{w}\tNOUN\tNNS\t_\t0\troot\t_\t_\n", "# text = a b\n"),
    "CoreNLP": tagged("{i}\t{w}s\t{w}\tNNS\tO\t0\tROOT\n"),
    "plain": PLAIN,
    "WikiExtractor": tagged("{w} ", '<doc id="1" url="http://a.b?c=1" title="">\n', "\n</doc>\n"),
    "JSON Lines": tagged("{w} ", '{"id": "w0", "text": "', '\\n"}\n'),
    "ukwac_preproc": tagged("{w} ", "CURRENT URL http://example.org/w0\n"),
}


def zipped(*contents):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/._0", bytes(100))
        for number, content in enumerate(contents):
            archive.writestr(f"part/{number}", content)
    return buffer.getvalue()


def tarred(content):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        (member := tarfile.TarInfo("text")).size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def zstandard(content):
    with xopen(buffer := io.BytesIO(), "wb", format="zst", threads=0) as file:
        file.write(content)
    return buffer.getvalue()


COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, zstandard, zipped, tarred]
COMPRESSORS += [lambda content: gzip.compress(zipped(content))]


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 1000)
    monkeypatch.setattr(counts, "BATCH_PAIRS", 600)
    monkeypatch.setattr(counts, "BAND_CELLS", 300)
    monkeypatch.setattr(corpus_files, "_SLOT_BITS", 4)
    monkeypatch.setattr(corpus_files, "BATCH_BYTES", 400)


@pytest.fixture
def write(tmp_path):
    def files(*contents):
        for number, content in enumerate(contents):
            (tmp_path / f"file{number}").write_bytes(content)
        return [tmp_path / f"file{number}" for number in range(len(contents))]

    return files


@pytest.fixture
def read(write, tmp_path):
    return lambda *contents: sentences_of(read_files(write(*contents), tmp_path))


def expected(name):
    tag = "::n" if "\t" in FORMATS[name] else ""
    return [[word + tag for word in words] for words in SENTENCES]


@pytest.mark.parametrize("shards", [1, 2, 7])
@pytest.mark.parametrize("name", FORMATS)
def test_counts_equal_a_naive_count(name, shards, write, tmp_path):
    counted = count_files(
        write(gzip.compress(FORMATS[name].encode())), tmp_path, shards, **SETTINGS
    )
    assert cells_of(counted) == naive_cells(expected(name), **SETTINGS)
    assert counted.tokens == sum(map(len, SENTENCES))


@pytest.mark.parametrize(("shards", "threads"), [(1, 3), (3, 2), (2, 100)])
def test_threads_count_the_same(shards, threads, write, tmp_path):
    counted = count_files(write(PLAIN.encode()), tmp_path, shards, threads, **SETTINGS)
    assert cells_of(counted) == naive_cells(SENTENCES, **SETTINGS)


def test_pieces_of_no_word_and_of_several(read):
    long = b"-".join([b"w1"] * 20)
    text = b"\tw1-w2 ... w3\vw4\fw1-w2\t\tw2-w1\n\n--\n%b w5 \x01 w6" % long
    assert list(map(" ".join, read(text))) == ["w1 w2 w3 w4 w1 w2 w2 w1", "w1 " * 20 + "w5 w6"]


def test_one_file_is_spread_over_the_shards(write):
    files = write(gzip.compress(FORMATS["six columns"].encode()))
    shares = [len(list(chunks.chunks(files, shard, 4))) for shard in range(4)]
    assert min(shares) >= max(shares) - 2 > 5


@pytest.mark.parametrize("shards", [1, 3, 50])
def test_many_files_and_an_archive_of_several(shards, write, tmp_path):
    texts = [PLAIN.encode().rstrip(), b"w1 w2", b""]
    files = write(texts[0], zipped(texts[1], gzip.compress(texts[0])), texts[2], texts[1])
    counted = count_files(files, tmp_path, shards, **SETTINGS)
    assert cells_of(counted) == naive_cells([*SENTENCES, ["w1", "w2"]] * 2, **SETTINGS)


@pytest.mark.parametrize(("shards", "window"), [(1, 1), (3, 3), (4, 700)])
def test_one_endless_line(shards, window, write, tmp_path):
    words, settings = PLAIN.split(), SETTINGS | {"window": window}
    counted = count_files(write(" ".join(words).encode()), tmp_path, shards, **settings)
    assert cells_of(counted) == naive_cells([words], **settings)


def test_an_endless_line_takes_bounded_memory(write, tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 50_000)
    monkeypatch.setattr(counts, "BATCH_PAIRS", 50_000)
    monkeypatch.setattr(corpus_files, "BATCH_BYTES", 10_000)
    settings = {"window": 1, "min_count": 1, "features": 3}
    count_files(write(b"x y z"), tmp_path, **settings)  # loads the dictionary and the compiler
    files = write(b"x y z " * 1_000_000)
    tracemalloc.start()
    counted = count_files(files, tmp_path, **settings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4e6  # the text has 6 MB
    assert sorted(cells_of(counted).values()) == [999_999] * 2 + [1_000_000] * 4


@pytest.mark.parametrize("pack", COMPRESSORS)
def test_a_compressed_file_whole_and_cut_off(pack, read):
    packed = pack(FORMATS["six columns"].encode())
    assert read(packed) == expected("six columns")
    with pytest.raises(InputError, match="file0"):
        read(packed[: len(packed) // 2])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: text.replace(b"\n", b"\r\r\n"),
        lambda text: text.replace(b"\n", b" \n"),
        lambda text: text.replace(b"\n", b"\t\n"),
        lambda text: text.replace(b"\n", b"\0\n", 5),
        lambda text: b"\xef\xbb\xbf" + text.rstrip(),
    ],
)
@pytest.mark.parametrize("name", FORMATS)
def test_line_ends_and_stray_bytes(name, spoil, read):
    assert read(spoil(FORMATS[name].encode())) == expected(name)


def test_wacky_as_it_comes(read):
    text = (
        b'<corpus>\n<text id="a&b<c\td">\n<s>\nCaf\xe9s\tNNS\tcaf\xc3\xa9\n\n<\tSYM\t<\n'
        b"1,000\tCD\t@card@\n</text>\n</s>\n</s>\nZork\tNP\t<unknown>\n<g/>\nhas\tVHZ\thave\n"
        b"<s>\nfell\tVVD\tfall|fell\n<s>\tNN\t<unknown>\n#\t#\t#\n.\tSENT\t.\n</s></text>\n"
        b"caf\xe9\tcaf\xe9\tNN\t1\t0\tROOT"
    )
    assert read(text) == [
        ["café::n", "<::s", "1,000::c"],
        ["zork::n", "have::v"],
        ["fall::v", "<s>::n", "#::#", ".::."],
        ["café::n"],
    ]


def test_without_sentence_tags_a_full_stop_ends_the_sentence(read):
    assert read(b"Go\tVV\tgo\n!\tSENT\t!\nNow\tRB\tnow\n") == [["go::v", "!::."], ["now::r"]]


def test_windows_quotes(read):
    assert read("It isn’t".encode("cp1252")) == read(b"It isn't")


def test_conllu_words(read):
    rows = ["1 I I PRON PRP", "2-3 don't _ _ _", "2 do _ AUX _", "3 n't not X RB", "3.1 go go X VB"]
    text = "".join("\t".join([*row.split(), *"_____"]) + "\n" for row in rows)
    assert read(text.encode()) == [["i::p", "do::v", "not::r"]]


def test_conllu_plus_is_refused(read):
    with pytest.raises(InputError, match="CoNLL-U Plus; a corpus needs just ID FORM"):
        read(b"# global.columns = ID FORM\n1\tI\n")


def test_plain_text_gives_lemmas_line_by_line(read):
    text = b"The men were slicing.\r\n\r\n3.5 zo\xebx zoe\xcc\x88x\n7\tA table's row is text.\n"
    assert read(text) == [
        ["the", "man", "be", "slice"],
        ["3.5", "zoëx", "zoëx"],
        ["7", "a", "table", "'s", "row", "be", "text"],
    ]


@pytest.mark.parametrize("shards", [1, 3])
def test_malformed_lines_are_reported(shards, write, tmp_path):
    lines = FORMATS["three columns"].splitlines()
    lines[700:700], lines[1500:1500] = ["two\tcolumns"], ["junk"]
    text = read_files(write("\n".join(lines).encode(), b"", b"words"), tmp_path, shards)
    assert sentences_of(text)[:-1] == expected("three columns")
    malformed, empty, mixed = text.warnings
    assert "file0, line 701: expected 3 columns" in malformed
    assert malformed.endswith("2 such line(s) left out")
    assert empty.endswith("file1: no words")
    assert "file0 is tagged and" in mixed


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<s>\n" + b"a\tDT\ta\t1\n" * 5, "file0, line 2: expected 3 columns.*most of its lines"),
        (PLAIN.encode("utf-16"), "file0: binary or UTF-16"),
        (random.Random(0).randbytes(5000), "file0: binary"),
        (b"7z\xbc\xaf\x27\x1c" + bytes(range(256)) * 2, "file0: binary or UTF-16"),
        (b"the\tthe\tDT\ndogs\tdog\tNNS\n", "file0: its tags and lemmas seem swapped"),
        (b"the\tDT\tthe\t1\t0\tROOT\n", "file0: its tags and lemmas seem swapped"),
        (FORMATS["six columns"].replace("\t", " ").encode(), "file0: it looks tagged"),
        (FORMATS["CoNLL-U"].expandtabs().encode(), "file0: it looks tagged"),
        (b"\n...\n", "file0: no words"),
        (zipped(), "no words"),
    ],
)
def test_what_is_no_corpus(content, message, read):
    with pytest.raises(InputError, match=message):
        read(content)


def test_an_unknown_language(write, tmp_path):
    with pytest.raises(InputError, match="no dictionary for the language 'klingon'"):
        read_files(write(b"text"), tmp_path, language="klingon")


def test_a_missing_shard(write, tmp_path):
    corpus.write_shard(tmp_path / "0", write(b"text"), "en", 0, 2)
    with pytest.raises(InputError, match="not shard 1 of 1"):
        corpus.merge(tmp_path / "corpus", [tmp_path / "0"])


@given(st.lists(st.lists(st.text("ab\t é", max_size=40), min_size=1), min_size=1, max_size=3))
def test_the_line_cache_changes_no_value(texts):
    seen = {}

    def number(*line):
        return seen.setdefault(line, len(seen))

    cached = corpus_files.LineCache(number, 2)
    for lines in texts:
        rows = [line.encode().removesuffix(b"\t").split(b"\t") for line in lines]
        found = cached("".join(f"{line}\n" for line in lines).encode())
        assert list(found) == [number(b"\t".join(row[:2]), len(row)) for row in rows]


@pytest.mark.parametrize(
    ("file", "lemma", "tag", "size"),
    [("ukwac_dep_parsed.gz", 1, 2, (340, 9239)), ("dewac_3col_test.txt.gz", 2, 1, (818, 12946))],
)
def test_real_wacky_files(public_data, file, lemma, tag, size, tmp_path):
    path = public_data / "wacky" / file
    found = sentences_of(read_files([path], tmp_path, shards=3))
    assert (len(found), sum(map(len, found))) == size
    rows = [line.split(b"\t") for line in gzip.decompress(path.read_bytes()).splitlines()]
    keys = [key for sentence in found for key in sentence]
    for key, row in zip(keys, (row for row in rows if len(row) > 1), strict=True):
        if row[lemma].isalpha():
            assert key == (row[lemma] + b"::" + row[tag][:1]).decode().lower()
    assert cells_of(count_files([path], tmp_path, 3, **SETTINGS)) == naive_cells(found, **SETTINGS)


def test_a_real_treebank(public_data, tmp_path):
    path = public_data / "ud/en_ewt-ud-dev.conllu"
    keys = [
        [
            f"{word['form' if word['lemma'] == '_' else 'lemma']}::{word['xpos'][0]}".lower()
            for word in sentence
            if isinstance(word["id"], int)
        ]
        for sentence in conllu.parse(path.read_text(encoding="utf-8").replace("’", "'"))
    ]
    assert sentences_of(read_files([path], tmp_path, shards=2)) == keys
