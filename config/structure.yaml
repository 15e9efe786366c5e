# Relations, ordered pairs and ranking: the default model beside the same without trees.
#   ./run --configfile config/structure.yaml --config 'folders={data: FOLDER}'
# docs/reproduce.md says which files the folder holds.
name: structure
split_sentences: false  # the rows are sentences

tuning:
  select: true  # for the paired tests
  kernel: {layer: [0.5, 0.67]}  # auto's, so that the baselines share its encodings
curves: {sizes: [500, 2000], seeds: 5}
folders: {data: null}

tasks:
  uiuc: null
  msrvid: null
  semeval:
    train: data://semeval2010/TRAIN_FILE.TXT
    test: data://semeval2010/TEST_FILE_FULL.TXT
    models: &models [ridge_sentence, auto_treeless, auto]
    curves: *models
  trecqa:
    train: data://trecqa/train.csv
    test: data://trecqa/test.csv
    columns: {text_a: qtext, text_b: atext}
    rank: true
    models: [sentence, auto_treeless, auto]
  sick:
    train: data://sick/SICK_train.txt
    test: data://sick/SICK_test_annotated.txt
    columns: {label: entailment_judgment}
    models: &pairs [ridge_sentence_change, auto_treeless, auto]
  paws:
    train: data://paws/dev.tsv
    test: data://paws/test.tsv
    models: *pairs
