# For a dry run, after defaults.yaml: the keys that have no default, and each kind of model.
name: everything
corpus: {files: [corpus.txt], language: en, shards: 1, hint: a hint}
space: {ratings: {made-up: ratings.txt}}
stanza: {language: en}
encoder: {shards: 1}
gram: {shards: 1}
per_kernel: {ptk: {lam: 0.2}, csptk_sum_clct: {mu: 0.5}}
composition:
  heavy: {operator: sum, alpha: 1, beta: 3}
  long: {operator: dilation, factor: 4, direction: head}
  narrow: {operator: support, k: 2}
  mine: {file: mine.py, function: compose}
tuning: {select: true}
combinations:
  text_sum: [tuned_tfidf, ptk_lct]
  pair_sum: [bow, rel_ptk_grct, rel_ctx_sptk_lct, diff_pooled, diff_weighted_add, diff_ctx_weighted_add]
folders: {here: .}
inputs:
  mine:
    unpack: all
    sha256: "0000000000000000000000000000000000000000000000000000000000000000"
    sources: [path: mine.zip]
tasks:
  uiuc: null
  msrvid: null
  texts:
    train: here://train.conllu
    test: test.conllu
    format: conllu
    encoding: utf-8
    columns: {text: text, label: label}
    curves: [lin_bow]
    models:
      [lin_bow, sstk_lct, stk_grct, ptk_loct, ptk_cgrct, sptk_clct, csptk_sum_clct,
       csptk_product_cgrct, csptk_dilation_clct, csptk_support_clct, csptk_fadd_clct,
       csptk_heavy_clct, csptk_mine_clct, dt_sstk_lct, add, radd, fadd, rfadd, ctx_sptk_lct,
       ctx_csptk_sum_clct, tfidf, pooled, weighted_add, tuned_ptk_lct, text_sum]
  scores:
    train: mine://scores.xlsx
    sheet: first
    columns: {text_a: a, text_b: b, score: score}
    models:
      [lin_bow, ptk_grct, dt_ptk_grct, tuned_radd, align_words, align_phrases, ctx_align_words,
       ctx_align_phrases, ctx_weighted_add, svr_bow, svr_bow+ptk_grct, pair_sum]
  classes:
    train: mine://classes.klp
    format: klp
    tree: grct
    columns: {text_a: text_a, text_b: text_b, label: label}
    landmarks: 10
    models: [svm_bow, svm_bow+ptk_grct]
