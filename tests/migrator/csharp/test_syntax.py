from hypothesis import given
from hypothesis import strategies as st

from migrator.csharp import syntax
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
PIECES = ["", " ", "\n", "größe", "Move();", "a < b", "\n        Add(x[0]);\n", "// note\n", "/*", '"', "}", "(int)"]


def layout(node):
    return node.type, node.byte_range, node.start_point, node.end_point, [layout(child) for child in node.children]


@given(st.data(), st.sampled_from(["\n", "\r\n"]))
def test_an_edited_script_gets_the_tree_that_parsing_all_of_it_gives(data, newline):
    syntax._shared.cache_clear()
    script = Script("Runner.cs", SOURCE.replace("\n", newline).encode())
    for _ in range(3):
        nodes = list(script.root.descendants("identifier", "expression_statement", "integer_literal"))
        chosen, splices = data.draw(st.lists(st.sampled_from(nodes), max_size=3)) if nodes else [], []
        for node in syntax.in_order(chosen):
            if not splices or splices[-1][1] <= node.start:
                end = data.draw(st.sampled_from([node.start, node.end]))
                splices.append((node.start, end, data.draw(st.sampled_from(PIECES)).encode()))
        expected = bytearray(script.source)
        for start, end, text in reversed(splices):
            expected[start:end] = text
        script, whole = script.spliced(splices), syntax._parse(bytes(expected), None).root_node
        assert (script.source, script.root.raw.has_error) == (expected, whole.has_error)
        assert whole.has_error or layout(script.root.raw) == layout(whole)


def test_editing_a_script_leaves_its_own_tree_as_it_was():
    script = Script("Runner.cs", SOURCE.encode())
    before = layout(script.root.raw)
    script.spliced([(3, 3, b"using System;\n")])
    assert layout(Script("Copy.cs", SOURCE.encode()).root.raw) == before


def test_indexings_leave_out_attributes_array_types_strings_and_comments():
    found = [node.text for node in Script("Runner.cs", SOURCE.encode()).indexings()]
    assert found == ["speeds[0]", "targets[(int)act[1]][0]", "targets[(int)act[1]]", "act[1]", "item[0]"]


def test_words_include_those_in_comments_and_those_that_are_not_ascii():
    assert words_in("a_1.größe(@if); // x\r\n".encode()) == {"a_1", "größe", "if", "x"}
