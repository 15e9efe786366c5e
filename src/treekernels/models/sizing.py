"""Choosing a model's form by the work that its training texts make: exact, or linear."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from treekernels.kernels.word_matrices import ENOUGH_TEXTS
from treekernels.models.learners import Training
from treekernels.models.model import ModelSpec
from treekernels.models.registry import Part
from treekernels.models.values import encoders_of
from treekernels.trees.forms import UNPARSED
from treekernels.trees.tokens import tokens_of

MOST_EXACT_ROWS = 15_000  # whose Gram matrix takes 0.9 GB
LONG = 1_000  # tokens in a text, beyond which the work on pairs of its words is too much
LEAST_TOKENS = 10  # that a text counts for, since a row has costs of its own
LANDMARKS, LANDMARK_TOKENS = 2_000, 60_000  # the most of each
SAMPLE_TOKENS, LEAST_SAMPLE = 15_000, 200  # on which the kernels are tried, and its fewest rows
CANDIDATE_TOKENS = 40_000  # the most in a sample on which a candidate is tried
COUNTED_TOKENS = 2_000_000  # in which a kernel without an encoder finds its terms
CACHED_TOKENS = 300_000  # whose vectors the encoder holds, so that all its kernels share them
COSTLY_TOKENS = 500_000  # from which on the encoder must earn its time


def _token_counts(training: Training, texts: Iterable[str]) -> list[int]:
    """Each text's length, if that matters to the form."""
    return [len(tokens_of(text)) for text in texts] if training.exact_tokens else []


def _is_large(training: Training, rows: int, lengths: Sequence[int]) -> bool:
    """Whether `landmarks="auto"` stands for the linear form."""
    tokens = sum(max(length, LEAST_TOKENS) for length in lengths)
    return rows > MOST_EXACT_ROWS or tokens > (training.exact_tokens or 0) or _are_long(lengths)


def are_too_many(training: Training, texts: Iterable[str]) -> bool:
    """Whether single texts are too much for the exact form. It reads no more than it must."""
    most = min((training.exact_tokens or 0) // LEAST_TOKENS, MOST_EXACT_ROWS)
    lengths = _token_counts(training, islice(texts, most + 1))
    return _is_large(training, len(lengths), lengths)


def _are_long(lengths: Sequence[int]) -> bool:
    """Whether the mean token's text is long. One long text among many short ones costs little."""
    return sum(length**2 for length in lengths) > LONG * sum(lengths)


def sized(spec: ModelSpec, texts: Sequence[str]) -> ModelSpec:
    """Settle a built spec's landmarks. In the linear form, keep `auto`'s samples within bounds."""
    if (training := spec.training).landmarks is None:
        return spec
    rows, lengths = len(texts) // training.task.width, _token_counts(training, texts)
    if training.landmarks == "auto" and not _is_large(training, rows, lengths):
        return spec._replace(training=training._replace(landmarks=None))
    per_row = max(sum(lengths) / rows, 1)

    def rows_with(tokens: int, least: int = 1, most: int = rows) -> int:
        return min(max(round(tokens / per_row), least), most)

    if training.landmarks == "auto":
        training = training._replace(landmarks=rows_with(LANDMARK_TOKENS, LEAST_SAMPLE, LANDMARKS))
    if not lengths:
        return spec._replace(training=training)

    def fitted_to(part: Part) -> int:
        if part.form in UNPARSED and not encoders_of(part):
            return rows_with(COUNTED_TOKENS)
        return rows_with(SAMPLE_TOKENS, least=rows_with(CACHED_TOKENS, most=ENOUGH_TEXTS))

    grid, parts = dict(training.grid), spec.parts
    grid["rows"] = rows_with(SAMPLE_TOKENS, LEAST_SAMPLE, min(grid["rows"], rows))
    if grid["rows"] * per_row > CANDIDATE_TOKENS or _are_long(lengths):
        # Too few such texts could be compared for a candidate to show anything.
        parts, grid["candidates"] = [p for p in parts if p.name in grid["shares"]], {}
    if sum(lengths) > COSTLY_TOKENS:
        grid["costly"] = [part.name for part in parts if encoders_of(part)]
    parts = [replace(part, sample=fitted_to(part)) for part in parts]
    return spec._replace(kernels=parts, training=training._replace(grid=grid))
