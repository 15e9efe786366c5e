"""The MSRvid pairs of SemEval 2012, rebuilt from the STS Benchmark, which contains them all."""

import hashlib
import logging
import re
from pathlib import Path

from treekernels.utils.compression import members
from treekernels.utils.errors import InputError

log = logging.getLogger(__name__)

# SHA-256 of the 2012 files STS.input and STS.gs.
ORIGINALS = {
    "train": (
        "06e8689cf0eba38a45475021bd50be3d06c543304533eeac526f9b58ce91fc29",
        "00d4118c99db24ec70d84c61aefdd0b7c91a7961ddab0cecdbde3d48d6a750a6",
    ),
    "test": (
        "476d14034a241f71b832e4ae557dd6cdbe265b57c915570a2583f93b4456948d",
        "9c6096c6bcfb0144c8bbddb00900ca9198c88498630cd0c8f08d18365f1d7150",
    ),
}


def _digest(lines: list[bytes]) -> str:
    return hashlib.sha256(b"".join(line + b"\n" for line in lines)).hexdigest()


def unpack(archive: Path, folder: Path) -> None:
    """Write msrvid_train.tsv and msrvid_test.tsv: score, first text, second text."""
    log.info("MSRvid is Microsoft Research's data; its terms of use apply to you.")
    with archive.open("rb") as file:
        files = members(file, re.compile(r"(^|/)sts-(train|dev|test)\.csv$").search)
        rows = [line.split(b"\t") for _, content in files for line in content.splitlines()]
    for split, originals in ORIGINALS.items():
        pairs = [row for row in rows if row[1:3] == [b"MSRvid", f"2012{split}".encode()]]
        pairs.sort(key=lambda row: int(row[3]))
        texts, scores = [b"\t".join(row[5:7]) for row in pairs], [row[4] for row in pairs]
        if (_digest(texts), _digest(scores)) != originals:
            raise InputError(f"its MSRvid {split} pairs differ from those of SemEval 2012")
        lines = (b"\t".join(row[4:7]) + b"\n" for row in pairs)
        (folder / f"msrvid_{split}.tsv").write_bytes(b"".join(lines))
