"""Upgrades Unity ML-Agents projects, and checks that every model fits its agent.

`plan` reads a project and writes nothing; `apply` writes a plan. Only the names below are public.
"""

from typing import TYPE_CHECKING

from migrator.findings import Finding, Location, MigrateError, Severity
from migrator.mlagents.agent_shape import Actions, Actuator, AgentShape, Dial, Sensor
from migrator.mlagents.model_facts import Generation, ModelFacts, TensorFacts
from migrator.options import Options, Progress
from migrator.planning.results import (
    AgentResult,
    AgentStatus,
    BackendResult,
    Change,
    Conversion,
    FileWrite,
    Mode,
    ModelResult,
    Plan,
    Step,
)
from migrator.planning.writer import Applied, apply
from migrator.version import VERSION as __version__

if TYPE_CHECKING:
    from migrator.pipeline import plan
else:

    def __getattr__(name: str) -> object:
        """Imports `plan` on first use, so that the commands can slow the garbage collector before most imports."""
        if name != "plan":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from migrator.pipeline import plan

        return plan

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "Actions",
    "Actuator",
    "AgentResult",
    "AgentShape",
    "AgentStatus",
    "Applied",
    "BackendResult",
    "Change",
    "Conversion",
    "Dial",
    "FileWrite",
    "Finding",
    "Generation",
    "Location",
    "MigrateError",
    "Mode",
    "ModelFacts",
    "ModelResult",
    "Options",
    "Plan",
    "Progress",
    "Sensor",
    "Severity",
    "Step",
    "TensorFacts",
    "__version__",
    "apply",
    "plan",
]
