# The paper's set-up: ./run --configfile config/paper.yaml
# docs/reproduce.md says what UkWaC needs in time, memory and disk.
name: paper

corpus:
  files: [data/ukwac]  # tagged, so that the keys are lemma::pos
  hint: >-
    UkWaC is given out on request by the WaCky project, at
    https://wacky.sslmit.unibo.it/doku.php?id=download. Put its tagged files, compressed or not,
    in data/ukwac/, or name them under corpus.files. Without UkWaC, try config/wikitext.yaml.

space:
  min_count: 101  # more than 100 occurrences
  features: 20000  # each on the left and on the right
  window: 3
  dim: 250
  context_power: 1
  singular_power: 1

parser: stanza
split_sentences: false
