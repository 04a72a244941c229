"""Finds the policies that no conversion can keep, because a sensor now describes the world differently."""

from migrator.findings import Finding, Location, error
from migrator.mlagents.agent_shape import AgentShape, Sensor
from migrator.mlagents.model_facts import Generation, ModelFacts
from migrator.project.target import Target

_CHANGED_IN_2_0 = {
    "grid": "the grid sensor now gives one channel per tag, in another encoding",
    "match3": "the Match-3 sensor now gives its cells and its special types as two observations",
}
RETRAIN = "Train this behavior again with the new sensor, and assign the new model."


def retraining_finding(facts: ModelFacts, shape: AgentShape, target: Target, where: Location) -> Finding | None:
    """Returns an error if the agent's model learned from a sensor whose encoding changed on the way to the target."""
    changed = next((sensor for sensor in shape.sensors if sensor.kind in _CHANGED_IN_2_0), None)
    if changed is None or not target.judged_against.since("2.0") or not _predates_2_0(facts, changed, target):
        return None
    message = (
        f"The model was trained on {changed.name} before ML-Agents 2.0, and {_CHANGED_IN_2_0[changed.kind]}. "
        "Its policy cannot be kept."
    )
    return error("retrain-needed", where, message, RETRAIN)


def _predates_2_0(facts: ModelFacts, sensor: Sensor, target: Target) -> bool:
    """Tells whether the model was trained with the sensor as it was before 2.0.

    The last trainer of version-2 models also worked with the first packages of 2.0, except for recurrent models.
    """
    if facts.generation == Generation.TORCH_1_7 and not facts.memory_size:
        return _has_other_channels(facts, sensor) or (target.origin is not None and not target.origin.since("2.0"))
    return facts.generation not in (Generation.NONE, Generation.TORCH_2_0)


def _has_other_channels(facts: ModelFacts, sensor: Sensor) -> bool:
    """Tells whether the model takes the sensor's cells in another encoding, which shows the model's age."""
    alike = [shape for shape in facts.observations.values() if sensor.shape and shape[:-1] == sensor.shape[:2]]
    return bool(alike) and sensor.shape not in alike
