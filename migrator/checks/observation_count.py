"""Warns where an agent's `CollectObservations` adds another number of values than its Space Size."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from migrator.agents.assembly import AgentConfig
from migrator.agents.sensors import CALLBACK, SPACE_SIZE
from migrator.checks.surroundings import is_set_by_instances
from migrator.findings import Finding, Location, warning
from migrator.project.context import Context
from migrator.wording import counted, listed

if TYPE_CHECKING:
    from migrator.agents.observation_count import Observed

_MOST_CALLS_SHOWN = 16


class ObservationCounter:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._counts: dict[str, list[Observed] | None] = {}

    def findings(self, config: AgentConfig, where: Location) -> Iterator[Finding]:
        sensors = config.shape.sensors if config.shape else ()
        vectors = [sensor for sensor in sensors if any(dial.label == SPACE_SIZE for dial in sensor.dials)]
        is_known = config.shape and all(sensor.shape for sensor in vectors) and (vectors or not config.unknowns)
        calls = self._count(config.agent_script) if config.agent_script and is_known else None
        size = next((dial.value for sensor in vectors for dial in sensor.dials if dial.label == SPACE_SIZE), 0)
        if not calls or (total := sum(call.values for call in calls)) == size:
            return
        if is_set_by_instances(self._context, where.path, "m_BrainParameters.VectorObservationSize"):
            return
        parts = listed((f"{call.code} ({call.values})" for call in calls), _MOST_CALLS_SHOWN)
        message = f"{CALLBACK} adds {counted(total, 'value')}, but Space Size is {size}."
        message += f" From {calls[0].where} on, it adds {parts}."
        effect = (
            "throws at each decision" if not size else "cuts off the rest" if total > size else "fills up with zeros"
        )
        help = f"ML-Agents {effect}. Set Space Size to {total} and train again, or change the script."
        own = (place for sensor in vectors for place in sensor.set_at if place.path == where.path)
        yield warning("observation-count", next(own, where), message, help)

    def _count(self, script: str) -> "list[Observed] | None":
        if script not in self._counts:
            script_types = self._context.script_types
            classes = script_types.own_classes(script)
            self._counts[script] = None
            if any(CALLBACK in own.methods for own in classes) and not script_types.is_missing_script(script):
                from migrator.agents.observation_count import count_observations

                self._counts[script] = count_observations(script_types.scripts, classes[0])
        return self._counts[script]
