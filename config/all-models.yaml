# Every family of models, each beside the kernel that it is to be compared with:
#   ./run --configfile config/all-models.yaml --config 'folders={phrases: FOLDER/phrases}'
# The folder holds Mitchell and Lapata's phrase ratings. Without it, those tasks are skipped.
name: all-models

composition:
  weighted: {operator: sum, alpha: 1, beta: 2}
  stretched: {operator: dilation, factor: 4}

tuning: {select: true}  # for the paired tests

folders: {phrases: null}

tasks:
  uiuc:
    models:
      [lin_bow, tfidf, ngrams, add, radd, fadd, rfadd, mult, tensor, lexfunc, stk_grct,
       sstk_grct, dt_sstk_grct, ptk_lct, dt_ptk_lct, sptk_lct, dt_sptk_lct,
       csptk_sum_clct, dt_csptk_sum_clct, csptk_weighted_clct, csptk_product_clct,
       csptk_dilation_clct, csptk_stretched_clct, csptk_support_clct, csptk_fadd_clct,
       csptk_tensor_clct, csptk_lexfunc_clct]
  msrvid:
    models:
      [add, radd, tuned_radd, fadd, rfadd, mult, tensor, lexfunc, stk_grct,
       sstk_grct, dt_sstk_grct, ptk_lct, dt_ptk_lct, sptk_lct, dt_sptk_lct,
       csptk_sum_cgrct, dt_csptk_sum_cgrct, csptk_weighted_cgrct, csptk_product_cgrct,
       csptk_dilation_cgrct, csptk_stretched_cgrct, csptk_support_cgrct, csptk_fadd_cgrct,
       csptk_tensor_cgrct, csptk_lexfunc_cgrct,
       svr_bow+ptk_grct+csptk_dilation_cgrct, svr_bow+ptk_grct+csptk_dilation_cgrct+add+fadd]
  adjective_noun: &phrases
    format: phrases
    train: phrases://mitchell-lapata-sim-ratings.txt
    sheet: adjectivenouns
    models: [add, radd, fadd, rfadd, mult, tensor, lexfunc, csptk_sum_cgrct]
  noun_noun: {<<: *phrases, sheet: compoundnouns}
  verb_object: {<<: *phrases, sheet: verbobjects}
