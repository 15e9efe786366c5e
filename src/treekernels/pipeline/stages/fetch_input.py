from collections.abc import Mapping, Sequence

from treekernels.data.inputs import unpack_input


def run(
    output: str,
    *,
    name: str,
    sha256: str,
    unpack: str,
    sources: Sequence[Mapping[str, str]],
    threads: int,
) -> None:
    unpack_input(name, output, sha256=sha256, sources=sources, unpack=unpack, threads=threads)
