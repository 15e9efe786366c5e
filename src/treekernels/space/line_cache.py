"""Applying a Python function to millions of tab-separated lines, most of which recur."""

from collections.abc import Callable

import numpy as np

BATCH_BYTES = 1 << 18  # so that the arrays about its lines stay in the CPU's cache
_TAB, _NEWLINE = b"\t\n"
_WIDTH = 32  # bytes of a key: a line's first columns, zeros, and its number of columns
_SLOT_BITS = 21
_MASKS = (np.tri(_WIDTH, k=-1, dtype=np.uint8) * 255).view(np.uint64)  # row n keeps n bytes
_FACTORS = np.random.default_rng(0).integers(2**64, size=_WIDTH // 8, dtype=np.uint64) | 1


class LineCache:
    """A vectorised cache of `function(a line's first columns, its number of columns)`.

    Keys are compared whole, so a clash of slots costs only time.
    """

    def __init__(self, function: Callable[[bytes, int], int], columns: int) -> None:
        self._function, self._columns = function, columns
        self._keys = np.zeros((1 << _SLOT_BITS, _WIDTH // 8), np.uint64)
        self._values = np.zeros(1 << _SLOT_BITS, np.int32)

    def __call__(self, text: bytes) -> np.ndarray:
        """Return the function's value for each line. `text` ends in a newline and holds no NUL."""
        values, start = [], 0
        while start < len(text):
            stop = text.find(b"\n", start + BATCH_BYTES) + 1 or len(text)
            values.append(self._batch(text[start:stop]))
            start = stop
        return np.concatenate(values)

    def _batch(self, text: bytes) -> np.ndarray:
        array = np.frombuffer(text + bytes(_WIDTH), np.uint8)
        starts, stops, columns = self._split(array)
        windows = np.ndarray(len(text), f"V{_WIDTH}", array, strides=1)
        keys = windows[starts].view(np.uint64).reshape(len(starts), -1)
        keys &= _MASKS.take(stops - starts, axis=0, mode="clip")
        keys.view(np.uint8)[:, -1] = columns
        fits = (stops - starts < _WIDTH) & (columns < 256)

        slots = ((keys ^ (keys >> 29)) @ _FACTORS >> (64 - _SLOT_BITS)).astype(np.intp)

        def compute(lines: np.ndarray) -> list[int]:
            spans = zip(starts[lines].tolist(), stops[lines].tolist(), strict=True)
            return [*map(self._function, [text[a:b] for a, b in spans], columns[lines].tolist())]

        values = self._values[slots]
        missed = np.flatnonzero(self._absent(keys, slots) | ~fits)
        new = missed[fits[missed]]
        new = new[np.unique(slots[new], return_index=True)[1]]  # one line for each slot
        self._keys[slots[new]], self._values[slots[new]] = keys[new], compute(new)
        values[missed] = self._values[slots[missed]]
        left = missed[self._absent(keys[missed], slots[missed]) | ~fits[missed]]
        values[left] = compute(left)
        return values

    def _absent(self, keys: np.ndarray, slots: np.ndarray) -> np.ndarray:
        """Tell for each key whether its slot holds another key, or none."""
        differences = self._keys.take(slots, axis=0) != keys
        return differences.view(np.uint32).ravel() != 0  # `any` of each row's four, but faster

    def _split(self, text: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Find where each line starts, where its first columns stop, and how many it has."""
        separators = np.flatnonzero(text - _TAB <= _NEWLINE - _TAB)  # smaller bytes wrap around
        last = np.flatnonzero(text[separators] == _NEWLINE)
        columns = np.diff(last, prepend=-1)
        starts = np.insert(separators[last[:-1]] + 1, 0, 0)
        trailing_tab = text[separators[last] - 1] == _TAB
        last, columns = last - trailing_tab, columns - trailing_tab
        return starts, separators[last - np.maximum(columns - self._columns, 0)], columns
