import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from migrator.training.configuration import Configuration
from migrator.training.kinds import kind_of
from migrator.training.trainer_yaml import MAX_BYTES, TrainerYaml, TrainerYamlError, plain, spelled

TEXT = st.text(st.characters(categories=["L", "N", "P", "S"], max_codepoint=0x2FFF), max_size=8)
SCALARS = st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.floats(allow_nan=False, allow_infinity=False)
KEYS = st.sampled_from(
    [
        *("behaviors", "default_settings", "trainer_type", "hyperparameters", "network_settings", "memory"),
        *("memory_size", "reward_signals", "gail", "self_play", "environment_parameters", "curriculum", "value"),
        *("sampler_type", "sampler_parameters", "intervals", "completion_criteria", "threshold", "trainer"),
    ]
)


def nested(leaves, keys):
    return st.recursive(leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=4))


@given(nested(SCALARS | TEXT, TEXT.filter(lambda key: key != "<<")))
def test_what_is_spelled_reads_back(value):
    assert plain(TrainerYaml(f"key: {spelled(value)}  # note\n".encode()).top) == {"key": value}


@given(st.text(" \n:-[]{}&*#<'\"ab1!|>", max_size=40))
def test_any_text_is_read_or_refused_with_a_cause(text):
    with contextlib.suppress(TrainerYamlError):
        assert all(1 <= setting.line <= text.count("\n") + 1 for setting in TrainerYaml(text.encode()).top.values())


@given(st.dictionaries(KEYS, nested(SCALARS | st.sampled_from(["ppo", "uniform", "progress"]), KEYS), min_size=1))
def test_any_values_give_problems_and_no_exception(values):
    top = TrainerYaml(spelled(values).encode()).top
    kind_of(top)
    assert all(problem.line == 1 and problem.text for problem in Configuration(top).problems)


@pytest.mark.parametrize(("text", "value"), [("1e4", "1e4"), ("1.0e+4", 1e4), ("010", 8), ("off", False), ("~", None)])
def test_values_are_those_of_yaml_1_1(text, value):
    assert TrainerYaml(f"a: {text}".encode()).top.value("a") == value


@pytest.mark.parametrize(
    "content",
    [
        b"a: " + b"[" * 100,
        b"a: 1\n" + b"#" * MAX_BYTES,
        b"a0: &a0 [1, 1]\n" + b"".join(b"a%d: &a%d [*a%d, *a%d]\n" % (n + 1, n + 1, n, n) for n in range(30)),
    ],
    ids=["nested", "long", "aliases"],
)
def test_a_file_past_a_limit_is_refused(content):
    with pytest.raises(TrainerYamlError, match=r"limit|nested"):
        TrainerYaml(content)
