rule read_corpus:
    input:
        files=given("files"),
    output:
        shard=temp(directory("results/stages/corpus_shards/{key}-{shard}of{shards}")),
    log:
        "logs/read_corpus/{key}-{shard}of{shards}.log",
    benchmark:
        "logs/read_corpus/{key}-{shard}of{shards}.benchmark.tsv"
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(resources.read_corpus),
    params:
        inside=inside("files"),
        language=setting("language"),
        code=code("read_corpus"),
    message:
        "Reading {wildcards.key}-{wildcards.shard}of{wildcards.shards}"
    script:
        "../scripts/read_corpus.py"


rule merge_corpus:
    input:
        shards=shards_of(rules.read_corpus),
    output:
        corpus=directory("results/stages/corpora/{key}"),
    log:
        "logs/merge_corpus/{key}.log",
    benchmark:
        "logs/merge_corpus/{key}.benchmark.tsv"
    conda:
        "../envs/treekernels.yaml"
    threads: merging_threads
    resources:
        **requests(resources.merge_corpus),
    params:
        code=code("merge_corpus"),
    message:
        "Ranking the corpus's words"
    script:
        "../scripts/merge_corpus.py"


rule count_shard:
    input:
        corpus=made_by(rules.merge_corpus, "corpus"),
    output:
        shard=temp(directory("results/stages/count_shards/{key}-{shard}of{shards}")),
    log:
        "logs/count_shard/{key}-{shard}of{shards}.log",
    benchmark:
        "logs/count_shard/{key}-{shard}of{shards}.benchmark.tsv"
    conda:
        "../envs/treekernels.yaml"
    threads: counting_threads
    resources:
        **requests(resources.count_shard),
    params:
        window=setting("window"),
        min_count=setting("min_count"),
        features=setting("features"),
        code=code("count_shard"),
    message:
        "Counting {wildcards.key}-{wildcards.shard}of{wildcards.shards}"
    script:
        "../scripts/count_shard.py"


rule merge_counts:
    input:
        corpus=made_by(rules.merge_corpus, "corpus"),
        shards=shards_of(rules.count_shard),
    output:
        counts=directory("results/stages/counts/{key}"),
    log:
        "logs/merge_counts/{key}.log",
    benchmark:
        "logs/merge_counts/{key}.benchmark.tsv"
    conda:
        "../envs/treekernels.yaml"
    threads: merging_threads
    resources:
        **requests(resources.merge_counts),
    params:
        code=code("merge_counts"),
    message:
        "Adding up the counts"
    script:
        "../scripts/merge_counts.py"


rule build_space:
    input:
        counts=made_by(rules.merge_counts, "counts"),
    output:
        space=directory("results/stages/spaces/{key}"),
    log:
        "logs/build_space/{key}.log",
    benchmark:
        "logs/build_space/{key}.benchmark.tsv"
    conda:
        "../envs/treekernels.yaml"
    threads: space_threads
    resources:
        **requests(resources.build_space),
    params:
        svd=setting("svd"),
        code=code("build_space"),
    message:
        "Building the word space"
    script:
        "../scripts/build_space.py"


# Parse the user's vectors once, so that every later job can memory-map them.
rule import_space:
    input:
        vectors=given("file"),
    output:
        space=directory("results/stages/vectors/{key}"),
    log:
        "logs/import_space/{key}.log",
    benchmark:
        "logs/import_space/{key}.benchmark.tsv"
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(resources.import_space),
    params:
        inside=inside("file"),
        code=code("import_space"),
    message:
        "Reading the word vectors"
    script:
        "../scripts/import_space.py"


SPACE = rules.import_space if config["space"]["vectors"] else rules.build_space


rule score_space:
    input:
        space=output_of(SPACE, rated_space),
        ratings=lambda _: files_of(ratings),
        record=SNAKEMAKE_RECORD,
    output:
        scores=report("<results>/space_scores.tsv", category="Word space"),
    log:
        "<logs>/score_space.log",
    benchmark:
        "<logs>/score_space.benchmark.tsv"
    localrule: True
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(),
    params:
        names=list(config["space"]["ratings"]),
        inside=lambda _: [file.inside for file in ratings],
        code=code("score_space", lambda _: [rated_space]),
    message:
        "Scoring the word space"
    script:
        "../scripts/score_space.py"


rule sample_corpus:
    input:
        files=given("files"),
    output:
        sample="results/stages/samples/{key}.json",
    log:
        "logs/sample_corpus/{key}.log",
    benchmark:
        "logs/sample_corpus/{key}.benchmark.tsv"
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(resources.sample_corpus),
    params:
        inside=inside("files"),
        sentences=setting("sentences"),
        seed=setting("seed"),
        code=code("sample_corpus"),
    message:
        "Sampling the corpus"
    script:
        "../scripts/sample_corpus.py"
