site_name: bertscore
# The root of the clone, since the pages link to the README, the changelog and the cards.
docs_dir: ..
site_dir: ../../bertscore-site
exclude_docs: |
  .*
  __pycache__
  /*.*
  !/README.md
  !/CHANGELOG.md
  /bertscore/
  /build/
  /tests/
  /training/cases/
  *.py
  !/examples/*.py
  *.safetensors
strict: true
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]

markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [..]
          options:
            extensions: [options_in_docstrings.py]
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            show_overloads: false
            separate_signature: true
            merge_init_into_class: true
            members_order: source
            filters: ["!^_"]
            docstring_section_style: list
            docstring_options:
              warn_unknown_params: false
              warn_missing_types: false

nav:
  - Home: README.md
  - Scoring:
      - docs/models.md
      - docs/guides/languages.md
      - docs/guides/speed.md
      - docs/command-line.md
  - Reporting:
      - docs/guides/results-table.md
      - docs/guides/summaries.md
      - docs/analysis.md
  - Improving a system:
      - docs/guides/why-a-system-loses.md
      - docs/guides/ci.md
      - docs/guides/reward.md
  - Reference:
      - docs/reference.md
      - docs/api.md
      - docs/methods.md
      - docs/integrations.md
      - docs/guides/something-else.md
      - docs/benchmarks.md
  - Checks:
      - docs/support.md
      - docs/guides/retrieval.md
      - docs/answers.md
  - Upgrading:
      - docs/upgrading.md
      - CHANGELOG.md
  - Project:
      - docs/contributing.md
      - benchmarks/README.md
      - training/README.md
      - baselines/README.md
      - baselines/cards/support.md
      - baselines/cards/answers.md
      - baselines/cards/presets.md
