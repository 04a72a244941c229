import functools
import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from migrator.mlagents.sensor_order import is_uncertain, sort_key

ALPHABET = ' !"#$%&()*,./:;?@[\\]^_`{|}~+<=>0123456789abcdefghijklmnopqrstuvwxyz'
NAMES = st.text("aAbBzZ01_ .+-'", max_size=5)


def compared(first, second):
    """The culture's comparison, a character at a time."""
    first, second = (name.replace("-", "").replace("'", "") for name in (first, second))
    for one, other in itertools.zip_longest(first.lower(), second.lower()):
        if one != other:
            return -1 if one is None or (other and ALPHABET.index(one) < ALPHABET.index(other)) else 1
    return next((-1 if one.islower() else 1 for one, other in zip(first, second, strict=True) if one != other), 0)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("rays", "VectorSensor_size8"),
        ("Ray10", "Ray2"),
        ("Ray_A", "Ray1"),
        ("RayA", "Ray-B"),
        ("ray", "Ray"),
        ("Éa", "F"),
    ],
)
def test_names_sort_by_culture_not_by_code_point(first, second):
    assert sort_key(first) < sort_key(second)
    assert not is_uncertain(first, second)


@given(st.lists(NAMES, max_size=6))
def test_the_key_sorts_as_the_pairwise_rule_does(names):
    assert sorted(names, key=sort_key) == sorted(names, key=functools.cmp_to_key(compared))


@given(NAMES, NAMES)
def test_an_order_called_certain_is_strict_and_symmetric(first, second):
    assert is_uncertain(first, second) == is_uncertain(second, first)
    assert is_uncertain(first, second) or compared(first, second) != 0


@pytest.mark.parametrize(("first", "second"), [("Ray", "Ray"), ("Ray-A", "RayA"), ("é", "e"), ("前", "後")])
def test_uncertain_orders(first, second):
    assert is_uncertain(first, second)
