"""Running a Hugging Face encoder: a vector for each token of a sentence, and one for the whole."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from treekernels.encoders.hub import (
    COMMIT,
    StoredName,
    cached_folder,
    downloading,
    is_hub_name,
    not_allowed,
    optional_file,
)
from treekernels.encoders.onnx_bert import PINNED, OnnxBert, is_plain_bert, pinned_files
from treekernels.encoders.settings import LONGEST_WINDOW, Stated, stated_settings
from treekernels.trees.tokens import overlapping
from treekernels.trees.tree import Context
from treekernels.utils.environment import is_offline, require_online
from treekernels.utils.errors import InputError, SetupError
from treekernels.utils.files import StrPath, atomic
from treekernels.utils.progress import progress, step
from treekernels.utils.threads import cut, in_order, usable_threads
from treekernels.utils.vectors import unit_rows

log = logging.getLogger(__name__)

BATCH_PIECES = 1024  # word pieces that go through the network at a time
AT_ONCE = 2**16  # tokens, of whole texts, whose vectors are summed at a time
USE_PYTORCH = "use-pytorch"  # an empty file of this name keeps a BERT's folder on PyTorch
REVISION = "revision.txt"  # in a copy of an encoder from the hub

# Models store the start of this sentence's vector, so neither may change.
PROBE = "Why didn't Zoë's 3 parcels reach NASA in München, Москва or 東京 today?"
PROBE_SIZE = 32

_NO_SPACE_BEFORE = re.compile(r"n['’]t|['’](s|m|d|re|ve|ll)|[.,;:?!%)]+", re.IGNORECASE)


def needs_torch(name: StrPath) -> bool:
    """Whether PyTorch runs an encoder, given as a hub name or a folder. No server is asked.

    ONNX Runtime runs the pinned encoders and plain BERTs in folders, and PyTorch all others.
    What cannot be an encoder needs neither, so that opening it reports the real fault.
    """
    if name in PINNED:
        return False
    if isinstance(name, StoredName) or not (folder := Path(name).expanduser()).is_dir():
        return is_hub_name(str(name))
    try:
        return not is_plain_bert(folder) or (folder / USE_PYTORCH).exists()
    except (OSError, ValueError, TypeError):  # its config is missing or damaged
        return False


class Encoded(NamedTuple):
    """An encoder's vectors for one sentence."""

    tokens: np.ndarray  # (layers, tokens, dim): the mean of each token's word pieces
    pooled: np.ndarray  # the mean of all pieces at the last layer, as sentence encoders take it


class Identity(NamedTuple):
    """All that decides an encoder's vectors, apart from the layer."""

    prefix: str
    window: int
    revision: str | None  # its commit on the hub, if it is from there
    probe: tuple[float, ...]  # the start of its vector for PROBE, which identifies its weights


class TorchEncoder:
    """Any Hugging Face encoder, run by PyTorch, on a GPU if there is one."""

    def __init__(self, name: str, threads: int | None, revision: str | None = None) -> None:
        try:
            import torch
            import transformers
        except ModuleNotFoundError:
            raise InputError('it needs the extra: pip install ".[contextual]"') from None

        transformers.logging.disable_progress_bar()
        if threads:
            torch.set_num_threads(threads)
        # Left unset, trust_remote_code asks at a prompt.
        only_data: dict[str, Any] = {
            "revision": revision,
            "trust_remote_code": False,
            "local_files_only": Path(name).is_dir(),
        }
        model = transformers.AutoModel.from_pretrained(
            name,
            dtype=torch.float32,
            weights_only=True,  # of a pickle, nothing but tensors
            attn_implementation=None,  # config.json could name code on the hub
            **only_data,
        )
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, **only_data)
        if model.config.is_encoder_decoder or not self._tokenizer.is_fast:
            raise InputError("it is no plain encoder with a fast tokenizer, as BERT is")
        backend = self._tokenizer.backend_tokenizer
        self.tokenizer = backend.from_str(backend.to_str())  # a copy, which the caller sets up
        self.dim, self.layers = model.config.hidden_size, model.config.num_hidden_layers
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self._model = model.to(self.device).eval()
        # RoBERTa and its kin spend two positions on padding, and not every tokenizer says so.
        stated = self._tokenizer.model_max_length
        positions = getattr(model.config, "max_position_embeddings", stated)
        self.window = stated if stated <= positions else positions - 2

    def is_decoder(self) -> bool:
        """Test whether a piece's vector ignores what follows it. Not every config says so."""
        one, other = (self.states([[*range(4, 11), last]], [-1])[0, 0, :-1] for last in (11, 12))
        return np.array_equal(one, other)

    def states(self, ids: Sequence[Sequence[int]], layers: Sequence[int]) -> np.ndarray:
        """Compute hidden states of shape (texts, layers, pieces, dim), for texts of one length."""
        import torch

        with torch.inference_mode():
            given = torch.tensor(ids, device=self.device)
            hidden = self._model(
                given, attention_mask=torch.ones_like(given), output_hidden_states=True
            ).hidden_states
            return torch.stack([hidden[layer] for layer in layers], dim=1).cpu().numpy()

    def save(self, folder: Path) -> None:
        self._tokenizer.save_pretrained(folder)
        self._model.save_pretrained(folder)
        (folder / USE_PYTORCH).touch()  # a copy runs as its original does


