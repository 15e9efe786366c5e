"""The language of a model for which the user names none: that of its training texts."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from treekernels.models.config import Config
from treekernels.models.model import ModelSpec
from treekernels.models.parser import Parser
from treekernels.models.registry import KernelSpec
from treekernels.trees.forms import UNPARSED
from treekernels.trees.tokens import untagged
from treekernels.utils.languages import foreign_shares, is_english, language_of

log = logging.getLogger(__name__)

NOTABLE_SHARE = 0.2  # of texts in other languages, from which the user is told


def named_language(config: Config, parser: Parser) -> str | None:
    return parser.language or config["language"] or config["stanza"]["language"]


def depends_on_language(spec: ModelSpec, example: Any) -> bool:
    """Whether a spec takes an encoder by name, or parses texts like this example."""
    parses = isinstance(example, str) and any(k.form not in UNPARSED for k in spec.kernels)
    return parses or _names_encoder(spec)


def in_language_of(
    texts: Iterable[str], make: Callable[[Parser], ModelSpec], parser: Parser
) -> ModelSpec:
    """Make a spec for the language of the texts, and say so unless nearly all are English."""
    shares = foreign_shares(map(untagged, texts))
    spec = make(replace(parser, language=(language := language_of(shares))))
    if (foreign := sum(shares.values())) >= NOTABLE_SHARE:
        commonest = sorted(shares, key=shares.__getitem__, reverse=True)[:3]
        encoder = spec.inputs and _names_encoder(spec) and f" and the encoder {spec.inputs.encoder}"
        log.warning(
            "%s training texts are not English (%s). %s takes the language %r%s; to choose for "
            "yourself, give --language (language in a config or a Parser)",
            f"{foreign:.0%} of the" if is_english(language) else "Most",
            ", ".join(f"{each} {shares[each]:.0%}" for each in commonest),
            *(f"The model {spec.name}".strip(), language, encoder or ""),
        )
    return spec


def _names_encoder(spec: ModelSpec) -> bool:
    return any(isinstance(kernel, KernelSpec) and kernel.needs_encoder for kernel in spec.kernels)
