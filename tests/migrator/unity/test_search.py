import re

from hypothesis import given
from hypothesis import strategies as st

from migrator.unity.text.search import Search, distinct_after, following, occurrences

# Long runs of few letters give overlapping and partial matches, on both sides of the library's 64-byte steps.
contents = st.lists(st.sampled_from([b"a", b"b", b"aab", b"1", b"\n", b"\xff", b"c" * 31]), max_size=40).map(b"".join)
texts = st.sampled_from([b"a", b"aa", b"ab", b"aab", b"\naa", b"b\xff", b"c" * 33])


@given(contents, texts, st.sampled_from([b"", rb"\d+", rb"(b*)\n"]), st.integers(0, 90), st.integers(0, 400))
def test_a_search_finds_what_a_regular_expression_does(content, text, followed_by, start, end):
    expected = [found.regs for found in re.compile(re.escape(text) + followed_by).finditer(content, start, end)]
    search = Search(text, followed_by)
    assert [found.regs for found in search.finditer(content, start, end)] == expected
    first = search.search(content, start, end)
    assert ([first.regs] if first else []) == expected[:1]


@given(contents, texts, st.integers(0, 90), st.integers(0, 400))
def test_occurrences_are_counted_as_python_counts_them(content, text, start, end):
    assert occurrences(text, content) == content.count(text)
    assert occurrences(text, content, start, end) == content.count(text, start, end)


@given(contents, texts)
def test_what_follows_a_text_is_what_splitting_at_it_gives(content, text):
    stretches = content.split(text)[1:]
    assert following(text, re.compile(rb"(b+)"), content) == [
        found[0] for stretch in stretches if (found := re.match(rb"b+", stretch))
    ]
    assert distinct_after(text, 3, content) == {stretch[:3] for stretch in stretches}
