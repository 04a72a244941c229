"""Sees that the help of every error and warning is followed by a test in this folder."""

import ast
import importlib
from collections import defaultdict
from pathlib import Path

import migrator
from migrator.explain import finding_codes

CANNOT_BE_FOLLOWED = {}
"""The codes whose help no test can follow, each with the reason, such as that it needs a GPU."""


def followed_codes():
    codes = set()
    for file in Path(__file__).parent.glob("test_*.py"):
        names = vars(importlib.import_module(f"tests.migrator.advice.{file.stem}"))
        tests = (value for name, value in names.items() if name.startswith("test_") and hasattr(value, "code"))
        codes.update(case.code for case in (*names.get("CASES", ()), *tests))
    return codes


def codes_of_notes():
    """Returns the codes that are given to `note`, and to no other function."""
    takers = defaultdict(set)
    for file in Path(migrator.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant):
                takers[node.args[0].value].add(ast.unparse(node.func))
    return {code for code, functions in takers.items() if functions == {"note"}}


def test_the_help_of_every_error_and_warning_is_followed():
    left = set(finding_codes()) - codes_of_notes() - followed_codes()
    assert left == CANNOT_BE_FOLLOWED.keys(), "Add a Case that follows the help, or say why none can."
