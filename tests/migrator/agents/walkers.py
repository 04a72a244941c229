"""Agents for tests. In a `walker`, GameObject 1 has Transform 2, BehaviorParameters 10, the Agent 11, then extras."""

from fixtures.make_models import onnx_policy
from migrator.mlagents.components import AGENT, RAY_3D
from tests.projects import (
    UnityProject,
    behavior,
    behaviour,
    game_object,
    model_reference,
    one_object,
    transform,
)

AN_AGENT = AGENT.guid, "agentParameters:\n  maxStep: 0\nhasUpgradedFromAgentParameters: 1\nMaxStep: 0"
SIZE = "m_BrainParameters.VectorObservationSize"
NAMED_META = "ScriptedImporter:\n  internalIDToNameTable: []\n"


def rays(name="Rays", tags=3, per_direction=3, stacks=1, script=RAY_3D.guid):
    listed = "".join(f"- tag{number}\n" for number in range(tags))
    fields = f"m_RaysPerDirection: {per_direction}\nm_ObservationStacks: {stacks}"
    return script, f"m_SensorName: {name}\nm_DetectableTags:\n{listed}{fields}"


def child(file_id, father, *scripted, name="Child", active=1):
    """A GameObject whose transform has the next ID, and its components those after that."""
    ids = range(file_id + 2, file_id + 2 + len(scripted))
    components = "".join(behaviour(one, file_id, *pair) for one, pair in zip(ids, scripted, strict=True))
    return (
        game_object(file_id, [file_id + 1, *ids], name, active) + transform(file_id + 1, file_id, father) + components
    )


def walker(*extras, agent=AN_AGENT, edits=(), **fields):
    """`edits` are pairs of old and new text in the BehaviorParameters."""
    script, text = behavior(**fields)
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return one_object((script, text), agent, *extras)


class Walkers(UnityProject):
    def __init__(self, root, installed="2.0.1"):
        super().__init__(root, installed)

    def policy(self, *sensors, name="Policy.onnx", **options):
        options.setdefault("continuous", 0 if options.get("branches") else 2)
        self.add(name, onnx_policy(sensors=list(sensors), **options), NAMED_META)
        return model_reference(name)

    def settings(self, text):
        (self.root / "migrate.toml").write_text(text)

    def check(self, *paths, **options):
        return self.plan(*paths, **{"validate": True, "backends": ("cpu",), **options})

    def agent(self, path="Walker.prefab", **options):
        (agent,) = (one for one in self.check(**options).agents if one.path == f"Assets/{path}")
        return agent

    def line(self, path, text):
        return next(number for number, line in enumerate(self.text(path).splitlines(), 1) if text in line)


def sensors(agent):
    return [(sensor.name, sensor.shape) for sensor in agent.shape.sensors]


def graded(holder):
    return {finding.code: finding.severity for finding in holder.findings}


def message(holder, code):
    (finding,) = (one for one in holder.findings if one.code == code)
    return finding.message
