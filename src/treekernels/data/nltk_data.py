"""UIUC and the open corpus, taken from the NLTK data collection in one pass."""

import bz2
import html
import io
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, NamedTuple

from treekernels.utils.compression import members
from treekernels.utils.digests import digest, sha256
from treekernels.utils.errors import InputError
from treekernels.utils.progress import progress

_QUESTIONS = re.compile(r"(?:^|/)corpora/qc/(train|test)\.txt$")
_SENTENCE_END = re.compile(r"(?<=[a-z0-9][.!?])[\"']?\s+(?=[\"']?[A-Z])")


def _lines(text: str) -> list[str]:
    return [sentence for line in text.splitlines() for sentence in _SENTENCE_END.split(line)]


def _wrapped(text: str) -> list[str]:
    """Prose whose lines are wrapped, with blank lines between paragraphs."""
    paragraphs = re.split(r"\n\s*\n", html.unescape(text))
    return [sentence for paragraph in paragraphs for sentence in _SENTENCE_END.split(paragraph)]


def _framenet(text: str) -> list[str]:
    return [html.unescape(sentence) for sentence in re.findall(r"<text>([^<]*)</text>", text)]


def _wordnet(text: str) -> Iterator[str]:
    """A synset's words and its definition on one line, then each of its examples."""
    for line in text.splitlines():
        entry, bar, gloss = line.partition(" | ")
        if bar:
            fields = entry.split()
            words = " , ".join(fields[4 : 4 + 2 * int(fields[3], 16) : 2])
            definition, *examples = gloss.split('; "')
            yield re.sub(r"\(\w+\)", "", words).replace("_", " ") + " : " + definition
            yield from (example.strip('" ') for example in examples)


def _brown(text: str) -> list[str]:
    return [re.sub(r"/[^/\s]+(?=\s|$)", "", line) for line in text.splitlines()]


_VERSE = "bible|blake|milton|shakespeare|whitman"
_PARTS: dict[str, Callable[[str], Iterable[str]]] = {
    r"framenet_v17/(lu|fulltext)/.*\.xml": _framenet,
    r"wordnet/data\.\w+": _wordnet,
    r"reuters/(training|test)/\d+": _wrapped,
    r"movie_reviews/(pos|neg)/.*\.txt": _lines,
    rf"gutenberg/(?!{_VERSE}).*\.txt": _wrapped,
    r"brown/c[a-r]\d\d": _brown,
    r"abc/.*\.txt": _lines,
    r"state_union/.*\.txt": _lines,
    r"europarl_raw/english/.*\.en": _lines,
}
_READERS = {re.compile(rf"(?:^|/)corpora/{part}$"): read for part, read in _PARTS.items()}


class Span(NamedTuple):
    """Whole members of a .tar.bz2, within a run of bzip2's blocks, which start at any bit."""

    first_bit: int
    end_bit: int
    skip: int  # unpacked bytes before the first member
    size: int


def members_in(
    archive: Path, spans: Sequence[Span], wanted: Callable[[str], bool], threads: int
) -> Iterator[tuple[str, bytes]]:
    """Yield the wanted files of these spans only. The archive's checksum must vouch for them."""
    with ThreadPoolExecutor(threads) as pool:
        ahead = deque(pool.submit(_decompress, archive, span) for span in spans[:threads])
        for following in progress(range(threads, threads + len(spans)), "Unpacking"):
            tar = ahead.popleft().result()
            if following < len(spans):  # not all at once, to bound the memory
                ahead.append(pool.submit(_decompress, archive, spans[following]))
            yield from members(tar, wanted)


