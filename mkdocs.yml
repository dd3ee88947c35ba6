site_name: exactlogit
use_directory_urls: false  # so that the built pages open from a folder
exclude_docs: |
  *.py
  __pycache__/

theme:
  name: readthedocs
  navigation_depth: 2

hooks: [docs/generate.py]
watch: [core, formulations, backends, README.md]

markdown_extensions:
  - pymdownx.highlight: { use_pygments: false }
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [core]
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_signature_annotations: true
            separate_signature: true
            merge_init_into_class: true
            show_if_no_docstring: true
            inherited_members: true
            filters: ["!^_", "!^model_config$"]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Overview: index.md
  - performance.md
  - Guide:
      - guide/tutorial.md
      - guide/proof.md
      - guide/data.md
      - guide/formulas.md
      - guide/rules.md
      - guide/choosing.md
      - guide/statistics.md
      - guide/validation.md
      - guide/estimator.md
      - guide/scorecards.md
      - guide/risk-scores.md
      - guide/credit-recipe.md
      - guide/clinical-recipe.md
      - guide/shipping.md
      - guide/long-runs.md
      - guide/formulations.md
      - guide/backends.md
      - guide/compare.md
      - guide/study.md
      - guide/reproduction.md
      - guide/plugins.md
  - Reference:
      - reference/index.md
      - reference/commands.md
      - reference/options.md
      - reference/plugin-options.md
      - reference/formulations.md
      - reference/python.md
      - reference/result.md
      - reference/rules.md
      - reference/tables.md
      - reference/statistics.md
      - reference/models.md
      - reference/studies.md
      - reference/plugin.md
      - reference/numerics.md
      - reference/testing.md
  - Internals:
      - internals/architecture.md
      - internals/search.md
      - internals/numerics.md
      - internals/presolve.md
      - internals/milp.md
      - internals/repeated-solves.md
      - internals/long-runs.md
      - internals/checks.md
