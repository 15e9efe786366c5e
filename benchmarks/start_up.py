"""How long a user waits for the default model: from the shell, for one text, and for a batch.

    python benchmarks/start_up.py train_5500.label [--rows 500] [--model FOLDER]

The file has UIUC's questions. The model is trained on the first of them, unless FOLDER holds one
already, and predicts the last. The encoder is timed on the same kind of texts, without tokenising
or pooling.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import groupby
from pathlib import Path

from treekernels import TextClassifier, load_model
from treekernels.encoders.onnx_bert import ENGLISH, OnnxBert, pinned_folder
from treekernels.utils.threads import for_each, usable_threads

COMMAND = sys.executable, "-c", "from treekernels.cli import main; main()"
RUNS, SINGLE, BATCH = 3, 100, 1000


def cpu_time():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(call, arguments):
    """The median seconds on the clock, and of CPU."""
    times = []
    for argument in arguments:
        clock, cpu = time.perf_counter(), cpu_time()
        call(argument)
        times.append((time.perf_counter() - clock, cpu_time() - cpu))
    return [statistics.median(each) for each in zip(*times, strict=True)]


def from_the_shell(*arguments):
    def run(_):
        subprocess.run([*COMMAND, *arguments], check=True, capture_output=True)

    run(None)  # warms the caches
    return timed(run, range(RUNS))


def bare_encoder(texts):
    network = OnnxBert(pinned_folder(ENGLISH))
    network.tokenizer.no_padding()
    ids = sorted((network.tokenizer.encode(text).ids for text in texts), key=len)
    batches = [list(alike) for _, alike in groupby(ids, len)]
    states = partial(network.states, layers=[-1])
    return timed(lambda _: for_each(states, batches, usable_threads(-1)), [None])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--rows", type=int, default=500)
    parser.add_argument("--model", type=Path)
    given = parser.parse_args()
    rows = [line.split(" ", 1) for line in given.questions.read_text("latin-1").splitlines()]
    labels, texts = [label.split(":")[0] for label, _ in rows], [text for _, text in rows]
    single, batch = texts[-SINGLE - BATCH : -BATCH], texts[-BATCH:]

    with tempfile.TemporaryDirectory() as scratch:
        folder, one = given.model or Path(scratch, "model"), Path(scratch, "one.txt")
        if not folder.exists():
            TextClassifier("auto").fit(texts[: given.rows], labels[: given.rows]).save(folder)
        one.write_text(single[0])
        model = load_model(folder)
        print("Kernels with a share:", *(part.name for part in model._model.parts))
        model.predict(texts[:1])
        times = {
            "treekernels --help": from_the_shell("--help"),
            "treekernels predict, one text": from_the_shell("predict", folder, one),
            "One text in a running process": timed(model.predict, ([text] for text in single)),
            f"{BATCH:,} texts": timed(model.predict, [batch]),
            "The bare encoder on them": bare_encoder(batch),
        }
    print("| Work | Seconds | Of CPU |\n|---|---|---|")
    for work, (clock, cpu) in times.items():
        print(f"| {work} | {clock:.3f} | {cpu:.3f} |")


if __name__ == "__main__":
    main()
