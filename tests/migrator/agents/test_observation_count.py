import pytest

from tests.migrator.agents.walkers import AN_AGENT, Walkers, walker

CALLBACK = "public override void CollectObservations(VectorSensor sensor)"
MEMBERS = """const int Rays = 3; public int many = 3; Rigidbody body; Transform goal; float[] list;
void Add(VectorSensor into, Vector3 seen) { into.AddObservation(seen.x); into.AddObservation(seen.z); }"""


def messages(root, code, size=50):
    project = Walkers(root)
    script = project.add_script("Bot", body=f"{MEMBERS}\n{CALLBACK} {{\n{code}\n}}")
    project.add("Walker.prefab", walker(agent=(script, AN_AGENT[1]), observations=size))
    return [finding.message for finding in project.check().findings if finding.code == "observation-count"]


@pytest.mark.parametrize(
    ("code", "count"),
    [
        ("sensor.AddObservation(transform.rotation); sensor.AddObservation(body.velocity.x > 0);", 5),
        ("var way = goal.position - transform.position; sensor.AddObservation(way.normalized / 2);", 3),
        ("sensor.AddObservation(goal.rotation * Vector3.up); sensor.AddObservation(Vector3.Dot(a, b));", 4),
        ("sensor.AddOneHotObservation(many, Rays); base.CollectObservations(sensor);", 3),
        ("for (var i = 0; i < Rays; i++) Add(sensor, goal.position);", 6),
        ("if (many > 0) sensor.AddObservation(new Vector2(1, 2)); else { Add(sensor, goal.up); }", 2),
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
