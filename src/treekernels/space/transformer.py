"""Running a Hugging Face encoder: a vector for each token of a sentence, and one for the whole."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from treekernels.trees.tree import Context
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath, atomic
from treekernels.utils.threads import cut

BATCH_PIECES = 1024
LONGEST_WINDOW = 512  # attention's cost grows with its square

_JOINS_THE_LAST = re.compile(r"n['’]t|['’](s|m|d|re|ve|ll)|[.,;:?!%)]+", re.IGNORECASE)


class Encoded(NamedTuple):
    tokens: np.ndarray  # (layers, tokens, dim): the mean of each token's word pieces
    pooled: np.ndarray  # the mean of all pieces at the last layer, as sentence encoders take it


class Transformer:
    def __init__(self, name: StrPath, threads: int | None = None) -> None:
        with _loading(name) as transformers:
            import torch

            if threads:
                torch.set_num_threads(threads)
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32)
        if model.config.is_encoder_decoder or not self._tokenizer.is_fast:
            raise InputError(f"{name} is no plain encoder with a fast tokenizer, as BERT is")
        self.dim = model.config.hidden_size
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self._model = model.to(self.device).eval()
        # RoBERTa and its kin spend two positions on padding, and not every tokenizer says so.
        positions = getattr(model.config, "max_position_embeddings", LONGEST_WINDOW + 2)
        stated = self._tokenizer.model_max_length
        self.window = min(stated if stated <= positions else positions - 2, LONGEST_WINDOW)

    def save(self, folder: StrPath) -> None:
        with atomic(folder) as partial:
            self._tokenizer.save_pretrained(partial)
            self._model.save_pretrained(partial)

    def _check_layers(self, layers: Sequence[int]) -> None:
        last = self._model.config.num_hidden_layers
        for layer in layers:
            if not -last - 1 <= layer <= last:
                raise InputError(f"the encoder has the layers 0 to {last}, and no layer {layer}")

    def encode(self, sentences: Sequence[Context], layers: Sequence[int]) -> list[Encoded]:
        """A long sentence goes through windows that overlap by half, and a piece gets the mean."""
        self._check_layers(layers)
        texts, spans = zip(*map(_joined, sentences), strict=True)
        windows = self._tokenizer(
            list(texts),
            truncation=True,
            max_length=self.window,
            stride=(self.window - self._tokenizer.num_special_tokens_to_add()) // 2,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        dim = self.dim
        sums = [np.zeros((len(layers), len(tokens), dim), np.float32) for tokens in sentences]
        pieces = [np.zeros(len(tokens)) for tokens in sentences]
        pooled = np.zeros((len(sentences), dim), np.float32)
        for window, states in self._states(windows["input_ids"], [*layers, -1]):
            index = windows["overflow_to_sample_mapping"][window]
            begins, ends = np.array(windows["offset_mapping"][window]).reshape(-1, 2).T
            first, last = np.array(spans[index]).reshape(-1, 2, 1).swapaxes(0, 1)
            belongs = (begins < last) & (ends > first)  # "isn" counts for "is" and for "n't"
            sums[index] += belongs.astype(np.float32) @ states[:-1]
            pieces[index] += belongs.sum(axis=1)
            pooled[index] += states[-1].sum(axis=0)
        return [
            Encoded((total / np.maximum(count, 1)[:, None]).astype(np.float16), whole)
            for total, count, whole in zip(sums, pieces, pooled, strict=True)
        ]

    def _states(self, ids: list[list[int]], layers: list[int]) -> Iterator[tuple[int, np.ndarray]]:
        """Each window's number and (layers, pieces, dim). A batch has one length, so no padding."""
        import torch

        lengths = np.array(list(map(len, ids)))
        for length in np.unique(lengths[lengths > 0]).tolist():
            alike = np.flatnonzero(lengths == length).tolist()
            for _, batch in cut(alike, lambda window: len(ids[window]), BATCH_PIECES):
                with torch.inference_mode():
                    given = torch.tensor([ids[window] for window in batch], device=self.device)
                    hidden = self._model(
                        given, attention_mask=torch.ones_like(given), output_hidden_states=True
                    ).hidden_states
                    states = torch.stack([hidden[layer] for layer in layers], dim=1).cpu().numpy()
                yield from zip(batch, states, strict=True)


def _joined(tokens: Context) -> tuple[str, list[tuple[int, int]]]:
    """The text much as it was written, and where each token starts and ends."""
    text, spans = "", []
    for token in tokens:
        text += " " if text and not _JOINS_THE_LAST.fullmatch(token) else ""
        spans.append((len(text), len(text) + len(token)))
        text += token
    return text, spans


@contextmanager
def _loading(name: StrPath) -> Iterator[Any]:
    try:
        import transformers
    except ImportError:
        raise InputError('an encoder needs the extra: pip install ".[contextual]"') from None
    transformers.logging.disable_progress_bar()
    try:
        yield transformers
    except Exception as error:  # the hub, the tokenizer and the weights each have their own
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"the encoder {name} cannot be loaded: {cause}") from None
