import pytest
from hypothesis import given
from hypothesis import strategies as st

from migrator.unity.text.values import Block, Flow, Items, Reference, as_ints, editable_copy, ints_text
from migrator.unity.text.yaml_parse import MAX_NESTING, ParseError, parse
from migrator.unity.text.yaml_write import Style, same, write_changed, write_new

GUID = "0000000000000000e000000000000000"

keys = st.from_regex(r"[a-zA-Z_][a-zA-Z0-9_]{0,12}", fullmatch=True)
scalars = st.text(max_size=12) | st.sampled_from(["", "02000000", "-0", "- ", "a: b", "null", "~", "a #b", "'"])
flows = st.dictionaries(keys, scalars, max_size=4).map(Flow)


def blocks(values):
    return st.dictionaries(keys, values, min_size=1, max_size=5).map(Block)


values = st.recursive(
    scalars | flows, lambda inner: blocks(inner) | st.lists(inner, max_size=3).map(Items), max_leaves=8
)
styles = st.builds(Style, st.sampled_from(["\n", "\r\n"]), st.booleans(), st.booleans())


def edited(text, change, style=None):
    old = parse(text)
    new = editable_copy(old)
    change(new)
    return write_changed(text, old, new, style or Style())


def test_scalars_stay_text():
    assert parse(f"a: 02000000\nb: -0\nc: {{guid: {GUID}}}\nd: \ne: no\n") == {
        "a": "02000000",
        "b": "-0",
        "c": {"guid": GUID},
        "d": "",
        "e": "no",
    }


@given(blocks(values), styles)
def test_what_is_written_reads_back(fields, style):
    assert same(parse(write_new(fields, style)), fields)


@given(blocks(values), styles, keys, values, st.data())
def test_an_edit_holds_the_planned_values_and_keeps_other_lines(fields, style, key, value, data):
    text = write_new(fields, style)
    old = parse(text)
    new = editable_copy(old)
    chosen = data.draw(st.sampled_from(list(old)))
    if key in new or data.draw(st.booleans()):
        new[chosen] = value
    else:
        new.rename(chosen, key)
    written = write_changed(text, old, new, style)
    assert same(parse(written), new)
    assert all(write_new({other: old[other]}, style) in written for other in old if other != chosen)


@given(st.text(alphabet="ab:-{}[]'\"&*!|>#%?, \n\r\t\0é", max_size=40))
def test_any_text_parses_or_is_refused_clearly(text):
    try:
        assert isinstance(parse(text), str | dict | list)
    except ParseError as failure:
        assert str(failure)


@given(st.lists(st.integers(-(2**31), 2**31 - 1)))
def test_int_arrays_read_back(numbers):
    assert as_ints(ints_text(numbers)) == numbers


def test_a_renamed_field_keeps_its_spelling_and_wrapping():
    rest = ": 'línea 日本\n\n    two\n\n'\n  other: {fileID: 1,\n    type: 3}\n"
    assert edited(f"  name{rest}", lambda fields: fields.rename("name", "m_Name")) == f"  m_Name{rest}"


def test_a_repeated_key_survives_an_edit():
    text = "  speed: 1\n  size: 2\n  speed: 3\n"
    assert edited(text, lambda fields: fields.update(size="5")) == text.replace("2", "5")


@pytest.mark.parametrize(("wraps", "between"), [(True, "\r\n    "), (False, " ")])
def test_a_long_reference_wraps_as_the_file_does(wraps, between):
    reference = Reference(5022602860645237092, GUID, 3).as_value()
    text = edited("  a: 1\r\n", lambda fields: fields.update(aLongerFieldName=reference), Style("\r\n", wraps))
    assert text == f"  a: 1\r\n  aLongerFieldName: {{fileID: 5022602860645237092, guid: {GUID},{between}type: 3}}\r\n"


def test_items_around_a_changed_one_keep_their_text():
    text = "  list:\n  - a:  1\n    b:  2\n  - a:  3\n    b:  4\n  end: 1\n"

    def change(fields):
        del fields["list"][0]
        fields["list"][0]["b"] = "5"

    assert edited(text, change) == "  list:\n  - a:  3\n    b: 5\n  end: 1\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: &x [1]\nb: *x\n", "alias"),
        ("a: " + "[" * 100_000, f"more than {MAX_NESTING}"),
        ("a: 1\n---\nb: 1\n", "second"),
    ],
    ids=["alias", "nesting", "two documents"],
)
def test_what_unity_never_writes_is_refused(text, cause):
    with pytest.raises(ParseError, match=cause):
        parse(text)
