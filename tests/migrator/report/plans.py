"""Plans built by hand, with a little of everything that a report shows."""

from dataclasses import replace

from migrator.findings import Location, error, note, warning
from migrator.mlagents.agent_shape import Actions, Actuator, AgentShape, Sensor
from migrator.mlagents.model_facts import ModelFacts
from migrator.results import AgentResult, BackendResult, Change, Conversion, FileWrite, ModelResult, Plan

PREFAB, SCENE, MODEL = "Assets/Walker.prefab", "Assets/Arena.unity", "Assets/Walker.onnx"
HOSTILE = '<img src=x onerror="document.title=1">]]>&\x1b[2J\n::error::x,100%\u202e\x00[a](b)'
MISMATCH = error("observation-mismatch", Location(SCENE, 412), "The model takes 8; the agent gives 6.", "Set it to 8.")
CONFLICT = error("merge-conflict", Location("Assets/Old.prefab", 7), "It has conflict markers.", "Finish the merge.")
FACTS = ModelFacts("onnx", "G3", 3, 0, (), (), {"obs_0": (35,), "obs_1": (8,)}, 2, 0, (), {})


def shape(vector_size):
    rays = Sensor("Rays", "ray", (35,), "7 rays x (3 tags + 2)")
    vector = Sensor("Vector", "vector", vector_size and (vector_size,), f"{vector_size} values")
    return AgentShape((rays, vector), (Actuator("Legs", Actions(2)),))


def clean_plan(root):
    walker = AgentResult(PREFAB, 20, "114", None, "Walker", "Walk", MODEL, "ok", shape=shape(8), backend="burst")
    walker = replace(walker, model_inputs=("obs_0", "obs_1"))
    backends = {
        "burst": BackendResult("ok", largest_difference=2e-7),
        "gpu": BackendResult("ok", adapter="SwiftShader", nodes_on_cpu=2),
    }
    return Plan(
        root,
        "2.0.1",
        target_reason="the installed release",
        installed="2.0.1",
        installed_evidence="Packages/manifest.json",
        judged_against="2.0.1",
        assets_read=3,
        agents=[walker],
        models=[ModelResult(MODEL, "onnx", backends, FACTS)],
    )


def busy_plan(root):
    plan = clean_plan(root)
    instance = replace(plan.agents[0], path=SCENE, source_id="114")
    plan.agents += [
        replace(instance, line=100, file_id="1"),
        replace(instance, line=200, file_id="2"),
        replace(
            instance,
            line=400,
            file_id="3",
            name="Limper",
            status="failed",
            findings=(MISMATCH,),
            shape=shape(6),
            mismatched=("Vector", "obs_1"),
        ),
        replace(instance, line=500, file_id="4", name="Seer", behavior="See", status="unverified", shape=shape(None)),
        replace(instance, line=600, file_id="5", name="Player", behavior="Play", status="no-model", model=None),
    ]
    plan.findings = [note("a-note", Location(SCENE, 3), "A remark.", "Nothing to do."), MISMATCH, CONFLICT]
    plan.changes = [Change(PREFAB, 2, "inference-device", "m_InferenceDevice 0 becomes 2")]
    plan.writes = [FileWrite(PREFAB, b"a: 1\nm_InferenceDevice: 0\n", b"a: 1\nm_InferenceDevice: 2\n")]
    plan.conversions = [Conversion("Assets/Walker.nn", MODEL, 3, 3e-7, 16)]
    plan.next_steps = ["Open the project in Unity."]
    return plan


def hostile_plan(root):
    """Every text that comes from an asset tries to be markup."""
    plan = clean_plan(root)
    finding = warning("a-warning", Location("Assets/a,b: é%.prefab", 5), HOSTILE, HOSTILE)
    sensors = AgentShape((Sensor(HOSTILE, "custom", None, HOSTILE),), (Actuator(HOSTILE, None),))
    plan.agents = [replace(plan.agents[0], name=HOSTILE, behavior=HOSTILE, findings=(finding,), shape=sensors)]
    plan.agents[0] = replace(plan.agents[0], model_inputs=(None,))
    plan.findings = [finding]
    plan.changes = [Change(PREFAB, 1, "field-renames", HOSTILE)]
    plan.writes = [FileWrite(PREFAB, b"</pre>\n", b"</pre><script>document.title=1</script>\xff\n")]
    return plan


def missing_models(number):
    """One error for each of `number` models, in two places each."""
    return [
        error("model-missing", Location(SCENE, line), f"The model Assets/My Models/{n}.onnx is missing.", "Restore it.")
        for n in range(number)
        for line in (10 * n + 1, 10 * n + 2)
    ]
