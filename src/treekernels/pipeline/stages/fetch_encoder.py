from treekernels.space.transformer import Transformer


def run(output: str, *, model: str) -> None:
    """A copy, so that jobs need no network and the hub's later changes do not reach them."""
    Transformer(model).save(output)
