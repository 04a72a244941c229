from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.migrator.agents.walkers import AN_AGENT, SIZE, Walkers, graded, walker
from tests.projects import instance

CALLBACK = "public override void CollectObservations(VectorSensor sensor)"
MEMBERS = """const int Rays = 3; public int many = 3; Rigidbody body; Transform goal; float[] list;
void Add(VectorSensor into, Vector3 seen) { into.AddObservation(seen.x); into.AddObservation(seen.z); }"""


def observing(root, code, size=50, members="", extras=()):
    project = Walkers(root)
    script = project.add_script("Bot", body=f"{MEMBERS}\n{members}\n{CALLBACK} {{\n{code}\n}}")
    project.add("Walker.prefab", walker(*extras, agent=(script, AN_AGENT[1]), observations=size))
    return project


def messages(root, code, size=50, members=""):
    findings = observing(root, code, size, members).check().findings
    return [finding.message for finding in findings if finding.code == "observation-count"]


@pytest.mark.parametrize(
    ("code", "count"),
    [
        ("sensor.AddObservation(transform.rotation); sensor.AddObservation(body.velocity.x > 0);", 5),
        ("var way = goal.position - transform.position; sensor.AddObservation(way.normalized / 2);", 3),
        ("sensor.AddObservation(goal.rotation * Vector3.up); sensor.AddObservation(Vector3.Dot(a, b));", 4),
        ("sensor.AddOneHotObservation(many, Rays); base.CollectObservations(sensor);", 3),
        ("for (var i = 0; i < Rays; i++) Add(sensor, goal.position);", 6),
        ("if (many > 0) sensor.AddObservation(new Vector2(1, 2)); else { Add(sensor, goal.up); }", 2),
        ("if (many > 0) { sensor.AddObservation(Vector2.zero); return; } Add(sensor, goal.up);", 2),
        ("if (goal == null) throw new Exception(); sensor.AddObservation(goal.rotation * Vector2.up);", 3),
        ("sensor.AddObservation(Vector2.zero); Log(this.sensor);", 2),
    ],
)
def test_a_certain_count_is_held_against_the_space_size(tmp_path, code, count):
    (message,) = messages(tmp_path / "wrong", code)
    assert f"adds {count} values, but Space Size is 50" in message
    assert messages(tmp_path / "right", code, count) == []


@pytest.mark.parametrize(
    "code",
    [
        "sensor.AddObservation(list);",
        "sensor.AddObservation(Radar.Read());",
        "sensor.AddObservation(Radar.Read() * 2f);",
        "for (var i = 0; i < many; i++) sensor.AddObservation(1f);",
        "for (var i = 0; i < Rays; i++) { if (Skip()) continue; sensor.AddObservation(1f); }",
        "if (many > 0) sensor.AddObservation(1f);",
        "if (many > 0) return; sensor.AddObservation(1f);",
        "Radar.Fill(sensor);",
        "sensor.AddObservation(Enumerable.Repeat<float>(0, 49));",
        "switch (many) { case 1: sensor.AddObservation(1f); break; }",
        "#if WIDE\nsensor.AddObservation(1f);\n#endif",
    ],
)
def test_nothing_is_said_where_any_part_is_unknown(tmp_path, code):
    assert messages(tmp_path, f"sensor.AddObservation(0f);\n{code}") == []


def test_stacked_vectors_do_not_count(tmp_path):
    project = Walkers(tmp_path)
    script = project.add_script("Bot", body=f"{CALLBACK} {{ sensor.AddObservation(transform.position); }}")
    stacked = [("NumStackedVectorObservations: 1", "NumStackedVectorObservations: 2")]
    for size, codes in ((3, []), (6, ["observation-count"])):
        project.add("Walker.prefab", walker(agent=(script, AN_AGENT[1]), observations=size, edits=stacked))
        assert [finding.code for finding in project.agent().findings] == codes


SOFT = ("float Soft(float v) => v;", "Vector3 Soft(Vector3 v) => v;", "Vector2 Soft(Vector2 v) => v;")


@pytest.mark.parametrize("overloads", list(permutations(SOFT))[::2])
def test_a_helper_is_counted_by_the_overload_that_its_argument_chooses(tmp_path, overloads):
    code = "var flat = Soft(Vector2.one); sensor.AddObservation(flat); sensor.AddObservation(Soft(Soft(goal.up)));"
    (message,) = messages(tmp_path / "known", f"{code} sensor.AddObservation(Soft(many));", members=" ".join(overloads))
    assert "adds 6 values" in message
    assert messages(tmp_path / "unknown", "sensor.AddObservation(Soft(Radar.Read()));", 1, " ".join(overloads)) == []


