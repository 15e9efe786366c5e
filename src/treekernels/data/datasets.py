"""Labelled texts and text pairs."""

import math
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass

from treekernels.errors import InputError, located
from treekernels.files import StrPath, numbered_lines, read_json, write_json
from treekernels.store import Format

FORMAT = Format("data set", 1)
MAX_WORDS = 400  # a text is parsed as one sentence, and a parser's memory grows with its square


@dataclass(frozen=True)
class Row:
    id: int  # the line in its file
    gold: str | float
    texts: list[str]


@dataclass(frozen=True)
class Dataset:
    """Later stages keep one order: training rows and then test rows, a pair's texts adjacent."""

    train: list[Row]
    test: list[Row]

    @property
    def texts(self) -> list[str]:
        return [text for row in self.train + self.test for text in row.texts]

    def save(self, path: StrPath) -> None:
        write_json(path, FORMAT.header() | asdict(self))

    @classmethod
    def load(cls, path: StrPath) -> "Dataset":
        stored = read_json(path)
        FORMAT.check(stored, path)
        return cls(*([Row(**row) for row in stored[split]] for split in ("train", "test")))


def _question(line: str) -> tuple[str | float, list[str]]:
    """`COARSE:fine text`; the coarse class is the label."""
    match = re.fullmatch(r"\s*([^\s:]+):\S+(\s.*)?", line, re.DOTALL)
    if not match:
        raise InputError(f"expected 'CLASS:subclass question', got {line[:60]!r}")
    return match[1], [match[2] or ""]


def _pair(line: str) -> tuple[str | float, list[str]]:
    """`score TAB text TAB text`, with no quoting. Further fields are notes."""
    score, *texts = line.split("\t")[:3]
    if len(texts) != 2:
        raise InputError(f"expected a score and two texts, separated by tabs, got {line[:60]!r}")
    return parse_score(score), texts


def parse_score(text: str) -> float:
    try:
        score = float(text)
    except ValueError:
        score = math.nan
    if not math.isfinite(score):
        raise InputError(f"the score {text[:60]!r} is not a number like 3.5")
    return score


_FORMATS: dict[str, Callable[[str], tuple[str | float, list[str]]]] = {
    "uiuc": _question,
    "sts": _pair,
}


def read_rows(path: StrPath, file_format: str) -> list[Row]:
    rows = []
    for number, line in numbered_lines(path, latin1=file_format == "uiuc"):
        with located(path, number):
            gold, texts = _FORMATS[file_format](line)
            words = [text.split() for text in texts]
            if not all(words):
                raise InputError("the text is empty")
            if max(map(len, words)) > MAX_WORDS:
                raise InputError(f"the text has more than {MAX_WORDS} words")
        rows.append(Row(number, gold, [" ".join(text) for text in words]))
    if not rows:
        raise InputError(f"{path}: no rows")
    return rows
