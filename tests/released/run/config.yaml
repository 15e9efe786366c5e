# One run that leaves a file of every released format.
name: kept
corpus: {files: [corpus.txt], shards: 1}
space: {min_count: 2, dim: 6, ratings: {made-up: ratings.txt}}
parser: spacy
spacy:
  download:
    sha256: 27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121
    sources:
      - conda: conda-forge/noarch/spacy-model-en_core_web_sm-3.8.0-pyhd8ed1ab_0.conda
full_additive: {sentences: 30, min_count: 1, min_phrases: 15}
encoder: {model: encoder, shards: 1}
gram: {shards: 1, threads: 1}
svm: {C: [1], gamma: [0.3], folds: 3}
svr: {C: [1], epsilon: [0.1], gamma: [0.3], folds: 3}
combinations: {blend: [tuned_ptk_grct, pooled, fadd]}
tasks:
  uiuc: null
  msrvid: null
  questions: {train: train.conllu, test: test.conllu, models: [ptk_grct]}
  captions:
    format: sts
    train: captions_train.tsv
    test: captions_test.tsv
    models: [tuned_ptk_grct, svr_bow, blend]
  matches: {train: matches.tsv, test: matches.tsv, models: [svm_bow]}
