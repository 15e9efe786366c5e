# Every object is closed, so a misspelt key fails. A `description` completes "VALUE is not ...".
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
required:
  [name, seed, language, corpus, space, parser, stanza, spacy, trees, kernel, composition,
   full_additive, distributed, encoder, gram, svm, svr, tuning, combinations, curves, tasks,
   folders, inputs]

$defs:
  count: {type: integer, minimum: 1}
  positive: {type: number, exclusiveMinimum: 0}
  not_negative: {type: number, minimum: 0}
  text: {type: string, minLength: 1}
  names: {type: array, minItems: 1, uniqueItems: true, items: {$ref: "#/$defs/text"}}
  one_or_more:
    {type: [string, array], minLength: 1, minItems: 1, uniqueItems: true, items: {$ref: "#/$defs/text"}}
  folds: {type: integer, minimum: 2}
  positives: {type: array, minItems: 1, items: {$ref: "#/$defs/positive"}}
  not_negatives: {type: array, minItems: 1, items: {$ref: "#/$defs/not_negative"}}
  shards:
    if: {const: auto}
    else: {description: auto or a whole number from 1, type: integer, minimum: 1}
  word:
    description: a name of letters, digits, '_' and '-'
    type: string
    pattern: ^\w[\w-]*$
  own_language:
    description: a language's code, or null
    type: [string, "null"]
    pattern: ^\w[\w-]*$
  optional_text: {type: [string, "null"], minLength: 1}
  sha256:
    description: a SHA-256 of 64 lower-case hexadecimal digits
    type: string
    pattern: ^[0-9a-f]{64}$
  sources:
    type: array
    minItems: 1
    items:
      description: a source with exactly one of path, url, conda and pypi
      type: object
      additionalProperties: false
      oneOf: [required: [path], required: [url], required: [conda], required: [pypi]]
      properties:
        path: {$ref: "#/$defs/text"}
        url: {description: an http or https URL, type: string, pattern: "^https?://"}
        conda: {description: channel/platform/file, type: string, pattern: "^.+/[^/]+/[^/]+$"}
        pypi: {$ref: "#/$defs/text"}
        sha256: {$ref: "#/$defs/sha256"}
  kernel:
    type: object
    additionalProperties: false
    properties: &options
      lam: {$ref: "#/$defs/positive"}
      mu: {$ref: "#/$defs/positive"}
      terminal_factor: {$ref: "#/$defs/not_negative"}
      formula: {enum: [kelp, paper]}
      threshold: {type: [number, "null"], minimum: 0}
      same_pos: {type: boolean}
      syntax_weight: {$ref: "#/$defs/not_negative"}
      same_relation: {type: boolean}
      smooth_leaves: {type: boolean}
      include_leaves: {type: boolean}
      alpha: {type: number, minimum: 0, maximum: 1}
      power: {$ref: "#/$defs/power"}
      penn_leaves: {type: boolean}
  form: {enum: [lct, grct, loct, clct, cgrct, tokens, spans, path]}
  power: {type: integer, minimum: 1, maximum: 16}
  layer:
    if: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
    else: {description: a whole number or a fraction between 0 and 1, type: integer}
  shares:
    type: object
    propertyNames: {$ref: "#/$defs/word"}
    additionalProperties: {$ref: "#/$defs/not_negative"}
  auto:
    type: object
    additionalProperties: false
    properties: &auto
      shares: {$ref: "#/$defs/shares"}
      candidates: {$ref: "#/$defs/shares"}

