from hypothesis import given
from hypothesis import strategies as st

from migrator.csharp.syntax import Script, words_in

SOURCE = """\ufeffusing MLAgents;
// Der Läufer
public class Runner : Agent
{
    [Range(0, 1)] public float[] speeds = new float[2];
#if UNITY_EDITOR
    void Draw() { Debug.Log($"{speeds[0]:F1} [m/s] {{fast}}"); }
#else
    void Draw() { }
#endif
    public override void AgentAction(float[] act)
    {
        var goal = targets[(int)act[1]][0]; /* act[2] */
        if (a < b && c > (d)) Done();
        Send(@"two
lines", goal?[0], list.Select(item => item[0]));
    }
}
"""


def test_indexings_leave_out_attributes_array_types_strings_and_comments():
    found = [node.text for node in Script("Runner.cs", SOURCE.encode()).indexings()]
    assert found == ["speeds[0]", "targets[(int)act[1]][0]", "targets[(int)act[1]]", "act[1]", "item[0]"]


def test_words_include_those_in_comments_and_those_that_are_not_ascii():
    assert words_in("a_1.größe(@if); // x\r\n".encode()) == {"a_1", "größe", "if", "x"}


OFFSETS = st.integers(0, len(SOURCE))


@given(OFFSETS, st.lists(st.tuples(OFFSETS, st.integers(0, 9)), max_size=20))
def test_a_node_and_its_ancestors_do_not_depend_on_what_was_looked_up_before(damaged_at, spans):
    source = SOURCE.replace("Done();", "Done(); else if (a) b(); else if (c) { d(); }").encode()
    script = Script("Runner.cs", source[:damaged_at] + source[damaged_at + 1 :])
    for start, length in spans:
        raw = script.root.raw.descendant_for_byte_range(start, start + length) or script.root.raw
        node, expected = script.node_at(start, start + length), [raw]
        while raw := raw.parent:
            expected.append(raw)
        assert [found.raw for found in (node, *node.ancestors())] == expected
        block = node.enclosing("block")
        assert (block and block.raw) == next((raw for raw in expected[1:] if raw.type == "block"), None)
