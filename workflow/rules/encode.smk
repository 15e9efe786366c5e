rule encode_shard:
    input:
        dataset=made_by(rules.read_dataset, "dataset"),
        parses=made_by(rules.parse_dataset, "parses"),
        encoder=made_by(rules.fetch_encoder, "encoder"),
        folder=given("folder"),
    output:
        shard=temp(directory("results/stages/encoding_shards/{key}-{shard}of{shards}")),
    log:
        "logs/encode_shard/{key}-{shard}of{shards}.log",
    benchmark:
        "logs/encode_shard/{key}-{shard}of{shards}.benchmark.tsv"
    conda:
        "../envs/treekernels.yaml"
    threads: threads_for(resources.encode_shard)
    resources:
        **requests(resources.encode_shard),
    params:
        layers=setting("layers"),
        forms=setting("forms"),
        prefix=setting("prefix"),
        window=setting("window"),
        code=code("encode_shard"),
    message:
        "Encoding {wildcards.key}-{wildcards.shard}of{wildcards.shards}"
    script:
        "../scripts/encode_shard.py"


rule merge_encodings:
    input:
        shards=shards_of(rules.encode_shard),
    output:
        encodings=directory("results/stages/encodings/{key}"),
    log:
        "logs/merge_encodings/{key}.log",
    benchmark:
        "logs/merge_encodings/{key}.benchmark.tsv"
    conda:
        "../envs/treekernels.yaml"
    resources:
        **requests(resources.merge_shards),
    params:
        code=code("merge_encodings"),
    message:
        "Merging the encodings {wildcards.key}"
    script:
        "../scripts/merge_encodings.py"
