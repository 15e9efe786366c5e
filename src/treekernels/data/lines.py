"""A data file's lines, which can be read many times without being held in memory."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from tempfile import SpooledTemporaryFile
from typing import IO

from treekernels.data import limits
from treekernels.utils.compression import streams_in
from treekernels.utils.decoding import MAX_LINE, lines_in, text_blocks
from treekernels.utils.errors import InputError

SEARCHED = 30  # lines that are not empty, in which the format and the header are sought

_EMPTY_LINE = re.compile(r'\n[^\S\n]*+(?:[,;|"]++[^\S\n]*+)*+(?=\n)')


def scratch_file() -> IO[bytes]:
    """It has no name, so that nothing is left however the process ends."""
    return SpooledTemporaryFile(1 << 20)


class Lines(Iterable[str]):
    """The unpacked and decoded text, checked against the limits and kept in `scratch`."""

    def __init__(
        self, name: str, file: IO[bytes], encoding: str | None, scratch: IO[bytes]
    ) -> None:
        self._scratch = scratch
        for index, (_, stream) in enumerate(streams_in(name, file)):
            if index:
                raise InputError(f"{name}: it holds several files; give one table, as CSV or .xlsx")
            for block in _within_limits(name, text_blocks(name, stream, encoding)):
                scratch.write(block.encode(errors="replace"))

    def blocks(self) -> Iterator[str]:
        """Whole lines, many at a time."""
        position = 0
        while True:
            self._scratch.seek(position)  # another pass may be under way
            if not (block := self._scratch.read(1 << 16) + self._scratch.readline()):
                return
            position += len(block)
            yield block.decode()

    def __iter__(self) -> Iterator[str]:
        return lines_in(self.blocks())

    @cached_property
    def head(self) -> dict[int, str]:
        """The starts of the first lines that hold more than delimiters, by their numbers."""
        lines = enumerate(self, 1)
        filled = ((n, line) for n, line in lines if line.strip(" \t,;|").strip())
        sizes = [2_000_000, *[100_000] * (SEARCHED - 1)]  # a header may name many columns
        return {n: line[:size] for size, (n, line) in zip(sizes, filled, strict=False)}


class Cursor:
    """A place in the text, for formats whose rows may take any number of lines."""

    def __init__(self, lines: Lines) -> None:
        self._blocks = lines.blocks()
        self.text, self.at, self.line = "", 0, 1

    def move(self, to: int) -> None:
        self.line += self.text.count("\n", self.at, to)
        self.at = to

    def skip(self, gap: re.Pattern[str]) -> str:
        """Pass over a gap, which may be empty. Return the next character, or none at the end."""
        while True:
            self.move(next(gap.finditer(self.text, self.at)).end())
            if self.at < len(self.text) or not self.read_on():
                return self.text[self.at : self.at + 1]

    def read_on(self) -> bool:
        """Drop what is behind, and double the rest. False at the end, or if a row is too long."""
        rest, more, size = self.text[self.at :], [], 0
        while size <= len(rest) <= MAX_LINE and (block := next(self._blocks, "")):
            more.append(block)
            size += len(block)
        self.text, self.at = "".join([rest, *more]), 0
        return bool(more)


def _within_limits(name: str, blocks: Iterable[str]) -> Iterator[str]:
    size = lines = empty_size = empty_lines = 0
    for block in blocks:
        filled, empty = _EMPTY_LINE.subn("", "\n" + block)
        size, lines = size + len(block), lines + block.count("\n")
        empty_size, empty_lines = empty_size + len(block) + 1 - len(filled), empty_lines + empty
        limits.check(name, size, limits.MAX_SIZE, "characters when unpacked")
        limits.check(name, lines, limits.MAX_LINES, "lines")
        surplus = 2 * empty_lines - lines, 2 * empty_size - size
        limits.check(name, surplus[0], limits.MAX_EMPTY_LINES, "empty lines", "remove them")
        limits.check(
            name, surplus[1], limits.MAX_EMPTY_SIZE, "characters in empty lines", "remove them"
        )
        yield block
