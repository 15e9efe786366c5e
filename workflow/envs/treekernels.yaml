# Used only with --software-deployment-method conda; ./run does without.
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      # Snakemake installs from a copy in .snakemake/conda/, also two folders below the root.
      - --constraint ../../requirements.txt
      - --editable ../..[stanza,contextual,parquet]
