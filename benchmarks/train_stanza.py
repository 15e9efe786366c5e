"""Train a small English Stanza pipeline on a treebank, and score it on documents held out.

    python benchmarks/train_stanza.py en_ewt-ud-dev.conllu SPACY_MODEL FOLDER

SPACY_MODEL is the name or folder of a spaCy pipeline with word vectors. FOLDER then serves as
`stanza.folder`; a stage whose model is already there is kept. Of every ten documents, one chooses
when each network stops, and another gives the scores.
"""

import io
import json
import re
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

import conllu

MODULES = {
    "tokenize": "tokenizer",
    "mwt": "mwt_expander",
    "pos": "tagger",
    "lemma": "lemmatizer",
    "depparse": "parser",
}
VECTORS = 60_000
LONGEST = 30  # words of a sentence, and characters of a word, beyond which a batch is slow

NETWORK = {"hidden_dim": 100, "transformed_dim": 100, "word_emb_dim": 32, "word_cutoff": 3}
NETWORK |= {"deep_biaff_hidden_dim": 64, "tag_emb_dim": 32, "dropout": 0.25, "word_dropout": 0.1}
NETWORK |= {"optim": "adam", "lr": 0.006, "beta2": 0.95, "no_second_optim": True}
TAGGER = {"num_layers": 1, "char_emb_dim": 24, "char_hidden_dim": 48, "batch_size": 32}
TAGGER |= {"composite_deep_biaff_hidden_dim": 8, "max_steps": 600}
PARSER = {"num_layers": 2, "no_char": True, "no_checkpoint": True, "batch_size": 400}
RECIPES = {
    "tokenize": {"steps": 1500, "eval_steps": 250, "lr0": 0.005, "unit_dropout": 0.1},
    "mwt": {"hidden_dim": 50, "num_epoch": 30, "lr": 0.005},
    "pos": NETWORK | TAGGER,
    "lemma": {"hidden_dim": 64, "num_epoch": 3, "batch_size": 100, "lr": 0.01, "dropout": 0.1},
    "depparse": NETWORK | PARSER | {"max_steps": 1000},
}


def train(folder, name, recipes, training, validation, pretrain=None):
    """Fill a folder with Stanza's models, from two texts in CoNLL-U and each stage's options."""
    import torch

    torch.set_num_threads(1)
    english = {"lang_name": "English", "packages": {"default": dict.fromkeys(recipes, name)}}
    vectors = {"no_pretrain": True}
    if pretrain:
        vectors = {"wordvec_pretrain_file": folder / "en" / "pretrain" / f"{name}.pt"}
        pretrain.save(str(vectors["wordvec_pretrain_file"]))
        english["pretrain"] = {name: {}}

    with tempfile.TemporaryDirectory() as scratch:
        gold, text, labels, _ = _files(Path(scratch, "training"), training)
        dev_gold, dev_text, dev_labels, mwt = _files(Path(scratch, "validation"), validation)
        data = {"train_file": gold, "eval_file": dev_gold, "output_file": Path(scratch, "out")}
        short = data | {"train_file": _short(gold), "eval_file": _short(dev_gold)}
        tokens = {"txt_file": text, "label_file": labels, "mwt_json_file": mwt}
        tokens |= {"dev_txt_file": dev_text, "dev_label_file": dev_labels}
        tokens |= {"dev_conll_gold": dev_gold, "conll_file": data["output_file"]}
        inputs = {
            "tokenize": tokens | {"lang": "en"},
            "mwt": data | {"lang": "en", "gold_file": dev_gold},
            "pos": short | vectors | {"lang": "en"},
            "lemma": short,
            "depparse": short | vectors | {"lang": "en"},
        }
        for stage, recipe in recipes.items():
            english[stage] = {name: {}}
            if "wordvec_pretrain_file" in inputs[stage]:
                english[stage][name]["dependencies"] = [{"model": "pretrain", "package": name}]
            if (model := folder / "en" / stage / f"{name}.pt").exists():
                print(f"{stage}: keeping {model}")
                continue
            model.parent.mkdir(parents=True, exist_ok=True)
            options = inputs[stage] | recipe | {"save_dir": model.parent, "save_name": model.name}
            options |= {"shorthand": f"en_{name}", "mode": "train", "device": "cpu", "seed": 1}
            start = time.process_time()
            import_module(f"stanza.models.{MODULES[stage]}").main(
                [f"--{key}" if v is True else f"--{key}={v}" for key, v in options.items()]
            )
            print(f"{stage}: {time.process_time() - start:.0f} CPU seconds", flush=True)
    (folder / "resources.json").write_text(json.dumps({"en": english}))


