# The hooks for working on this repository. They use the tools of the active environment: see CONTRIBUTING.md.
# The hooks that Unity projects install are in .pre-commit-hooks.yaml.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --fix
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: ruff format
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: mypy
        language: system
        files: ^(migrator|runtime)/.*\.py$
        pass_filenames: false
      - id: rules-page
        name: update docs/rules-and-findings.md
        entry: python docs/make_rules_page.py
        language: system
        files: ^migrator/explain/
        pass_filenames: false
