repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff, mypy and import-linter
        entry: make lint
        language: system
        pass_filenames: false
      - id: test
        name: tests
        entry: make test
        language: system
        pass_filenames: false
        stages: [pre-push]
