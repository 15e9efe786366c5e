# The released interface. `protocols` are operators and inherited methods, pinned by name alone.
names:
  ADD:
    parameters: space, alpha=0.5, *, normalize=True
    methods:
      __call__: X, Y=None
      against: Y
      diag: X
      paired: X, Y
      terms: first, second
      vectors: X
    attributes: [alpha, normalize, space]
    protocols: [__add__, __mul__, __radd__, __rmul__]
  CSPTK:
    parameters: space, *, lam=0.4, mu=0.4, terminal_factor=1.0, formula='kelp', normalize=True, n_jobs=None,
      threshold=0.01, same_pos=True, syntax_weight=1.0, composition='sum', same_relation=True, smooth_leaves=True
    methods:
      __call__: X, Y=None
      against: Y
      diag: X
      paired: X, Y
    attributes: [composition, formula, lam, mu, n_jobs, normalize, same_pos, same_relation, smooth_leaves,
      space, syntax_weight, terminal_factor, threshold]
    protocols: [__add__, __mul__, __radd__, __rmul__]
  FADD:
    parameters: space, matrices, *, normalize=True
    methods:
      __call__: X, Y=None
      against: Y
      diag: X
      paired: X, Y
      terms: first, second
      vectors: X
    attributes: [matrices, normalize, space]
    protocols: [__add__, __mul__, __radd__, __rmul__]
  PTK:
    parameters: '*, lam=0.4, mu=0.4, terminal_factor=1.0, formula=''kelp'', normalize=True, n_jobs=None'
    methods:
      __call__: X, Y=None
      against: Y
      diag: X
      paired: X, Y
    attributes: [formula, lam, mu, n_jobs, normalize, terminal_factor]
    protocols: [__add__, __mul__, __radd__, __rmul__]
  RADD:
    parameters: space, alpha=0.5, *, normalize=True
    methods:
      __call__: X, Y=None
      against: Y
      diag: X
      paired: X, Y
      terms: first, second
      vectors: X
    attributes: [alpha, normalize, space]
    protocols: [__add__, __mul__, __radd__, __rmul__]
  RFADD:
    parameters: space, matrices, *, normalize=True
    methods:
      __call__: X, Y=None
      against: Y
      diag: X
      paired: X, Y
      terms: first, second
      vectors: X
    attributes: [matrices, normalize, space]
    protocols: [__add__, __mul__, __radd__, __rmul__]
  SPTK:
    parameters: space, *, lam=0.4, mu=0.4, terminal_factor=1.0, formula='kelp', normalize=True, n_jobs=None,
      threshold=0.01, same_pos=True, syntax_weight=1.0
    methods:
      __call__: X, Y=None
      against: Y
      diag: X
      paired: X, Y
    attributes: [formula, lam, mu, n_jobs, normalize, same_pos, space, syntax_weight, terminal_factor,
      threshold]
    protocols: [__add__, __mul__, __radd__, __rmul__]
  SSTK:
    parameters: lam=0.4, include_leaves=True, *, normalize=True, n_jobs=None
    methods:
      __call__: X, Y=None
      against: Y
      diag: X
      paired: X, Y
    attributes: [include_leaves, lam, n_jobs, normalize]
    protocols: [__add__, __mul__, __radd__, __rmul__]
  STK:
    parameters: lam=0.4, include_leaves=True, *, normalize=True, n_jobs=None
    methods:
      __call__: X, Y=None
      against: Y
      diag: X
      paired: X, Y
    attributes: [include_leaves, lam, n_jobs, normalize]
    protocols: [__add__, __mul__, __radd__, __rmul__]
  Dilation:
    parameters: '*, factor=2.0, direction=''modifier'''
    methods:
      __call__: head, modifier
    attributes: [direction, factor]
  DistributedTrees:
    parameters: kernel, dim=8192, random_state=0
    methods:
      fit: X=None, y=None
      get_params: deep=True
      set_params: '**params'
      transform: X
    protocols: [_repr_html_, fit_transform]
  Encoder:
    parameters: model, layer=-1, *, mean=None
    methods:
      centred: trees
    attributes: [layer, mean, model]
  FullAdditive:
    parameters: relations, fallback
    methods:
      __call__: head, modifier, relation=''
      load: path
      matrices: relation
      save: path
    attributes: [dim, relations]
  InputError: {}
  Nystroem:
    parameters: kernel, n_components=1000, *, random_state=0
    methods:
      fit: X, y=None
      fit_transform: X, y=None
      get_params: deep=True
      set_params: '**params'
      transform: X
    protocols: [_repr_html_]
  PairClassifier:
    parameters: kernels=None, *, C=(1, 3, 10, 30), gamma=(0.1, 0.3, 1), folds=5, landmarks='auto',
      parser=Parser(library=None, language='en', folder=None), collapsed=True, random_state=0
    methods:
      decision_function: X
      fit: X, y
      get_params: deep=True
      predict: X
      save: path
      set_params: '**params'
    attributes: [best_params_, classes_, cv_score_]
    protocols: [_repr_html_, score]
  PairRegressor:
    parameters: kernels=None, *, C=(0.3, 1, 3, 10), epsilon=(0.1, 0.3, 0.6), gamma=(0, 0.1, 0.3, 1),
      folds=5, landmarks='auto', parser=Parser(library=None, language='en', folder=None), collapsed=True,
      random_state=0
    methods:
      fit: X, y
      get_params: deep=True
      predict: X
      save: path
      set_params: '**params'
    attributes: [best_params_, cv_score_]
    protocols: [_repr_html_, score]
  Parser:
    parameters: library=None, *, language='en', folder=None
    attributes: [folder, language, library]
  Product:
    parameters: ''
    methods:
      __call__: head, modifier
  Sum:
    parameters: '*, alpha=1.0, beta=1.0'
    methods:
      __call__: head, modifier
    attributes: [alpha, beta]
  SupportSubspace:
    parameters: '*, k=40'
    methods:
      __call__: head, modifier
    attributes: [k]
  TextClassifier:
    parameters: kernel=None, *, form=None, C=(1, 3, 10, 30), folds=5, landmarks='auto', parser=Parser(library=None,
      language='en', folder=None), collapsed=True, random_state=0
    methods:
      decision_function: X
      explain: text, label=None
      fit: X, y
      get_params: deep=True
      predict: X
      save: path
      set_params: '**params'
    attributes: [best_params_, classes_, cv_score_]
    protocols: [_repr_html_, score]
  Tree:
    parameters: label, children=(), *, kind='', position=None, context=None
    methods:
      nodes: ''
      parse: text
    attributes: [children, context, kind, label, position, size]
    protocols: [_repr_svg_]
  TreeMaker:
    parameters: form='clct', *, parser=Parser(library=None, language='en', folder=None), collapsed=True
    methods:
      fit: X, y=None
      get_params: deep=True
      set_params: '**params'
      transform: X
    protocols: [_repr_html_, fit_transform]
  WordSpace:
    parameters: keys, vectors
    methods:
      load: path
      save: path
    attributes: [dim]
    protocols: [__contains__, __getitem__, __iter__, __len__, get, items, keys, values]
  default_space:
    parameters: ''
  load_model:
    parameters: path, *, parser_folder=None
  tree_from:
    parameters: document, form='clct', *, collapsed=True