def test_a_helper_that_takes_the_sensor_may_be_overloaded_too(tmp_path):
    members = "void Add(VectorSensor into, Quaternion seen) { into.AddObservation(seen); }"
    (message,) = messages(tmp_path, "Add(sensor, goal.rotation); Add(sensor, goal.up);", members=members)
    assert "adds 6 values" in message


def test_an_overload_of_a_subclass_may_win_over_a_better_one_of_its_base(tmp_path):
    project = observing(tmp_path, "sensor.AddObservation(Soft(goal.up));", 2, SOFT[2])
    project.add_script("Base", body=f"protected {SOFT[1]}")
    project.add("Bot.cs", project.text("Bot.cs").replace("Bot : Agent", "Bot : Base"))
    assert graded(project.check(strict=True)) == {}


@pytest.mark.parametrize(("size", "strict_status"), [(0, 1), (2, 1), (3, 0), (4, 0)])
def test_only_too_many_values_fail_and_only_under_strict(tmp_path, size, strict_status):
    project = observing(tmp_path, "sensor.AddObservation(goal.up);", size)
    project.migrate()
    assert [project.check(strict=strict).exit_status("check") for strict in (False, True)] == [0, strict_status]


def test_what_can_be_counted_may_already_be_too_many(tmp_path):
    (message,) = messages(tmp_path, "sensor.AddObservation(list); sensor.AddObservation(goal.up);", 2)
    assert "adds at least 3 values, but Space Size is 2" in message


@pytest.mark.parametrize(
    "between", ["sensor.Reset();", "sensor = other;", "if (many > 0) return;", "foreach (var x in list) return;"]
)
def test_values_that_may_never_arrive_are_not_too_many(tmp_path, between):
    assert messages(tmp_path, f"sensor.AddObservation(1f); {between} sensor.AddObservation(1f);", 1) == []


def test_a_long_else_if_is_counted_to_its_end(tmp_path):
    arms = "".join(f"if (many == {number}) sensor.AddObservation(goal.up); else " for number in range(1200))
    (message,) = messages(tmp_path, f"{arms} Add(sensor, goal.up);", 1)
    assert "adds at least 2 values" in message


def test_helpers_that_call_each_other_many_times_are_counted(tmp_path):
    doubling = "".join(f"void H{n}(VectorSensor s) {{ H{n + 1}(s); H{n + 1}(s); }}" for n in range(30))
    members = f"{doubling} void H30(VectorSensor s) {{ s.AddObservation(1f); }}"
    (message,) = messages(tmp_path, "H0(sensor);", members=members)
    assert f"adds {2**30} values" in message and f"{2**30 - 16} more values" in message


def test_only_an_override_of_this_agents_space_size_excuses_its_prefab(tmp_path):
    project = observing(tmp_path, "sensor.AddObservation(goal.up);", extras=[("f" * 32, "m_RaycastTarget: 1")])
    for target, paths in ((12, ["Assets/Arena.unity", "Assets/Walker.prefab"]), (10, [])):
        project.add("Arena.unity", instance(7, "Walker.prefab", [(target, SIZE, 3)]))
        assert [found.path for found in project.check().findings if found.code == "observation-count"] == paths


STATEMENTS = st.recursive(
    st.sampled_from(["1f", "Vector2.one", "goal.up", "return"]),
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner),
    max_leaves=8,
)
"""A list is a block, and a pair is an `if` with its `else`."""


def as_code(statement):
    if isinstance(statement, list):
        return f"{{ {' '.join(map(as_code, statement))} }}"
    if isinstance(statement, tuple):
        return f"if (Coin()) {as_code(statement[0])} else {as_code(statement[1])}"
    return "return;" if statement == "return" else f"sensor.AddObservation({statement});"


def every_run(statement, runs):
    """Plays a statement on runs, each of which is the values added so far and whether it has returned."""
    if isinstance(statement, list):
        for part in statement:
            runs = every_run(part, runs)
        return runs
    if isinstance(statement, tuple):
        return every_run(statement[0], runs) | every_run(statement[1], runs)
    added = {"1f": 1, "Vector2.one": 2, "goal.up": 3, "return": 0}[statement]
    return {(values, True) if is_over else (values + added, statement == "return") for values, is_over in runs}


@settings(max_examples=40)
@given(STATEMENTS)
def test_the_count_is_the_least_that_any_run_adds(tmp_path_factory, statement):
    totals = {values for values, _ in every_run(statement, {(2, False)})}
    (message,) = messages(tmp_path_factory.mktemp("game"), f"Add(sensor, goal.up); {as_code(statement)}", 1)
    assert f"adds {'at least ' if len(totals) > 1 else ''}{min(totals)} values" in message