properties:
  name:
    description: a name of letters, digits, '_', '.' and '-'
    type: [string, "null"]
    pattern: ^\w[\w.-]*$
  seed: {type: integer, minimum: 0, maximum: 4294967295}
  language: {$ref: "#/$defs/own_language"}
  offline: {type: boolean}

  corpus:
    type: object
    additionalProperties: false
    properties:
      files: {type: array, minItems: 1, items: {$ref: "#/$defs/text"}}
      language: {$ref: "#/$defs/own_language"}
      shards: {$ref: "#/$defs/shards"}
      hint: {type: [string, "null"]}

  space:
    type: object
    additionalProperties: false
    properties:
      vectors: {$ref: "#/$defs/optional_text"}
      window: {$ref: "#/$defs/count"}
      min_count: {$ref: "#/$defs/count"}
      features: {$ref: "#/$defs/count"}
      dim: {$ref: "#/$defs/count"}
      context_power: {$ref: "#/$defs/positive"}
      singular_power: {$ref: "#/$defs/not_negative"}
      ratings:
        type: object
        propertyNames: {$ref: "#/$defs/text"}
        additionalProperties: {$ref: "#/$defs/text"}

  parser:
    description: spacy or stanza
    enum: [spacy, stanza, null]
  split_sentences: {type: boolean}
  stanza:
    type: object
    additionalProperties: false
    properties:
      folder: {type: [string, "null"]}
      language: {$ref: "#/$defs/own_language"}
      gpu: {type: boolean}
  spacy:
    type: object
    additionalProperties: false
    properties:
      folder: {type: [string, "null"]}
      download:
        type: object
        additionalProperties: false
        properties:
          sha256: {$ref: "#/$defs/sha256"}
          sources: {$ref: "#/$defs/sources"}

  trees:
    type: object
    additionalProperties: false
    properties:
      collapsed: {type: boolean}

  kernel: {$ref: "#/$defs/kernel"}
  per_kernel:
    type: object
    propertyNames: {$ref: "#/$defs/word"}
    additionalProperties: {$ref: "#/$defs/kernel"}

  kernels:
    type: object
    propertyNames: {$ref: "#/$defs/word"}
    additionalProperties:
      if: {anyOf: [required: [file], required: [class]]}
      then:
        type: object
        additionalProperties: false
        required: [file, class]
        properties:
          file: {$ref: "#/$defs/text"}
          class: {$ref: "#/$defs/text"}
          form: {$ref: "#/$defs/form"}
          space: {type: boolean}
          options:
            type: object
            propertyNames: {$ref: "#/$defs/word"}
            additionalProperties:
              type: [number, string, boolean, "null"]
              # YAML leaves 1e-3 as a string, and --config every value. This has them converted.
              if: {type: string, pattern: '^(-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?|[Tt]rue|[Ff]alse)$'}
              then: {type: [number, boolean]}
          tuning:
            type: object
            propertyNames: {$ref: "#/$defs/word"}
            additionalProperties: {type: array, items: {type: [number, boolean, "null"]}}
      else:
        type: object
        additionalProperties: false
        required: [kernel]
        properties:
          <<: *options
          kernel: {$ref: "#/$defs/word"}
          form: {$ref: "#/$defs/form"}
          similarity:
            type: object
            additionalProperties: false
            required: [file, function]
            properties: {file: {$ref: "#/$defs/text"}, function: {$ref: "#/$defs/text"}}
          layer: {$ref: "#/$defs/layer"}
          words: {$ref: "#/$defs/count"}
          characters: {type: integer, minimum: 0}
          gamma: {$ref: "#/$defs/not_negative"}
          outside: {$ref: "#/$defs/not_negative"}
          tuning: {$ref: "#/properties/tuning/properties/kernel"}

  composition:
    type: object
    propertyNames:
      {$ref: "#/$defs/word", description: an operator with options, not: {enum: [fadd, product]}}
    additionalProperties:
      description: an operator of your own, with `operator` and its options, or `file` and `function`
      type: object
      additionalProperties: false
      oneOf:
        - {required: [operator], properties: {file: false, function: false}}
        - {required: [file, function], maxProperties: 2}
      properties:
        operator: {enum: [sum, dilation, support]}
        alpha: {type: number}
        beta: {type: number}
        factor: {type: number}
        direction: {enum: [modifier, head]}
        k: {$ref: "#/$defs/count"}
        file: {$ref: "#/$defs/text"}
        function: {$ref: "#/$defs/text"}
    properties:
      sum:
        type: object
        additionalProperties: false
        properties:
          alpha: {type: number}
          beta: {type: number}
      dilation:
        type: object
        additionalProperties: false
        properties:
          factor: {type: number}
          direction: {enum: [modifier, head]}
      support:
        type: object
        additionalProperties: false
        properties:
          k: {$ref: "#/$defs/count"}

  full_additive:
    type: object
    additionalProperties: false
    properties:
      sentences: {$ref: "#/$defs/count"}
      min_count: {$ref: "#/$defs/count"}
      min_phrases: {$ref: "#/$defs/count"}

  distributed:
    type: object
    additionalProperties: false
    properties:
      dim: {type: integer, minimum: 2, multipleOf: 2}

  encoder:
    type: object
    additionalProperties: false
    properties:
      model: {$ref: "#/$defs/optional_text"}
      layer: {$ref: "#/$defs/layer"}
      prefix: {description: 'a text in quotes, such as "query:"', type: [string, "null"]}
      window: {type: [integer, "null"], minimum: 8, maximum: 512}
      shards: {$ref: "#/$defs/shards"}

  gram:
    type: object
    additionalProperties: false
    properties:
      shards: {$ref: "#/$defs/shards"}
      threads: {$ref: "#/$defs/count"}

  svm:
    type: object
    additionalProperties: false
    properties:
      C: {$ref: "#/$defs/positives"}
      gamma: {$ref: "#/$defs/positives"}
      folds: {$ref: "#/$defs/folds"}
  svr:
    type: object
    additionalProperties: false
    properties:
      C: {if: {type: "null"}, else: {$ref: "#/$defs/positives"}}
      epsilon: {if: {type: "null"}, else: {$ref: "#/$defs/not_negatives"}}
      gamma: {$ref: "#/$defs/not_negatives"}
      folds: {$ref: "#/$defs/folds"}

  ridge:
    type: object
    additionalProperties: false
    properties:
      alpha: {$ref: "#/$defs/positive"}
      spread: {type: number, minimum: 0, maximum: 3}
      rows: {type: integer, minimum: 10}

  auto:
    type: object
    additionalProperties: false
    properties:
      <<: *auto
      relations: {$ref: "#/$defs/auto"}
      pairs: {$ref: "#/$defs/auto"}
      label_names: {type: boolean}
      word_weights: {type: boolean}
      exact_tokens: {type: [integer, "null"], minimum: 1}
      familiar: {type: object, additionalProperties: {type: number, minimum: 0}}

  tuning:
    type: object
    additionalProperties: false
    properties:
      rows: {type: integer, minimum: 10}
      kernel:
        type: object
        additionalProperties: false
        properties:
          lam: {type: array, items: {$ref: "#/$defs/positive"}}
          mu: {type: array, items: {$ref: "#/$defs/positive"}}
          terminal_factor: {type: array, items: {$ref: "#/$defs/not_negative"}}
          syntax_weight: {type: array, items: {$ref: "#/$defs/not_negative"}}
          threshold: {type: array, items: {type: [number, "null"], minimum: 0}}
          same_relation: {type: array, items: {type: boolean}}
          same_pos: {type: array, items: {type: boolean}}
          smooth_leaves: {type: array, items: {type: boolean}}
          alpha: {type: array, items: {type: number, minimum: 0, maximum: 1}}
          layer: {type: array, items: {$ref: "#/$defs/layer"}}
          power: {type: array, items: {$ref: "#/$defs/power"}}
          words: {type: array, items: {$ref: "#/$defs/count"}}
          characters: {type: array, items: {type: integer, minimum: 0}}
          gamma: {type: array, items: {$ref: "#/$defs/positive"}}
          outside: {type: array, items: {$ref: "#/$defs/not_negative"}}
      class_weight: {$ref: "#/$defs/not_negatives"}
      weight: {$ref: "#/$defs/not_negatives"}
      gamma: {$ref: "#/$defs/positives"}
      select: {type: boolean}

  combinations:
    type: object
    propertyNames:
      $ref: "#/$defs/word"
      description: a free name
      not: {enum: [selected, selected_without_encoder]}
    additionalProperties: {$ref: "#/$defs/names"}

  curves:
    type: object
    additionalProperties: false
    properties:
      sizes: {type: array, minItems: 1, uniqueItems: true, items: {type: integer, minimum: 10}}
      per_class: {type: array, uniqueItems: true, items: {$ref: "#/$defs/count"}}
      seeds: {$ref: "#/$defs/count"}

  tasks:
    type: object
    propertyNames: {$ref: "#/$defs/word"}
    additionalProperties:
      type: [object, "null"]
      additionalProperties: false
      required: [train]
      properties:
        train: {$ref: "#/$defs/one_or_more"}
        test: {$ref: "#/$defs/optional_text"}
        train_labels: {$ref: "#/$defs/optional_text"}
        test_labels: {$ref: "#/$defs/optional_text"}
        format:
          enum: [csv, tsv, xlsx, jsonl, uiuc, sts, phrases, conllu, conllu-documents, penn, klp,
                 fasttext, label-first, semeval, parquet, text, null]
        header: {type: [boolean, "null"]}
        offsets: {enum: [characters, utf-16, utf-8, tokens, tokens-inclusive, null]}
        exact_labels: {type: boolean}
        raw_labels: {type: boolean}
        pad_short_rows: {type: boolean}
        skip_incomplete: {type: boolean}
        skip_label: {type: [string, number, array, "null"], items: {type: [string, number]}}
        hold_out: {type: [number, "null"], exclusiveMinimum: 0, exclusiveMaximum: 1}
        per_class: {type: [integer, "null"], minimum: 1}
        abstain: {type: [number, "null"], minimum: 0, exclusiveMaximum: 1}
        metric: {enum: [accuracy, f1, macro_f1, mcc, relation_f1, map, mrr, null]}
        rank: {type: boolean}
        label_separator: {$ref: "#/$defs/optional_text"}
        encoding: {$ref: "#/$defs/optional_text"}
        sheet: {$ref: "#/$defs/optional_text"}
        tree: {$ref: "#/$defs/optional_text"}
        columns:
          type: object
          additionalProperties: false
          properties:
            text: {$ref: "#/$defs/one_or_more"}
            text_a: {$ref: "#/$defs/one_or_more"}
            text_b: {$ref: "#/$defs/one_or_more"}
            label: {$ref: "#/$defs/one_or_more"}
            score: {$ref: "#/$defs/text"}
            group: {$ref: "#/$defs/text"}
            e1_start: {$ref: "#/$defs/text"}
            e1_end: {$ref: "#/$defs/text"}
            e2_start: {$ref: "#/$defs/text"}
            e2_end: {$ref: "#/$defs/text"}
        split_sentences: {type: [boolean, "null"]}
        landmarks: {type: [integer, "null"], minimum: 1}
        models: {$ref: "#/$defs/names"}
        curves: {type: array, uniqueItems: true, items: {$ref: "#/$defs/text"}}

  folders:
    type: object
    propertyNames: {$ref: "#/$defs/word"}
    additionalProperties: {$ref: "#/$defs/optional_text"}

  inputs:
    type: object
    propertyNames: {$ref: "#/$defs/word"}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [unpack, sha256, sources]
      properties:
        unpack: {enum: [nltk, msrvid, all]}
        sha256: {$ref: "#/$defs/sha256"}
        sources: {$ref: "#/$defs/sources"}
