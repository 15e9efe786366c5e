"""Train a real Stanza pipeline that knows a few sentences by heart: tiny_stanza.py FOLDER"""

import sys
from itertools import product
from pathlib import Path

NOUNS = ("cat", "dog", "goat")

NETWORK = {"no_char": True, "no_second_optim": True}
NETWORK |= {"hidden_dim": 32, "num_layers": 1, "word_emb_dim": 16, "tag_emb_dim": 8}
NETWORK |= {"deep_biaff_hidden_dim": 16, "word_cutoff": 1, "dropout": 0, "word_dropout": 0}
NETWORK |= {"optim": "adam", "lr": 0.02, "max_steps": 60, "eval_interval": 30}
SEGMENTER = {"emb_dim": 8, "hidden_dim": 16, "max_seqlen": 100}
SEGMENTER |= {"steps": 100, "eval_steps": 50, "batch_size": 8, "lr0": 0.02, "dropout": 0}
STAGES = {
    "tokenize": SEGMENTER,
    "pos": NETWORK | {"composite_deep_biaff_hidden_dim": 8, "batch_size": 16},
    "lemma": {"dict_only": True},
    "depparse": NETWORK | {"batch_size": 200, "no_checkpoint": True},
}


def treebank():
    """The texts and the CoNLL-U of sentences like `The cat sleeps near dogs and goats .`"""
    texts, lines = [], []
    for verb, first, second, third in product(("sleep", "sing"), NOUNS, NOUNS, NOUNS):
        words = [
            ("The", "the", "DET", "DT", 2, "det"),
            (first, first, "NOUN", "NN", 3, "nsubj"),
            (verb + "s", verb, "VERB", "VBZ", 0, "root"),
            ("near", "near", "ADP", "IN", 5, "case"),
            (second + "s", second, "NOUN", "NNS", 3, "obl"),
            ("and", "and", "CCONJ", "CC", 7, "cc"),
            (third + "s", third, "NOUN", "NNS", 5, "conj"),
            (".", ".", "PUNCT", ".", 3, "punct"),
        ]
        texts.append(" ".join(word[0] for word in words))
        lines.append(f"# text = {texts[-1]}")
        for index, (*tagged, head, relation) in enumerate(words, 1):
            lines.append("\t".join([str(index), *tagged, "_", str(head), relation, "_", "_"]))
        lines.append("")
    return texts, "\n".join(lines) + "\n"


if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
    from train_stanza import train

    _, conllu = treebank()
    train(Path(sys.argv[1]), "tiny", STAGES, conllu, conllu)
