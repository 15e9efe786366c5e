"""Any Hugging Face encoder through PyTorch, on a GPU if there is one."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from treekernels.utils.errors import InputError


class TorchEncoder:
    def __init__(self, name: str, threads: int | None) -> None:
        import torch
        import transformers

        transformers.logging.disable_progress_bar()
        if threads:
            torch.set_num_threads(threads)
        # Left unset, trust_remote_code asks at a prompt.
        only_data = {"trust_remote_code": False, "local_files_only": Path(name).is_dir()}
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
        """Whether a piece's vector is blind to what follows it. Not every config says so."""
        one, other = (self.states([[*range(4, 11), last]], [-1])[0, 0, :-1] for last in (11, 12))
        return np.array_equal(one, other)

    def states(self, ids: Sequence[Sequence[int]], layers: Sequence[int]) -> np.ndarray:
        """Of shape (texts, layers, pieces, dim), for texts of one length."""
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
