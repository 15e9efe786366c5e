site_name: treekernels
site_description: Fast tree kernels for text
use_directory_urls: false  # so that the site also works from a folder
exclude_docs: |
  hooks.py
  __pycache__/
hooks: [docs/hooks.py]
extra_css: [site.css]
watch: [README.md, config/README.md]

nav:
  - Home: index.md
  - Reproduce the papers:
      - The runs, with UkWaC and SLURM: reproduce.md
      - results.md
      - speed.md
  - Guides:
      - guides/train.md
      - guides/evaluate.md
      - guides/explain.md
      - guides/fragments.md
      - guides/labels.md
      - guides/search.md
      - guides/ship.md
      - guides/compare.md
      - guides/kernels.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/files.md
      - reference/config.md
      - reference/workflow.md
  - how-it-works.md
  - development.md
  - changelog.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # it would load them from Google
  features: [navigation.sections, content.code.copy]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            # A docstring may name several parameters on a line, and leaves their types to the code.
            docstring_options: {warn_missing_types: false, warn_unknown_params: false}
            filters: ["!^_", "^__call__$"]
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
