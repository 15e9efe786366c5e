"""Building a word space from corpus files in one call, without the workflow."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

from treekernels.space import corpus, counts, word_space
from treekernels.space.chunks import counting_shards, counting_threads, reading_shards
from treekernels.space.reduce import factorise
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath, scratch_beside
from treekernels.utils.threads import usable_threads


def build_space(
    files: Sequence[StrPath],
    out: StrPath,
    *,
    language: str,
    window: int,
    min_count: int,
    features: int,
    jobs: int | None,
    keep_corpus: Path | None = None,
    **svd: Any,
) -> word_space.WordSpace:
    """Read and count a corpus, reduce the counts, and store the space in the folder `out`.

    With `keep_corpus`, the ranked corpus is kept in that folder, and the space is stored with its
    `Folding`, so that phrases can be given vectors later.
    """
    for file in files:
        if not Path(file).is_file():
            raise InputError(f"{file} is not a regular file; a pipe cannot be read in shards")
    out = Path(out).resolve()  # through a link, and not over it
    if out == Path.cwd():
        raise InputError("the space replaces its folder, so that cannot be the current one")
    word_space.FORMAT.check_replaceable(out)  # now, and not after hours

    cores = usable_threads(jobs)
    with scratch_beside(out, f"{out.name}.partial-") as scratch:

        def in_shards(
            name: str, write: Callable[..., None], shards: int, **settings: Any
        ) -> list[Path]:
            paths = [scratch / f"{name}-{shard}" for shard in range(shards)]
            Parallel(min(cores, shards))(
                delayed(write)(path, shard=shard, shards=shards, **settings)
                for shard, path in enumerate(paths)
            )
            return paths

        read = in_shards(
            "text", corpus.write_shard, reading_shards(files), files=files, language=language
        )
        corpus.merge(ranked := keep_corpus or scratch / "corpus", read, cores)
        shards = counting_shards(files)
        settings = {"window": window, "min_count": min_count, "features": features}
        settings["threads"] = counting_threads(cores, shards)
        counted = in_shards("counts", counts.write_shard, shards, corpus=ranked, **settings)
        counts.merge(table := scratch / "counts", ranked, counted, cores)
        space, folding = factorise(counts.Counts.load(table), threads=cores, **svd)
    space._save(out, **folding._asdict() if keep_corpus else {})
    return space
