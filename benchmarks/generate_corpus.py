"""Generate a tagged corpus of UkWaC's size and layout, in gzip parts.

usage: generate_corpus.py FOLDER [--millions 2000] [--parts 25] [--sentences 30000]

The patterns are real sentences, tagged by spaCy: a sample of the default corpus, and the training
texts of the paper's tasks. Each document draws patterns at random, and replaces half of their
content words by others of the same tag. These follow a power law without an end: first the real
words, and then invented ones. A document's topic limits its rarer words, and it repeats them.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from numba import njit
from xopen import xopen

from treekernels.data.inputs import unpacked_input
from treekernels.models.config import default_config
from treekernels.parsing.parsers import open_parser, parse_texts
from treekernels.space.corpus import sample_sentences

INPUTS = "nltk_data", "sts_benchmark"
# tag: (the ending of its invented stems, their inflection, the rank at which its tail begins)
OPEN_TAGS = {
    "NN": ("n", "", 1200),
    "NNS": ("n", "s", 300),
    "NP": ("son", "", 2500),
    "JJ": ("ic", "", 500),
    "RB": ("ly", "", 20),
    "VV": ("t", "", 60),
    "VVD": ("t", "ed", 60),
    "VVG": ("t", "ing", 60),
    "VVN": ("t", "ed", 60),
    "VVZ": ("t", "s", 60),
    "CD": ("", "", 100),
}
RENAMED = {"NNP": "NP", "NNPS": "NPS", "PRP": "PP", "PRP$": "PP$", ".": "SENT"}
RENAMED |= {"-LRB-": "(", "-RRB-": ")", "HYPH": ":", "NFP": "SYM"}
REPLACED, REPEATED = 0.5, 0.25  # shares of the content words, and of the replacements
EXPONENT = 1.7
UNKNOWN = 50  # times the tail's first rank: the tagger knows no lemma from there on
COMMON, STRIDE, TOPICS = 128, 32, 1000  # past the common words, a topic has one word in each stride
SENTENCES = 35  # of a document, on average
BATCH = 1_000_000  # tokens
SYLLABLES = np.array([(c, v) for c in b"bcdfghjklmnprstvwxyz" for v in b"aeiou"], np.uint8)
MARKUP = '<text id="ukwac:http://www.example.org.uk/', '.html">\n', "</text>\n", "<s>\n", "</s>\n"


def real_sentences(count):
    config = default_config()
    nltk, sts = (unpacked_input(name, **config["inputs"][name]) for name in INPUTS)
    texts = sample_sentences([nltk / "corpus.txt"], count, seed=0)
    for line in (nltk / "uiuc_train.label").read_text("latin-1").splitlines():
        texts.append(line.partition(" ")[2])
    for line in (sts / "msrvid_train.tsv").read_text().splitlines():
        texts += line.split("\t")[1:]
    return parse_texts(open_parser("spacy", config["spacy"] | {"language": None}, 1), texts)


def tree_tagger_line(word):
    tag = RENAMED.get(word.tag, word.tag)
    if tag.startswith("VB"):
        tag = {"be": "VB", "have": "VH"}.get(word.lemma, "VV") + tag[2:]
    return f"{word.form}\t{tag}\t{'@card@' if word.form.isdigit() else word.lemma}\n"


def tables(sentences):
    """Number the pieces of text, and return them with the patterns and the tags as arrays.

    The markup comes first. Each open tag then has its real lines by falling frequency, followed by
    the three pieces that complete an invented word's line.
    """
    lines = [[tree_tagger_line(word) for word in sentence] for sentence in sentences]
    ranked = [line for line, _ in Counter(line for each in lines for line in each).most_common()]
    pieces, tags, tag_of = list(MARKUP), [], {}
    for tag, (ending, inflection, tail) in OPEN_TAGS.items():
        real = [line for line in ranked if line.split("\t")[1] == tag]
        tag_of |= dict.fromkeys(real, len(tags))
        tags.append((len(pieces), len(real), tail, tag == "NP", tag == "CD"))
        no_lemma = "@card@\n" if tag == "CD" else "<unknown>\n"
        pieces += [*real, f"{ending}{inflection}\t{tag}\t", f"{ending}\n", no_lemma]
    pieces += [line for line in ranked if line not in tag_of]
    number = {piece: index for index, piece in enumerate(pieces)}
    words = np.array([(number[line], tag_of.get(line, -1)) for each in lines for line in each])
    encoded = [piece.encode("latin-1", "replace") for piece in pieces]  # as UkWaC is
    text = np.frombuffer(b"".join(encoded), np.uint8)
    starts = np.cumsum([0, *map(len, encoded)]), np.cumsum([0, *map(len, lines)])
    return text, starts[0], words.astype(np.int32), starts[1], np.array(tags, int)


@njit
def put(out, at, text, starts, piece):
    for index in range(starts[piece], starts[piece + 1]):
        out[at] = text[index]
        at += 1
    return at


@njit
def spell(out, at, rank, capital, digits):
    """Write a rank's digits, or a syllable for each two of them."""
    first = at
    while rank:
        if digits:
            out[at] = 48 + rank % 10
            at, rank = at + 1, rank // 10
        else:
            out[at], out[at + 1] = SYLLABLES[rank % 100, 0], SYLLABLES[rank % 100, 1]
            at, rank = at + 2, rank // 100
    out[first] -= 32 * capital
    return at