class Transformer:
    """A loaded encoder, given by its hub name or its folder, which encodes tokenized sentences."""

    def __init__(
        self, name: StrPath, threads: int | None = None, revision: str | None = None
    ) -> None:
        self.name, self.wanted_revision = name, revision
        with step("Loading the encoder"), _loading(name):
            folder = pinned_files(name) if name in PINNED else _folder_of(name, revision)
            self._is_from_hub = not folder
            self._network = network = _open_network(name, folder, threads, revision)
            self._folder = folder or cached_folder(str(name), revision) or Path(name)
            self.revision = _revision(name, self._folder)
        self.dim, self.device = network.dim, network.device
        self._jobs = (threads or -1) if isinstance(network, OnnxBert) else 1  # PyTorch has a pool
        self.longest = min(network.window, LONGEST_WINDOW)
        self.identity = cache(self._identity)
        network.tokenizer.no_padding()
        network.tokenizer.no_truncation()
        if isinstance(network, TorchEncoder) and network.is_decoder():
            log.warning(
                "%s is a decoder, so a word's vector sees nothing to its right. An encoder such as "
                "BERT or MiniLM suits the kernels better.",
                name,
            )

    def save(self, folder: StrPath) -> None:
        """Write a folder that opens as this encoder, on the same runtime."""
        with atomic(folder) as partial:
            self._network.save(partial)
            self._stated.save(partial)
            if self.revision:
                (partial / REVISION).write_text(self.revision)

    @cached_property
    def _stated(self) -> Stated:
        def find(file: str) -> Path | None:
            if self._is_from_hub:
                return optional_file(str(self.name), file, self.revision)
            # A pinned encoder's settings are ours to know, whatever else is in the hub's cache.
            path = self._folder / file
            return path if self.name not in PINNED and path.is_file() else None

        with _loading(self.name):
            return stated_settings(str(self.name), self._folder, find)

    def _settings(self, prefix: str | None, window: int | None) -> tuple[str, int]:
        """Fill in the encoder's own prefix and window, where none is given."""
        prefix = self._stated.prefix if prefix is None else prefix
        return prefix, min(window or self._stated.window, self.longest)

    def _identity(self, prefix: str | None, window: int | None) -> Identity:
        prefix, window = self._settings(prefix, window)
        [(_, pooled)] = self.encode([(PROBE,)], [], prefix, window)
        probe = unit_rows(pooled[None])[0, :PROBE_SIZE].astype(float).round(6)
        return Identity(prefix, window, self.revision, tuple(probe.tolist()))

    def _layer_numbers(self, layers: Sequence[float]) -> list[int]:
        """Check layers against the encoder's depth, and turn fractions of it into numbers."""
        last = self._network.layers
        for layer in layers:
            if not -last - 1 <= layer <= last:
                raise SetupError(f"the encoder has the layers 0 to {last}, and no layer {layer}")
        return [round(layer * last) if 0 < layer < 1 else int(layer) for layer in layers]

    def encode(
        self,
        sentences: Sequence[Context],
        layers: Sequence[float],
        prefix: str | None = None,
        window: int | None = None,
    ) -> list[Encoded]:
        """Compute each sentence's token vectors at some layers, and its pooled vector.

        A long sentence goes through windows that overlap by half, and a word piece gets the mean of
        its windows.
        """
        layers, (prefix, size) = self._layer_numbers(layers), self._settings(prefix, window)
        runs = (some for _, some in cut(sentences, len, AT_ONCE))
        return [each for some in runs for each in self._encode(some, layers, prefix, size)]

    def _encode(
        self, sentences: Sequence[Context], layers: list[int], prefix: str, size: int
    ) -> list[Encoded]:
        texts, spans = zip(*(_detokenized(each, prefix) for each in sentences), strict=True)
        tokenized = enumerate(map(self._network.tokenizer.encode, texts))
        windows = [(index, each) for index, one in tokenized for each in _windows(one, size)]
        dim = self.dim
        sums = [np.zeros((len(layers), len(tokens), dim), np.float32) for tokens in sentences]
        pieces = [np.zeros(len(tokens)) for tokens in sentences]
        pooled = np.zeros((len(sentences), dim), np.float32)
        found = self._states([ids for _, (ids, _) in windows], [*layers, -1])
        for at, states in progress(found, "Encoding", total=len(windows), unit=" texts"):
            index, (_, offsets) = windows[at]
            begins, ends = np.array(offsets).reshape(-1, 2).T
            own = begins[ends > 0].min(initial=len(texts[index])), ends.max()  # a special has 0, 0
            near = slice((tokens := overlapping(spans[index], own)).start, tokens.stop)
            first, last = np.array(spans[index][near]).reshape(-1, 2, 1).swapaxes(0, 1)
            belongs = (begins < last) & (ends > first)  # "isn" counts for "is" and for "n't"
            sums[index][:, near] += belongs.astype(np.float32) @ states[:-1]
            pieces[index][near] += belongs.sum(axis=1)
            pooled[index] += states[-1].sum(axis=0)
        means = [np.empty(total.shape, np.float16) for total in sums]
        for total, count, mean in zip(sums, pieces, means, strict=True):
            np.divide(total, np.maximum(count, 1)[:, None], out=mean)
        return list(map(Encoded, means, pooled))

    def _states(self, ids: list[list[int]], layers: list[int]) -> Iterator[tuple[int, np.ndarray]]:
        """Yield each window's number, and its hidden states of shape (layers, pieces, dim).

        Windows are batched by length, so none is padded.
        """
        windows: dict[tuple[int, ...], list[int]] = {}  # "do n't" and "don ' t" have equal pieces
        for window, pieces in enumerate(ids):
            windows.setdefault(tuple(pieces), []).append(window)
        lengths = groupby(sorted(filter(None, windows), key=len), len)
        batches = [batch for _, alike in lengths for _, batch in cut(alike, len, BATCH_PIECES)]
        threads = usable_threads(self._jobs) if len(batches) > 1 else 1
        found = in_order(lambda batch: self._network.states(batch, layers), batches, threads)
        for batch, of_batch in zip(batches, found, strict=True):
            for own, states in zip(batch, of_batch, strict=True):
                yield from ((window, states) for window in windows[own])


