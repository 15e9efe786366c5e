"""Train a real Stanza pipeline that knows a few sentences by heart: tiny_stanza.py FOLDER"""

import json
import sys
import tempfile
from itertools import product
from pathlib import Path

STAGES = ("tokenize", "pos", "lemma", "depparse")
NOUNS = ("cat", "dog", "goat")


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


def train(folder, scratch):
    import torch
    from stanza.models import lemmatizer, parser, tagger, tokenizer
    from stanza.utils.datasets import prepare_tokenizer_data

    torch.set_num_threads(1)
    texts, conllu = treebank()
    gold, text, labels, mwt, out = (
        str(scratch / name) for name in ("gold.conllu", "text", "labels", "mwt.json", "out.conllu")
    )
    Path(gold).write_text(conllu)
    Path(text).write_text(
        "".join(f"{a} {b}\n\n" for a, b in zip(texts[::2], texts[1::2], strict=True))
    )
    prepare_tokenizer_data.main([text, gold, "-o", labels, "-m", mwt])

    data = {"train_file": gold, "eval_file": gold, "output_file": out}
    network = data | {"lang": "en", "no_pretrain": True, "no_char": True, "no_second_optim": True}
    network |= {"hidden_dim": 32, "num_layers": 1, "word_emb_dim": 16, "tag_emb_dim": 8}
    network |= {"deep_biaff_hidden_dim": 16, "word_cutoff": 1, "dropout": 0, "word_dropout": 0}
    network |= {"optim": "adam", "lr": 0.02, "max_steps": 60, "eval_interval": 30}
    segmenter = {"lang": "en", "txt_file": text, "label_file": labels, "mwt_json_file": mwt}
    segmenter |= {"dev_txt_file": text, "dev_label_file": labels, "dev_conll_gold": gold}
    segmenter |= {"conll_file": out, "emb_dim": 8, "hidden_dim": 16, "max_seqlen": 100}
    segmenter |= {"steps": 100, "eval_steps": 50, "batch_size": 8, "lr0": 0.02, "dropout": 0}
    recipes = {
        "tokenize": (tokenizer, segmenter),
        "pos": (tagger, network | {"composite_deep_biaff_hidden_dim": 8, "batch_size": 16}),
        "lemma": (lemmatizer, data | {"dict_only": True}),
        "depparse": (parser, network | {"batch_size": 200, "no_checkpoint": True}),
    }
    for stage, (module, options) in recipes.items():
        (folder / "en" / stage).mkdir(parents=True)
        options |= {"save_dir": folder / "en" / stage, "save_name": "tiny.pt"}
        options |= {"shorthand": "en_tiny", "mode": "train", "device": "cpu", "seed": 1}
        module.main([f"--{k}" if v is True else f"--{k}={v}" for k, v in options.items()])

    english = {stage: {"tiny": {}} for stage in STAGES}
    english |= {"lang_name": "English", "packages": {"default": dict.fromkeys(STAGES, "tiny")}}
    (folder / "resources.json").write_text(json.dumps({"en": english}))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        train(Path(sys.argv[1]), Path(temporary))
