# Beyond the paper: an encoder's vectors in the trees, tuning, strong baselines and more tasks.
#   ./run --configfile config/contextual.yaml --config 'folders={sick: FOLDER/sick}'
# The folder holds SICK's files from SemEval 2014. Without it, that task is skipped.
name: contextual
split_sentences: false  # the rows are sentences

encoder: {model: sentence-transformers/all-mpnet-base-v2, layer: 9}
tuning:
  kernel: {layer: [6, 9, 12]}
  select: true
svr: {C: [0.3, 1, 3, 10], epsilon: [0.1, 0.3, 0.6]}  # in the scores' unit; both sets go up to 5

kernels:  # the same kernels, whose tuning may also raise σ to a power
  powered_sptk_lct: {kernel: sptk_lct, tuning: &power {power: [1, 2, 3, 4]}}
  powered_csptk: {kernel: csptk_sum_clct, tuning: *power}
  powered_ctx_sptk_lct: {kernel: ctx_sptk_lct, tuning: *power}

combinations:
  ppmi_powered: [tuned_tfidf, tuned_powered_sptk_lct, tuned_powered_csptk]
  contextual_powered: [tuned_tfidf, tuned_pooled, tuned_powered_csptk, tuned_powered_ctx_sptk_lct]
  ppmi_sum: [tuned_tfidf, tuned_sptk_lct, tuned_csptk_sum_clct]
  treeless_sum: [tuned_tfidf, tuned_pooled]
  contextual_sum:
    [tuned_tfidf, tuned_pooled, tuned_csptk_sum_clct, tuned_ctx_sptk_lct, tuned_ctx_csptk_sum_clct]
  tfidf_svr: [bow, tuned_tfidf]
  ppmi_treeless_svr: [bow, tuned_tfidf, weighted_add, align_words, diff_weighted_add]
  ppmi_svr:
    [bow, tuned_tfidf, weighted_add, align_words, diff_weighted_add, align_phrases, ptk_grct,
     tuned_sptk_lct, tuned_csptk_dilation_cgrct, rel_ptk_grct, rel_sptk_lct]
  treeless_svr: [bow, tuned_tfidf, pooled, ctx_weighted_add, ctx_align_words, diff_pooled]
  contextual_svr:
    [bow, tuned_tfidf, pooled, ctx_weighted_add, ctx_align_words, diff_pooled, align_words,
     ctx_align_phrases, tuned_csptk_dilation_cgrct, tuned_ctx_sptk_lct, rel_ptk_grct, rel_sptk_lct]

folders: {sick: null}

tasks:
  uiuc:
    metric: accuracy
    models:
      [lin_bow, ptk_lct, ptk_grct, sptk_lct, sptk_grct, csptk_sum_clct, csptk_sum_cgrct,
       csptk_product_clct, csptk_product_cgrct, csptk_dilation_clct, csptk_dilation_cgrct,
       tuned_tfidf, tuned_pooled, treeless_sum, tuned_sptk_lct, tuned_csptk_sum_clct, ppmi_sum,
       ctx_sptk_lct, tuned_ctx_sptk_lct, tuned_ctx_csptk_sum_clct, contextual_sum,
       ppmi_powered, ridge_ppmi_powered, contextual_powered, ridge_contextual_powered]
    curves: [tuned_tfidf, tuned_pooled, csptk_sum_clct, ctx_sptk_lct]
  uiuc_fine:
    format: uiuc
    train: nltk_data://uiuc_train.label
    test: nltk_data://uiuc_test.label
    columns: {label: fine}
    metric: accuracy
    models:
      [csptk_sum_clct, tuned_tfidf, tuned_pooled, treeless_sum, ppmi_sum, tuned_ctx_sptk_lct,
       contextual_sum,
       ppmi_powered, ridge_ppmi_powered, contextual_powered, ridge_contextual_powered]
  msrvid:
    models:
      [ptk_lct, ptk_grct, sptk_lct, sptk_grct, csptk_sum_clct, csptk_sum_cgrct, csptk_product_clct,
       csptk_product_cgrct, csptk_dilation_clct, csptk_dilation_cgrct, svr_bow, svr_bow+ptk_lct,
       svr_bow+ptk_grct, svr_bow+ptk_lct+sptk_lct, svr_bow+ptk_grct+sptk_lct,
       svr_bow+ptk_lct+csptk_dilation_clct, svr_bow+ptk_grct+csptk_dilation_cgrct,
       tuned_tfidf, pooled, tuned_csptk_dilation_cgrct, tuned_ctx_sptk_lct,
       tfidf_svr, ppmi_treeless_svr, ppmi_svr, treeless_svr, contextual_svr]
    curves: &curves [tfidf_svr, ppmi_svr, treeless_svr, contextual_svr]
  sick:
    train: sick://SICK_train.txt
    test: sick://SICK_test_annotated.txt
    columns: {score: relatedness_score}
    models:
      [tuned_tfidf, pooled, tuned_csptk_dilation_cgrct, tuned_ctx_sptk_lct,
       tfidf_svr, ppmi_treeless_svr, ppmi_svr, treeless_svr, contextual_svr]
    curves: *curves