def _windows(encoding: Any, size: int) -> Iterator[tuple[list[int], list[tuple[int, int]]]]:
    """Yield the pieces and the offsets of each window, with the special pieces round it.

    The tokenizer could cut them, but some of its releases lose a long text's end.
    """
    ids, offsets = encoding.ids, encoding.offsets
    if len(ids) <= size:
        yield ids, offsets
        return
    is_special = np.array(encoding.special_tokens_mask, bool)
    special, own = np.flatnonzero(is_special), np.flatnonzero(~is_special)
    room = size - len(special)
    stride = room - room // 2
    for start in range(0, len(own) - room + stride, stride):
        places = np.union1d(special, own[start : start + room])
        yield [ids[at] for at in places], [offsets[at] for at in places]


def _detokenized(tokens: Context, prefix: str) -> tuple[str, list[tuple[int, int]]]:
    """Join tokens much as they were written, and return the text and each token's span in it."""
    text, spans = prefix.strip(), []
    for token in tokens:
        text += " " if text and not _NO_SPACE_BEFORE.fullmatch(token) else ""
        spans.append((len(text), len(text) + len(token)))
        text += token
    return text, spans


def _open_network(
    name: StrPath, folder: Path | None, threads: int | None, revision: str | None
) -> OnnxBert | TorchEncoder:
    if folder and not needs_torch(name):
        return OnnxBert(folder)
    with nullcontext() if folder else downloading(str(name)):
        return TorchEncoder(str(folder or name), threads, revision)


def _revision(name: StrPath, folder: Path) -> str | None:
    """Find an encoder's commit: its pin, its folder's name in the hub's cache, or a copy's note."""
    if name in PINNED:
        return PINNED[name][0]
    found = file.read_text() if (file := folder / REVISION).is_file() else folder.name
    return found if COMMIT.fullmatch(found) else None


@contextmanager
def _loading(name: StrPath) -> Iterator[None]:
    """Turn whatever goes wrong with an encoder's files into one line."""
    try:
        yield
    except SetupError:
        raise
    except Exception as error:  # the hub, the tokenizer and the weights each have their own
        cause = " ".join(str(error).split())[:300]
        if "trust_remote_code" in str(error):
            cause = "it comes with code of its own, which is never run; choose another encoder"
        elif isinstance(name, StoredName) and needs_torch(name) and type(error) is not InputError:
            cause += ". If its download broke off, add --allow-download (allow_download=True)"
        raise SetupError(f"the encoder {name} cannot be loaded: {cause}") from None


def _folder_of(name: StrPath, revision: str | None) -> Path | None:
    """Find an encoder's files on this machine, or return None if the hub is to be asked."""
    if not (stored := isinstance(name, StoredName)):
        if Path(name).is_dir():
            return Path(name)
        if not is_hub_name(str(name)):
            raise InputError("there is no such folder")
        if not is_offline():
            return None
    if folder := cached_folder(str(name), revision):
        return folder
    if not stored:
        require_online(f"the encoder {name}")
    raise not_allowed(str(name))
