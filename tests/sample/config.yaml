# The whole workflow on a few made-up rows. It checks the wiring; its scores mean nothing.
# Run it from the project's root: ./run --configfile tests/sample/config.yaml
name: sample

corpus:
  files: [tests/sample/corpus.txt]
  shards: 2
space:
  min_count: 2
  dim: 12
  ratings: {made-up: tests/sample/ratings.txt}

parser: spacy
spacy:
  download:
    sha256: 27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121
    sources:
      - conda: conda-forge/noarch/spacy-model-en_core_web_sm-3.8.0-pyhd8ed1ab_0.conda

gram: {shards: 2}
svm: {C: [1, 10], folds: 3}
svr: {C: [1, 10], epsilon: [0.1], gamma: [0, 0.3], folds: 3}

tasks:
  uiuc: null
  msrvid: null
  questions:
    format: uiuc
    train: tests/sample/questions_train.label
    test: tests/sample/questions_test.label
    models: [lin_bow, ptk_lct, csptk_sum_clct]
  captions:
    format: sts
    train: tests/sample/captions_train.tsv
    test: tests/sample/captions_test.tsv
    models: [sptk_grct, csptk_dilation_cgrct, svr_bow+csptk_dilation_cgrct]
