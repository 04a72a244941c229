from dataclasses import replace

import pytest

from migrator import Finding
from migrator.frozen import copy_with

FINDING = Finding("model-missing", "error", "Assets/Walker.prefab", 3, "A message.", "A remedy.")


def test_a_copy_is_what_replace_gives_and_leaves_the_original_alone():
    copied, replaced = copy_with(FINDING, line=9), replace(FINDING, line=9)
    assert (copied, hash(copied), list(vars(copied))) == (replaced, hash(replaced), list(vars(replaced)))
    assert FINDING.line == 3


def test_a_misspelt_field_is_refused():
    with pytest.raises(AssertionError):
        copy_with(FINDING, lien=9)
