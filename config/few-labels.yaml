# The default model against its baselines, with few labels, on five public tasks.
#   ./run --configfile config/few-labels.yaml --config 'folders={data: FOLDER}'
# docs/reproduce.md says which files the folder holds.
name: few-labels
split_sentences: false  # the rows are sentences

curves: {per_class: [4, 8, 16, 32, 64], seeds: 5}
folders: {data: null}

tasks:
  msrvid: null
  uiuc:
    format: uiuc
    train: data://uiuc/train_5500.label
    test: data://uiuc/TREC_10.label
    per_class: 128  # the rows from which the curves draw
    models: &models [csptk_sum_clct, ridge_ngrams, ridge_sentence, auto]
    curves: *models
  counterfactual:
    train: data://counterfactual/EN_train.tsv
    test: data://counterfactual/EN_test.tsv
    columns: {label: is_counterfactual}
    metric: mcc
    per_class: 128
    models: *models
    curves: *models
  reviews:
    format: label-first
    train: data://cr/custrev.all
    skip_incomplete: true
    hold_out: 0.2
    per_class: 128
    models: *models
    curves: *models
  emotion:
    train: data://emotion/train.txt
    test: data://emotion/test.txt
    columns: {label: label_name}
    per_class: 128
    models: *models
    curves: *models
  banking77:
    train: data://banking77/train_10/seq.in
    train_labels: data://banking77/train_10/label
    test: data://banking77/test.csv
    models: *models
    curves: *models
