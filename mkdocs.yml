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