def _decompress(archive: Path, span: Span) -> IO[bytes]:
    """Blocks do not depend on each other: behind the file's header they make a new stream."""
    start, shift = divmod(span.first_bit, 8)
    with archive.open("rb") as file:
        header = file.read(4)
        file.seek(start)
        # A few bytes more, since `decompress` returns early once its input is used up.
        blocks = file.read(span.end_bit // 8 + 5 - start)
    aligned = (int.from_bytes(blocks) << shift).to_bytes(len(blocks) + 1)[1:-1]
    stream = bz2.BZ2Decompressor()
    stream.decompress(header + aligned, span.skip)
    return io.BytesIO(stream.decompress(b"", span.size))


# Where the wanted files lie in conda-forge's package: in a quarter of it. Any other archive is read
# whole, and so is this one once the patterns change. The spans come from tarfile's member offsets
# and indexed_bzip2's block offsets, cut to 80 MB for the threads.
_SPANS_ARCHIVE = "d29646b53ef23631c7ce77058ef4523531b31b307e960c5225a4af2c0690ef3e"
_SPANS_PATTERNS = "45e49073f5"
_SPANS = [
    Span(38_934_285, 52_885_774, 625_009, 12_596_224),
    Span(87_775_946, 131_513_069, 309_454, 79_984_640),
    Span(130_890_132, 169_671_249, 590_292, 79_909_888),
    Span(169_671_249, 205_976_189, 82_474, 79_976_960),
    Span(205_444_727, 242_178_645, 259_699, 79_904_256),
    Span(241_618_342, 285_029_476, 521_487, 79_972_352),
    Span(284_507_072, 319_393_804, 195_491, 79_849_472),
    Span(318_910_558, 353_656_720, 453_606, 79_895_040),
    Span(353_137_354, 390_421_474, 759_883, 79_610_880),
    Span(389_920_925, 424_644_367, 428_074, 79_847_424),
    Span(424_644_367, 459_038_768, 25_858, 79_923_200),
    Span(458_540_404, 496_434_698, 243_478, 79_993_856),
    Span(495_927_629, 530_924_657, 721_679, 79_669_248),
    Span(530_434_578, 564_778_749, 473_490, 79_855_616),
    Span(564_778_749, 599_258_519, 79_143, 79_816_704),
    Span(598_763_730, 633_060_207, 886_933, 79_539_200),
    Span(633_060_207, 667_840_594, 118_418, 79_844_352),
    Span(667_415_043, 700_941_544, 586_141, 79_969_792),
    Span(700_514_147, 734_464_367, 309_524, 78_990_336),
    Span(734_464_367, 767_207_654, 114_775, 79_791_104),
    Span(767_689_689, 774_289_792, 695_672, 15_404_032),
    Span(916_011_828, 917_631_930, 373_228, 517_632),
    Span(1_281_905_327, 1_310_874_924, 593_378, 15_301_120),
    Span(1_558_281_701, 1_566_997_216, 684_839, 3_155_968),
    Span(1_662_148_459, 1_670_698_926, 833_668, 2_773_504),
    Span(1_824_236_373, 1_946_221_558, 437_046, 47_400_960),
    Span(1_963_089_506, 2_053_944_194, 295_114, 41_176_064),
    Span(2_066_184_516, 2_070_498_799, 476_505, 1_243_648),
    Span(2_082_763_553, 2_102_142_547, 129_573, 11_544_064),
    Span(2_781_996_388, 2_787_615_717, 607_541, 4_724_224),
    Span(3_940_451_266, 3_962_878_073, 242_914, 13_829_632),
]


def _spans_fit(checksum: str) -> bool:
    patterns = digest([wanted.pattern for wanted in (_QUESTIONS, *_READERS)])
    return (checksum, patterns) == (_SPANS_ARCHIVE, _SPANS_PATTERNS)


def _reader(name: str) -> Callable[[str], Iterable[str]] | None:
    return next((read for pattern, read in _READERS.items() if pattern.search(name)), None)


def _wanted(name: str) -> bool:
    return bool(_QUESTIONS.search(name) or _reader(name))


def _wanted_files(archive: Path, threads: int) -> Iterator[tuple[str, bytes]]:
    if _spans_fit(sha256(archive)):
        yield from members_in(archive, _SPANS, _wanted, threads)
    else:
        with archive.open("rb") as file:
            yield from progress(members(file, _wanted), "Unpacking", unit=" files")


def unpack(archive: Path, folder: Path, threads: int = 1) -> None:
    """Write uiuc_train.label, uiuc_test.label and corpus.txt, with each sentence once."""
    sentences: dict[str, None] = {}
    for name, content in _wanted_files(archive, threads):
        if questions := _QUESTIONS.search(name):
            (folder / f"uiuc_{questions[1]}.label").write_bytes(content)
        elif read := _reader(name):
            text = content.decode("utf-8", errors="replace")
            sentences.update(dict.fromkeys(" ".join(line.split()) for line in read(text)))
    sentences.pop("", None)
    if not sentences or len(list(folder.glob("uiuc_*.label"))) != 2:
        raise InputError("it lacks NLTK's corpora/qc or the corpora of running text")
    with (folder / "corpus.txt").open("w", encoding="utf-8") as corpus:
        corpus.writelines(sentence + "\n" for sentence in sentences)
