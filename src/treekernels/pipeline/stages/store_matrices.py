from treekernels.kernels.composition.full_additive import FORMAT


def run(output: str, *, matrices: str) -> None:
    """Put them among this config's results. Configs share the learning itself."""
    info, arrays = FORMAT.load(matrices)
    FORMAT.save(output, info, **arrays)
