"""The time and memory of `treekernels train` on many generated questions, on one thread.

    python benchmarks/large_auto.py train_5500.label 10000 100000
    python benchmarks/large_auto.py train_5500.label 1000 --join 10 100 --tiny

The questions are generated as in large_tasks.py. `--join` makes each text of so many questions of
its class. `--tiny` needs PyTorch: it takes an encoder with the default one's word pieces, but with
two layers of 32 random dimensions, which leaves the time of all else.
"""

import argparse
import csv
import os
import subprocess
from collections import defaultdict
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory

from large_tasks import generated

from treekernels.encoders.onnx_bert import ENGLISH


def save_tiny_encoder(folder):
    from transformers import AutoTokenizer, BertConfig, BertModel, set_seed

    set_seed(0)
    AutoTokenizer.from_pretrained(ENGLISH).save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2}
    BertModel(BertConfig(num_attention_heads=2, **sizes)).save_pretrained(folder)


def joined(lines, count):
    """Yield a text and its label whenever a class has so many questions."""
    waiting = defaultdict(list)
    for line in lines:
        label, text = line.partition(":")[0], line.split(" ", 1)[1].strip()
        waiting[label].append(text)
        if len(waiting[label]) == count:
            yield " ".join(waiting.pop(label)), label


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("questions", type=Path)
    parser.add_argument("rows", type=int, nargs="+")
    parser.add_argument("--join", type=int, nargs="+", default=[1])
    parser.add_argument("--tiny", action="store_true")
    parser.add_argument("--model", default="auto")
    options = parser.parse_args()
    for rows, count in product(options.rows, options.join):
        with TemporaryDirectory() as scratch:
            data, model, encoder = (Path(scratch, x) for x in ("rows.csv", "model", "encoder"))
            texts = joined(generated(options.questions, (rows + 6) * count), count)
            with data.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([("text", "label"), *islice(texts, rows)])
            command = ["treekernels", "train", data, "--out", model, "--jobs", "1"]
            command += ["--model", options.model]
            if options.tiny:
                save_tiny_encoder(encoder)
                command += ["--encoder", encoder]
            train = subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"})
            _, status, used = os.wait4(train.pid, 0)
            if status:
                raise SystemExit("train failed")
            size = sum(file.stat().st_size for file in model.iterdir()) / 1e6
        seconds, gigabytes = used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e9
        print(
            f"{rows:,} rows of {count}: {seconds:.0f} CPU seconds, {gigabytes:.1f} GB, "
            f"and a model of {size:.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    main()
