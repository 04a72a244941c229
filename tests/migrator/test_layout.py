"""Holds the packages to their one-way order, with the imports inside functions included."""

import ast
import re
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
ORDER = [
    *("runtime", "version", "findings", "options", "cache", "wording", "reach", "explain"),
    *(
        "unity",
        "csharp",
        "serialization",
        "mlagents",
        "project",
        "renames",
        "training",
        "results",
        "writing",
        "planning",
        "models",
        "agents",
        "convert",
    ),
    *("rules", "checks", "triage", "assigning", "report", "pipeline", "commands"),
]


def package_of(module):
    top, _, rest = module.partition(".")
    return rest.partition(".")[0] if top == "migrator" else top if top == "runtime" else None


def imported_packages(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (package_of(alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            yield from (package_of(f"{node.module}.{alias.name}") for alias in node.names)


def test_a_package_imports_only_from_those_before_it():
    files = {*(REPOSITORY / "migrator").rglob("*.py"), *(REPOSITORY / "runtime").rglob("*.py")}
    backwards = [
        f"{file.relative_to(REPOSITORY)} imports {imported}"
        for file in sorted(files - {REPOSITORY / "migrator/__init__.py"})
        for imported in filter(None, imported_packages(file))
        if ORDER.index(imported) > ORDER.index(package_of(".".join(file.relative_to(REPOSITORY).with_suffix("").parts)))
    ]
    assert len(files) > 100
    assert backwards == []


def test_no_rule_imports_from_another():
    rules = REPOSITORY / "migrator/rules"
    for file in set(rules.rglob("*.py")) - {rules / "__init__.py"}:
        imported = set(re.findall(r"migrator\.rules(?:\.| import )(\w+)", file.read_text(encoding="utf-8")))
        assert imported <= {file.relative_to(rules).parts[0].removesuffix(".py")}, file