def _files(stem, parses):
    """Write the parses, their running text, its labels for the tokenizer, and multi-word tokens."""
    from stanza.utils.datasets import prepare_tokenizer_data

    gold, text, labels, mwt = (f"{stem}.{end}" for end in ("conllu", "txt", "labels", "json"))
    texts = texts_of(parses)
    Path(gold).write_text(parses)
    Path(text).write_text(
        "".join(" ".join(texts[at : at + 2]) + "\n\n" for at in range(0, len(texts), 2))
    )
    prepare_tokenizer_data.main([text, gold, "-o", labels, "-m", mwt])
    return gold, text, labels, mwt


def _short(file):
    """Copy a file's short sentences, without the morphological features that no tree uses."""
    kept = []
    for sentence in conllu.parse(Path(file).read_text()):
        if max(len(sentence), *(len(word["form"]) for word in sentence)) <= LONGEST:
            for word in sentence:
                word["feats"] = None
            kept.append(sentence.serialize())
    (copy := Path(file).with_suffix(".short.conllu")).write_text("".join(kept))
    return copy


def texts_of(parses):
    return re.findall(r"^# text = (.*)", parses, re.MULTILINE)


def spacy_vectors(model):
    """The vectors of a spaCy pipeline's first words, in lower case as Stanza looks them up."""
    import spacy
    import torch
    from stanza.models.common.pretrain import Pretrain, PretrainedWordVocab
    from stanza.models.common.vocab import VOCAB_PREFIX

    vocab, rows = spacy.load(model).vocab, {}
    for key, row in vocab.vectors.key2row.items():
        if len(rows) < VECTORS:
            rows.setdefault(vocab.strings[key].lower(), row)
    values = torch.tensor(vocab.vectors.data[list(rows.values())])
    values = torch.cat([torch.zeros(len(VOCAB_PREFIX), values.shape[1]), values])
    return Pretrain(vocab=PretrainedWordVocab(list(rows), lower=True), emb=values)


def score(folder, gold):
    """Parse each sentence from its text, and print the F1 scores of the CoNLL 2018 shared task."""
    import stanza
    from stanza.models.common.utils import ud_scores

    nlp = stanza.Pipeline("en", str(folder), tokenize_no_ssplit=True, download_method=None)
    parsed = "".join(f"{each:C}\n\n" for each in nlp.bulk_process(texts_of(gold)))
    scores = ud_scores(io.StringIO(gold), io.StringIO(parsed))
    print(f"{len(texts_of(gold))} sentences, {scores['Words'].gold_total} words")
    for name in ("Words", "UPOS", "XPOS", "Lemmas", "UAS", "LAS"):
        print(f"{name}\t{100 * scores[name].f1:.1f}")


def main(treebank, spacy_model, folder):
    documents = re.split(r"(?m)^(?=# newdoc)", treebank.read_text())[1:]
    validation, test = "".join(documents[8::10]), "".join(documents[9::10])
    training = "".join(each for at, each in enumerate(documents) if at % 10 < 8)
    print(f"Training on {len(texts_of(training))} sentences")
    train(folder, "small", RECIPES, training, validation, spacy_vectors(spacy_model))
    score(folder, test)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
