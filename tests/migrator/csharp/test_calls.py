"""Tests the call graph, and the account of the fields that code reads and writes."""

from hypothesis import given, settings
from hypothesis import strategies as st

from migrator.csharp.calls import CallGraph
from migrator.csharp.effects import Effects, needed
from migrator.project.api_uses import ApiUses
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.files.project_files import Project
from tests.projects import UnityProject

WAYS_TO_CALL = ("{}();", "this.{}();", "other?.{}();", "items.ForEach(_ => {}());")


class Code:
    def __init__(self, root, members):
        UnityProject(root).add("Game.cs", f"class Game {{ Game other; List<int> items; {members} }}")
        uses = ApiUses(PlannedFiles(Project(root, use_cache=False)), ["Assets/Game.cs"])
        self.calls = CallGraph(uses)
        self.effects = Effects(uses, self.calls)

    def first(self, name):
        return self.calls.identifiers(name)[0]

    def method(self, name):
        return next(one.parent for one in self.calls.identifiers(name) if one.parent.kind == "method_declaration")


def names(functions):
    return {function.name for function in functions if function.name}


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.sampled_from(WAYS_TO_CALL)), max_size=8))
def test_what_a_method_runs_and_what_runs_it_are_what_the_calls_lead_to(tmp_path_factory, calls):
    bodies = ["".join(way.format(f"M{called}") for caller, called, way in calls if caller == n) for n in range(5)]
    members = "".join(f"void M{n}() {{ mark{n}++; {body} }}" for n, body in enumerate(bodies))
    code = Code(tmp_path_factory.mktemp("project"), members)
    reached = {n: {n} for n in range(5)}
    for caller, called, _ in calls * 5:
        reached[caller] |= reached[called]
    for n in range(5):
        assert names(code.calls.run_by(code.method(f"M{n}"))) == {f"M{other}" for other in reached[n]}
        assert names(code.calls.callers(code.first(f"mark{n}"))) == {f"M{one}" for one in reached if n in reached[one]}


def test_a_handler_runs_where_its_event_is_raised_and_not_where_it_is_added(tmp_path):
    members = "Action Fell; void Start() { Fell += Die; } void Update() { Fell?.Invoke(); } void Die() { Quit(); }"
    code = Code(tmp_path, members)
    assert names(code.calls.entries(code.first("Quit"))) == {"Update"}


def test_a_field_is_needed_unless_the_code_sets_it_first(tmp_path):
    members = "int fresh, sum, read; void Run() { Prepare(); sum = sum + fresh + read; } void Prepare() { fresh = 1; }"
    code = Code(tmp_path, members)
    assert [use.name.name for use in needed(code.effects.of(code.method("Run")))] == ["sum", "read"]


def test_reading_a_property_does_not_run_its_setter(tmp_path):
    members = "int hp; int Hp { get { return hp; } set { hp = value; Flash(); } }"
    code = Code(tmp_path, members + "void Show() { print(Hp); } void Hit() { Hp -= 1; }")
    assert [use.kind for use in code.effects.of(code.method("Show"))] == ["read"]
    assert names(code.calls.entries(code.first("Flash"))) == {"Hit"}
