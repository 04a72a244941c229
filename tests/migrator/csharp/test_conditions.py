import itertools
import random

import pytest

from migrator.csharp.conditions import Conditions, holds

SYMBOLS = {"ON": True, "OFF": False, "MAYBE": None}


def states(text):
    """Tells for each line that says `code` whether it is on."""
    source = text.replace("; ", "\r\n").encode()
    conditions = Conditions(source, SYMBOLS.get)
    return [conditions.is_on(offset) for offset in range(len(source)) if source.startswith(b"code", offset)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("code; #if OFF; code; #else; code; #endif; code", [True, False, True, True]),
        ("#if ON // OFF; code; #elif ON; code; #else; code; #endif", [True, False, False]),
        ("#if MAYBE; code; #elif ON; code; #else; code; #endif", [None, None, False]),
        ("#if OFF; #if ON; code; #else; code; #endif; code; #endif", [False, False, False]),
        ("\ufeff#define OFF; #undef ON; #if OFF && !ON; code; #endif", [True]),
        ("#if OFF; #define MAYBE; #endif; #if MAYBE; code; #endif", [None]),
        ("#endif; #else; code; #if false; code", [True, False]),
    ],
)
def test_branches(text, expected):
    assert states(text) == expected


@pytest.mark.parametrize("condition", ["", "(ON", "ON)", "ON &&", "ON OFF", "(" * 5000 + "ON"])
def test_a_malformed_condition_is_unknown(condition):
    assert holds(condition, SYMBOLS.get) is None


def random_condition(chance, depth):
    """Returns a condition, and a function that evaluates it for two values of MAYBE and OTHER."""
    if depth == 0:
        name = chance.choice(["ON", "OFF", "MAYBE", "OTHER"])
        return name, lambda values: values[name]
    (left, first), (right, second) = random_condition(chance, depth - 1), random_condition(chance, depth - 1)
    return chance.choice(
        [
            (f"!({left})", lambda values: not first(values)),
            (f"({left}) && ({right})", lambda values: first(values) and second(values)),
            (f"({left})||({right})", lambda values: first(values) or second(values)),
            (f"({left}) != ({right})", lambda values: first(values) != second(values)),
        ]
    )


@pytest.mark.parametrize("seed", range(50))
def test_a_known_result_holds_whatever_the_unknown_symbols_are(seed):
    condition, evaluate = random_condition(random.Random(seed), 3)
    for maybe, other in itertools.product([True, False], repeat=2):
        values = {**SYMBOLS, "MAYBE": maybe, "OTHER": other}
        assert holds(condition, values.get) == evaluate(values)
        assert holds(condition, SYMBOLS.get) in (None, evaluate(values))


def test_and_binds_more_tightly_than_or():
    assert holds("ON || OFF && OFF", SYMBOLS.get)
