"""Random vectors for labels, whose dot products estimate σ. Each depends on its label and the seed.

The bits come from SHAKE, which no release of numpy can change.
"""

import json
from collections.abc import Sequence
from hashlib import shake_128

import numpy as np
from scipy.fft import fft

from treekernels.kernels.engine.similarity import Equality, Key
from treekernels.utils.errors import InputError

_PHASES = np.exp(1j * np.pi / 4 * np.array([1, 3, 5, 7])).astype(np.complex64)
_FOUR_PHASES = _PHASES[np.arange(256)[:, None] >> np.arange(0, 8, 2) & 3]  # for each byte


def _random_bytes(key: Key, seed: int, count: int) -> bytes:
    return shake_128(json.dumps([seed, *key]).encode()).digest(count)


def permutation(name: str, seed: int, bins: int) -> np.ndarray:
    ranks = np.frombuffer(_random_bytes((name,), seed, 8 * bins), "<u8")
    return np.argsort(ranks, kind="stable").astype(np.uint32)


def label_vectors(
    labels: Sequence[tuple[str, str]], similarity: Equality, seed: int, bins: int
) -> np.ndarray:
    """A spectrum for each (kind, label). The mean over the bins of x conj(y) estimates σ.

    A label without a word vector gets random phases. Else it gets the phases of its class times
    the spectrum of its vector, which gives the exact cosine within a class and noise between two.
    """
    described = [similarity.describe(*label) for label in labels]
    # A match across classes, as of a lone head with a pair, is no dot product and is left out.
    matches = [next((m for m in d.matches if m.offers == m.seeks), None) for d in described]
    keys = [
        ("class", *match.offers) if match else ("label", *label.identity)
        for label, match in zip(described, matches, strict=True)
    ]
    noise = b"".join(_random_bytes(key, seed, -(-bins // 4)) for key in keys)
    phases = _FOUR_PHASES.take(np.frombuffer(noise, np.uint8), axis=0).reshape(len(keys), -1)
    spectra = np.ascontiguousarray(phases[:, :bins])
    for spectrum, label in zip(spectra, described, strict=True):
        if label.weight != 1:
            spectrum *= label.weight**0.5
    for composed in (False, True):
        rows = [row for row, match in enumerate(matches) if match and match.composed == composed]
        if rows:
            vectors = similarity.vectors([described[row].operands for row in rows], composed)
            for row, spectrum in zip(rows, _spectra(vectors, bins), strict=True):
                spectra[row] *= spectrum
    return spectra


def _spectra(vectors: np.ndarray, bins: int) -> np.ndarray:
    if vectors.shape[1] > bins:
        raise InputError(
            f"dim must be at least {2 * vectors.shape[1]}, twice the length of a node's vector"
        )
    return fft(vectors, bins)