explanation:
  methods:
    to_html: top=8
    to_text: top=8
  attributes: [decision, examples, intercept, label, phrases, text, tree]
  protocols: [_repr_html_]
  parts:
    examples: [contribution, similarity, label, text]
    phrases: [contribution, relation, head, modifier]
commands:
  treekernels:
    arguments: {}
    flags:
      --version: {switch: true, default: false}
  treekernels train:
    arguments:
      data: {required: true}
    flags:
      --out: {required: true}
      --text: {default: null}
      --text-a: {default: null}
      --text-b: {default: null}
      --label: {default: null}
      --score: {default: null}
      --format: {choices: [xlsx, csv, tsv, jsonl, uiuc, sts, text, phrases, conllu, penn, klp], default: null}
      --encoding: {default: null}
      --sheet: {default: null}
      --tree: {default: null}
      --kernel: {default: null}
      --space: {default: null}
      --encoder: {default: null}
      --layer: {}
      --matrices: {default: null}
      --lam: {}
      --mu: {}
      --jobs: {}
      --parser: {choices: [stanza, spacy], default: null}
      --language: {}
      --parser-folder: {default: null}
      --folds: {}
      --seed: {}
      --landmarks: {default: null}
  treekernels predict:
    arguments:
      model: {required: true}
      data: {required: true}
    flags:
      --parser-folder: {default: null}
      --out: {default: null}
      --text: {default: null}
      --text-a: {default: null}
      --text-b: {default: null}
      --format: {choices: [xlsx, csv, tsv, jsonl, uiuc, sts, text, phrases, conllu, penn, klp], default: null}
      --encoding: {default: null}
      --sheet: {default: null}
      --tree: {default: null}
  treekernels explain:
    arguments:
      model: {required: true}
      text: {required: true}
    flags:
      --parser-folder: {default: null}
      --label: {default: null}
      --top: {default: 8}
      --html: {default: null}
  treekernels similarity:
    arguments:
      texts: {required: true, nargs: 2}
    flags:
      --kernel: {default: null}
      --space: {default: null}
      --encoder: {default: null}
      --layer: {}
      --matrices: {default: null}
      --lam: {}
      --mu: {}
      --jobs: {}
      --parser: {choices: [stanza, spacy], default: null}
      --language: {}
      --parser-folder: {default: null}
  treekernels trees:
    arguments:
      data: {required: true}
    flags:
      --to: {choices: [brackets, klp, svg], default: null}
      --form: {choices: [lct, grct, loct, clct, cgrct], default: null}
      --out: {default: null}
      --text: {default: null}
      --text-a: {default: null}
      --text-b: {default: null}
      --label: {default: null}
      --score: {default: null}
      --format: {choices: [xlsx, csv, tsv, jsonl, uiuc, sts, text, phrases, conllu, penn, klp], default: null}
      --encoding: {default: null}
      --sheet: {default: null}
      --tree: {default: null}
      --parser: {choices: [stanza, spacy], default: null}
      --language: {}
      --parser-folder: {default: null}
  treekernels gram:
    arguments:
      data: {required: true}
    flags:
      --against: {default: null}
      --to: {choices: [npy, libsvm], default: null}
      --out: {default: null}
      --text: {default: null}
      --text-a: {default: null}
      --text-b: {default: null}
      --label: {default: null}
      --score: {default: null}
      --format: {choices: [xlsx, csv, tsv, jsonl, uiuc, sts, text, phrases, conllu, penn, klp], default: null}
      --encoding: {default: null}
      --sheet: {default: null}
      --tree: {default: null}
      --kernel: {default: null}
      --space: {default: null}
      --encoder: {default: null}
      --layer: {}
      --matrices: {default: null}
      --lam: {}
      --mu: {}
      --jobs: {}
      --parser: {choices: [stanza, spacy], default: null}
      --language: {}
      --parser-folder: {default: null}
  treekernels space:
    arguments:
      files: {required: true, nargs: -1}
    flags:
      --out: {required: true}
      --min-count: {default: 5}
      --dim: {default: 250}
      --window: {default: 3}
      --features: {default: 20000}
      --context-power: {default: 0.75}
      --singular-power: {default: 0.5}
      --language: {}
      --seed: {}
      --jobs: {}
  treekernels run:
    arguments:
      arguments: {nargs: -1, default: null}
    flags: {}
rules: [sample_corpus, learn_matrices, store_matrices, fetch_encoder, encode_shard, merge_encodings,
  fetch_input, compute_shard, merge_shards, compare_pairs, compare_bags, compare_texts, train_model,
  store_model, predict, score_task, choose_parser, read_dataset, parse_dataset, build_trees, record_provenance,
  write_tables, write_report, read_corpus, merge_corpus, count_shard, merge_counts, build_space, import_space,
  score_space, tune_kernel, trace_curve, collect_curves, compare_models, all]
