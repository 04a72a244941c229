"""Reports an agent whose `CollectObservations` adds another number of values than its Space Size."""

from collections.abc import Iterator

from migrator.agents.assembly import AgentConfig
from migrator.agents.instance_overrides import InstanceOverrides
from migrator.agents.observed_values import Count, count_observations
from migrator.agents.parts import ComponentId
from migrator.agents.sensors import CALLBACK, SPACE_SIZE
from migrator.findings import Finding, Location, error, warning
from migrator.mlagents.components import BEHAVIOR
from migrator.project.context import Context
from migrator.wording import counted, listed


class ObservationCounter:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._resized = InstanceOverrides(context, BEHAVIOR, "m_BrainParameters.VectorObservationSize")
        self._counts: dict[str, Count | None] = {}

    def findings(self, config: AgentConfig, where: Location, behavior: ComponentId) -> Iterator[Finding]:
        """Reports a wrong count. Under --strict, too many values are an error, since the model never gets the last."""
        sensors = config.shape.sensors if config.shape else ()
        vectors = [sensor for sensor in sensors if sensor.is_vector_observation]
        is_known = config.shape and all(sensor.shape for sensor in vectors) and (vectors or not config.unknowns)
        count = self._count(config.agent_script) if config.agent_script and is_known else None
        if count is None or not count.values:
            return
        size = next((dial.value for sensor in vectors for dial in sensor.dials if dial.label == SPACE_SIZE), 0)
        is_wrong = count.values != size if count.is_exact else count.values > size
        if not is_wrong or self._resized.reach(where.path, behavior):
            return
        own = (place for sensor in vectors for place in sensor.set_at if place.path == where.path)
        finding = error if count.values > size and self._context.options.strict else warning
        yield finding("observation-count", next(own, where), _message(count, size), _help(count, size))

    def _count(self, script: str) -> Count | None:
        if script not in self._counts:
            script_types = self._context.script_types
            classes = script_types.own_classes(script)
            self._counts[script] = None
            if any(CALLBACK in own.methods for own in classes) and not script_types.is_missing_script(script):
                self._counts[script] = count_observations(script_types.scripts, classes[0])
        return self._counts[script]


def _message(count: Count, size: int) -> str:
    parts = [f"{call.code} ({call.values})" for call in count.calls]
    if left_out := count.values - sum(call.values for call in count.calls):
        parts.append(counted(left_out, "more value"))
    total = counted(count.values, "value") if count.is_exact else f"at least {counted(count.values, 'value')}"
    return (
        f"{CALLBACK} adds {total}, but Space Size is {size}. From {count.calls[0].where} on, it adds {listed(parts)}."
    )


def _help(count: Count, size: int) -> str:
    if not size:
        effect = "throws at each decision"
    else:
        effect = "cuts off the rest" if count.values > size else "fills up with zeros"
    wanted = count.values if count.is_exact else "the number of values that the script adds"
    return f"ML-Agents {effect}. Set Space Size to {wanted} and train again, or change the script."
