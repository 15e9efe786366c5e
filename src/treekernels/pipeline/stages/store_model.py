from typing import Any

from treekernels.learning.models import Unsupervised, load_model, save_model


def run(output: str, *, trained: str | None, **description: Any) -> None:
    """Put a model among this config's results. Configs share the training itself."""
    model, record = load_model(trained) if trained else (Unsupervised(), {})
    save_model(output, model, description | record)
