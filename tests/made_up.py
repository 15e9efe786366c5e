"""Texts of made-up words, which share nothing by chance."""

import numpy as np


def words(count, seed=0):
    random = np.random.default_rng(seed)
    letters = (random.choice([*"abcdefghijklmnopqrstuvwxyz"], 6) for _ in range(count))
    return list(map("".join, letters))


def sentences(count, seed=0, length=8):
    return list(map(" ".join, np.reshape(words(count * length, seed), (count, length))))


def topics(sizes, seed=0, first=0, noise=0.0):
    """Texts and their classes. Each class has its own words, of which `noise` are anyone's."""
    random, vocabulary = np.random.default_rng(seed), np.reshape(words(12 * 20, 99), (20, 12))
    labels = np.repeat(first + np.arange(len(sizes)), sizes)
    anyones = first + random.integers(len(sizes), size=(len(labels), 4))
    sources = np.where(random.random(anyones.shape) < noise, anyones, labels[:, None])
    chosen = vocabulary[sources, random.integers(12, size=sources.shape)]
    rests = random.choice(words(30, 98), (len(labels), 2))
    texts = [" ".join([*own, *rest]) for own, rest in zip(chosen, rests, strict=True)]
    return texts, [f"c{label}" for label in labels]


def cued(count, seed=0):
    """Texts and their classes. Only the first word tells the class, and the others are common."""
    random, cues = np.random.default_rng(seed), ["who", "where", "when"]
    rests, labels = random.choice(words(40, 97), (count, 8)), np.arange(count) % len(cues)
    texts = [" ".join([cues[label], *rest]) for label, rest in zip(labels, rests, strict=True)]
    return texts, [f"c{label}" for label in labels]
