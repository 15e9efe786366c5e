# The default run: both tables of the paper, from open data. Every other key has its default in
# src/treekernels/models/defaults.yaml, and README.md beside this file explains them all.
tasks:
  uiuc:
    format: uiuc
    train: nltk_data://uiuc_train.label
    test: nltk_data://uiuc_test.label
    split_sentences: false
    landmarks: null
    models:
      - lin_bow
      - ptk_lct
      - ptk_grct
      - sptk_lct
      - sptk_grct
      - csptk_sum_clct
      - csptk_sum_cgrct
      - csptk_product_clct
      - csptk_product_cgrct
      - csptk_dilation_clct
      - csptk_dilation_cgrct
      - csptk_support_clct
      - sstk_grct
      - add
      - radd
  msrvid:
    format: sts
    train: sts_benchmark://msrvid_train.tsv
    test: sts_benchmark://msrvid_test.tsv
    split_sentences: false
    landmarks: null
    models:
      - ptk_lct
      - ptk_grct
      - sptk_lct
      - sptk_grct
      - csptk_sum_clct
      - csptk_sum_cgrct
      - csptk_product_clct
      - csptk_product_cgrct
      - csptk_dilation_clct
      - csptk_dilation_cgrct
      - csptk_support_cgrct
      - sstk_grct
      - add
      - tuned_radd
      - svr_bow
      - svr_bow+ptk_lct
      - svr_bow+ptk_grct
      - svr_bow+ptk_lct+sptk_lct
      - svr_bow+ptk_grct+sptk_lct
      - svr_bow+ptk_lct+csptk_dilation_clct
      - svr_bow+ptk_grct+csptk_dilation_cgrct
