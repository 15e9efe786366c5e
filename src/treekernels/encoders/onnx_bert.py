"""BERT through ONNX Runtime, without PyTorch, and the encoders that we pin.

The graph is built from the makers' own weights, so it needs no exported copy and can give any
layer's vectors.
"""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from treekernels.encoders.hub import BundledName, downloading, snapshot_file
from treekernels.utils.environment import cache_folder, require_online
from treekernels.utils.errors import SetupError
from treekernels.utils.files import atomic, digest, read_json, sha256
from treekernels.utils.progress import hidden, is_terminal, step

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

FILES = CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
TOKENIZER_CONFIG = "tokenizer_config.json"
# By name: the revision on the hub, and the SHA-256 of each of FILES.
PINNED = {
    ENGLISH: (
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
        "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
        "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    ),
    MULTILINGUAL: (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
        "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
        "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    ),
}
PINNED_WINDOWS = {ENGLISH: 256, MULTILINGUAL: 128}  # as their sentence_bert_config.json has them

_PLAIN = {  # each is also transformers' default
    "hidden_act": "gelu",
    "position_embedding_type": "absolute",
    "is_decoder": False,
    "quantization_config": None,
}

# One layer, from the state `{x}` to `{y}`. Its own names start with `{p}`.
_LAYER = """
{p}q = dense({x}, {p}attention_self_query_weight, {p}attention_self_query_bias)
{p}k = dense({x}, {p}attention_self_key_weight, {p}attention_self_key_bias)
{p}v = dense({x}, {p}attention_self_value_weight, {p}attention_self_value_bias)
{p}heads = com.microsoft.MultiHeadAttention <num_heads = {heads:d}> ({p}q, {p}k, {p}v)
{p}mixed = dense({p}heads, {p}attention_output_dense_weight, {p}attention_output_dense_bias)
{p}sum = Add({p}mixed, {x})
{p}attended = LayerNormalization <epsilon = {epsilon}> (
    {p}sum, {p}attention_output_LayerNorm_weight, {p}attention_output_LayerNorm_bias)
{p}wide = dense({p}attended, {p}intermediate_dense_weight, {p}intermediate_dense_bias)
{p}active = Gelu({p}wide)
{p}narrow = dense({p}active, {p}output_dense_weight, {p}output_dense_bias)
{p}total = Add({p}narrow, {p}attended)
{y} = LayerNormalization <epsilon = {epsilon}> (
    {p}total, {p}output_LayerNorm_weight, {p}output_LayerNorm_bias)
""".replace("dense(", "own.dense(")
_GRAPH = """
<ir_version: 9, opset_import: ["": 20, "com.microsoft": 1, "own": 1]>
bert (float[texts, pieces, {dim:d}] embedded) => ({states}) {{
    state0 = LayerNormalization <epsilon = {epsilon}> (
        embedded, embeddings_LayerNorm_weight, embeddings_LayerNorm_bias)
    {layers}
}}
<domain: "own", opset_import: ["": 20]>
dense (x, weight, bias) => (y) {{
    product = MatMul(x, weight)
    y = Add(product, bias)
}}
"""


def pinned_files(name: str) -> Path:
    """Return a pinned encoder's folder: in its bundle, or else in the hub's cache."""
    return name.folder if isinstance(name, BundledName) else pinned_folder(name)


@cache
def pinned_folder(name: str) -> Path:
    """Download a pinned encoder into the hub's cache, unless it is there, and check it."""
    revision, *checksums = PINNED[name]
    for file, expected in zip(FILES, checksums, strict=True):
        if not os.access(path := snapshot_file(name, file, revision), os.F_OK):
            from huggingface_hub import hf_hub_download

            # On a terminal the hub draws a bar of its own.
            shown = hidden() if is_terminal() else step("Downloading the encoder")
            with downloading(name), shown:
                require_online(f"the encoder {name}")
                path = Path(hf_hub_download(name, file, revision=revision))
        if sha256(path) != expected:
            # Deleting the link alone would have the hub link the same bytes again.
            raise SetupError(
                f"{path} has the wrong checksum; delete {path.resolve()}, and try again"
            )
    return path.parent


def pinned_name(folder: Path) -> str:
    """Name the pinned encoder whose config a folder has, byte for byte, or else return ""."""
    return {pin[1]: name for name, pin in PINNED.items()}.get(sha256(folder / CONFIG), "")


def is_plain_bert(folder: Path) -> bool:
    """Whether a folder holds the standard BERT architecture, in files that `OnnxBert` reads."""
    config = _PLAIN | read_json(folder / CONFIG)
    return (
        config.items() >= (_PLAIN | {"model_type": "bert"}).items()
        and config.get("dtype", config.get("torch_dtype")) != "bfloat16"  # which numpy lacks
        and all((folder / file).is_file() for file in FILES)
    )


class OnnxBert:
    """A plain BERT from a folder, run on the CPU by ONNX Runtime."""

    device = "cpu"

    def __init__(self, folder: Path) -> None:
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer

        self._folder, config = folder, read_json(folder / CONFIG)
        self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self.dim, self.layers = config["hidden_size"], config["num_hidden_layers"]
        self.window = config["max_position_embeddings"]
        if (file := folder / TOKENIZER_CONFIG).exists() and not pinned_name(folder):
            self.window = min(self.window, read_json(file).get("model_max_length", self.window))
        weights = {
            _current_name(name): np.asarray(array, np.float32)
            for name, array in load_file(folder / WEIGHTS).items()
        }
        words, places, types = (
            weights.pop(f"embeddings.{kind}_embeddings.weight")
            for kind in ("word", "position", "token_type")
        )
        self._words, self._places = words, places + types[0]
        inner = {
            name.replace(".", "_"): np.ascontiguousarray(array.T)  # PyTorch keeps them transposed
            for name, array in weights.items()
            if name.startswith(("encoder.", "embeddings.LayerNorm"))
        }
        self._session = _session(_graph_text(config), inner)

    def states(self, ids: Sequence[Sequence[int]], layers: Sequence[int]) -> np.ndarray:
        """Compute hidden states of shape (texts, layers, pieces, dim), for texts of one length."""
        embedded = self._words[np.array(ids)] + self._places[: len(ids[0])]
        names = [f"state{layer % (self.layers + 1)}" for layer in layers]
        distinct = sorted(set(names))
        found = dict(
            zip(distinct, self._session.run(distinct, {"embedded": embedded}), strict=True)
        )
        return np.stack([found[name] for name in names], axis=1)

    def save(self, folder: Path) -> None:
        folder.mkdir()
        for file in FILES:
            shutil.copyfile(self._folder / file, folder / file)


def _current_name(weight: str) -> str:
    """Name a weight as today's BertModel does. Google's checkpoints have older names."""
    return weight.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias")


def _session(text: str, weights: dict[str, np.ndarray]) -> Any:
    """Start ONNX Runtime on a graph in ONNX's text syntax, with its weights.

    The parsed graph is kept in the cache, without weights, since importing onnx can take a second.
    """
    # Otherwise its official builds keep an id of the machine and report to Microsoft, even offline.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    from onnxruntime import InferenceSession, OrtValue, SessionOptions

    options = SessionOptions()
    # No pool of its own, whose threads a forked child would lack, and wait for at its exit.
    options.intra_op_num_threads = 1
    values = list(map(OrtValue.ortvalue_from_numpy, weights.values()))
    options.add_external_initializers(list(weights), values)
    shapes = {name: array.shape for name, array in weights.items()}
    kept = cache_folder() / f"encoder-graph-{digest([text, shapes])}.onnx"
    with suppress(Exception):  # it is missing or damaged; the runtime's errors share no base
        return InferenceSession(kept.read_bytes(), options)
    graph = _graph(text, shapes)
    with suppress(OSError, SetupError), atomic(kept) as partial:  # a cache may be read-only
        partial.write_bytes(graph)
    return InferenceSession(graph, options)


def _graph(text: str, shapes: dict[str, tuple[int, ...]]) -> bytes:
    """Parse a graph's text, declare its weights as external data, and serialize it."""
    from onnx import TensorProto, parser

    model = parser.parse_model(text)
    for name, shape in shapes.items():
        tensor = model.graph.initializer.add(name=name, dims=shape, data_type=TensorProto.FLOAT)
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="in memory")
    return model.SerializeToString()


def _graph_text(config: dict[str, Any]) -> str:
    """Write the graph of a BERT with this config, in ONNX's text syntax."""
    dim, count = config["hidden_size"], config["num_hidden_layers"]
    epsilon = config.get("layer_norm_eps", 1e-12)
    shared = {"heads": config["num_attention_heads"], "epsilon": f"{epsilon:e}"}
    layers = (
        _LAYER.format(x=f"state{n}", y=f"state{n + 1}", p=f"encoder_layer_{n}_", **shared)
        for n in range(count)
    )
    states = ", ".join(f"float[texts, pieces, {dim}] state{n}" for n in range(count + 1))
    return _GRAPH.format(dim=dim, states=states, layers="".join(layers), **shared)
