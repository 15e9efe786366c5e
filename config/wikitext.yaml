# WikiText-103 as the corpus, for those without UkWaC: ./run --configfile config/wikitext.yaml
# NOT TRIED BY US: we could not reach the file. Its checksum is the one that other projects record.
# Merity, Xiong, Bradbury and Socher; 100 million tokens of Wikipedia, under CC BY-SA.
name: wikitext

corpus:
  files: ["wikitext://wikitext-103-raw/wiki.train.raw"]
  shards: 2

space:
  min_count: 20

inputs:
  wikitext:
    unpack: all
    sha256: 91c00ae287f0d699e18605c84afc9e45c192bc6b7797ff8837e5474655a33794
    sources:
      - path: data/wikitext-103-raw-v1.zip
      - url: https://wikitext.smerity.com/wikitext-103-raw-v1.zip
