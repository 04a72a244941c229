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