@njit
def write_documents(out, random, wanted, text, starts, words, sentences, tags):
    """Fill `out` with documents of at least `wanted` tokens. Return the bytes and the tokens."""
    at = tokens = 0
    used = np.zeros((len(tags), 64), np.int64)  # the document's latest words of each tag
    while tokens < wanted:
        topic, drawn = int(random.random() * TOPICS), np.zeros(len(tags), np.int64)
        at = put(out, at, text, starts, 0)
        at = put(out, spell(out, at, 1 + int(random.random() * 1e12), 0, 0), text, starts, 1)
        for _ in range(1 + int(random.exponential(SENTENCES))):
            pattern = int(random.random() * (len(sentences) - 1))
            at = put(out, at, text, starts, 3)
            for index in range(sentences[pattern], sentences[pattern + 1]):
                tag, tokens = words[index, 1], tokens + 1
                chance = 1.0 if tag < 0 else random.random()
                if chance > REPLACED:
                    at = put(out, at, text, starts, words[index, 0])
                    continue
                first, real, tail = tags[tag, 0], tags[tag, 1], tags[tag, 2]
                if chance < REPLACED * REPEATED and drawn[tag]:
                    rank = used[tag, int(random.random() * min(drawn[tag], 64))]
                else:
                    rank = int(tail * ((random.random() + 1e-9) ** (1 / (1 - EXPONENT)) - 1))
                    if rank >= COMMON:
                        mixed = (rank // STRIDE % 1000003 + 1) * (topic + 1) * 2654435761 >> 13
                        rank += mixed % STRIDE - rank % STRIDE
                used[tag, drawn[tag] % 64] = rank
                drawn[tag] += 1
                if rank < real:
                    at = put(out, at, text, starts, first + rank)
                    continue
                capital, digits = tags[tag, 3], tags[tag, 4]
                at = put(out, spell(out, at, rank + 1, capital, digits), text, starts, first + real)
                if digits or rank > UNKNOWN * tail:
                    at = put(out, at, text, starts, first + real + 2)
                else:
                    at = spell(out, at, rank + 1, capital, digits)
                    at = put(out, at, text, starts, first + real + 1)
            at = put(out, at, text, starts, 4)
        at = put(out, at, text, starts, 2)
    return at, tokens


def write_part(path, part, wanted, arrays):
    random, out = np.random.default_rng(part), np.empty(200 * BATCH, np.uint8)
    size = tokens = 0
    with xopen(path, "wb", compresslevel=1, threads=0) as file:
        while tokens < wanted:
            end, written = write_documents(out, random, min(BATCH, wanted - tokens), *arrays)
            file.write(out[:end].data)
            size, tokens = size + end, tokens + written
    print(f"{path}\t{tokens}\t{size}\t{path.stat().st_size}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--millions", type=int, default=2000, help="of tokens")
    parser.add_argument("--parts", type=int, default=25)
    parser.add_argument("--sentences", type=int, default=30000, help="from the default corpus")
    given = parser.parse_args()
    if any(given.folder.glob("*")):
        parser.error(f"{given.folder} is not empty, and may hold the real corpus")
    given.folder.mkdir(parents=True, exist_ok=True)
    arrays = tables(real_sentences(given.sentences))
    print("part\ttokens\tbytes\tcompressed")
    for part in range(1, given.parts + 1):
        path = given.folder / f"UKWAC-{part}.xml.gz"
        write_part(path, part, given.millions * 10**6 // given.parts, arrays)
