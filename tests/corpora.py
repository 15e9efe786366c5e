"""Counting files in shards, and counting sentences by the definition."""

from collections import Counter

from treekernels.space import corpus, counts


def read_files(files, folder, shards=1, language="en", threads=1):
    paths = [folder / f"text-{shard}" for shard in range(shards)]
    for shard, path in enumerate(paths):
        corpus.write_shard(path, files, language, shard, shards)
    corpus.merge(folder / "corpus", paths, threads)
    return corpus.Corpus(folder / "corpus")


def count_files(files, folder, shards=1, threads=1, **settings):
    read_files(files, folder, shards, threads=threads)
    paths = [folder / f"counts-{shard}" for shard in range(shards)]
    for shard, path in enumerate(paths):
        counts.write_shard(path, folder / "corpus", shard, shards, threads=threads, **settings)
    counts.merge(folder / "counts", folder / "corpus", paths, threads)
    return counts.Counts.load(folder / "counts")


def sentences_of(text):
    words, sentences = text.words(), [[]]
    for rank in text.ranks(0, len(text)):
        if rank < 0:
            sentences.append([])
        else:
            sentences[-1].append(words[rank])
    return [sentence for sentence in sentences if sentence]


def cells_of(counted):
    cells, width = counted.matrix.tocoo(), len(counted.features)
    assert counted.matrix.has_canonical_format
    return {
        (counted.targets[row], counted.features[column % width], column >= width): times
        for row, column, times in zip(cells.row, cells.col, cells.data, strict=True)
    }


def naive_cells(sentences, window, min_count, features):
    frequency = Counter(word for sentence in sentences for word in sentence)
    frequent = set(sorted(frequency, key=lambda word: (-frequency[word], word))[:features])
    return Counter(
        (word, sentence[j], j > i)
        for sentence in sentences
        for i, word in enumerate(sentence)
        for j in range(max(i - window, 0), min(i + window + 1, len(sentence)))
        if j != i and frequency[word] >= min_count and sentence[j] in frequent
    )
