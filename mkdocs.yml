site_name: jettag
site_dir: build/site
strict: true
validation:
  anchors: warn
  omitted_files: warn
theme: {name: readthedocs, highlightjs: false}
nav:
  - index.md
  - results.md
  - Guides: [data.md, generating.md, training.md, scans.md, your-tagger.md, resilience.md, kappa.md]
  - Reference: [statistics.md, keys.md, api.md, performance.md, bundled-jets.md]
  - Developing: [contributing.md, architecture.md]
markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - pymdownx.snippets: {base_path: jettag/conf, check_paths: true}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: null
            heading_level: 3
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
