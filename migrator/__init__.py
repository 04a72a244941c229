"""Upgrades Unity ML-Agents projects, and checks that every model fits its agent.

`plan` reads a project and writes nothing; `apply` writes a plan. Only the names below are public. Each is imported when
it is first used, so that a command loads no more than it needs.
"""

from typing import TYPE_CHECKING

from migrator.version import VERSION as __version__
from runtime.lazy_names import lazy_names

if TYPE_CHECKING:
    from migrator.findings import Finding, Location, MigrateError, Severity
    from migrator.mlagents.agent_shape import Actions, Actuator, AgentShape, Dial, Sensor
    from migrator.mlagents.model_facts import Generation, ModelFacts, TensorFacts
    from migrator.options import Options, Progress
    from migrator.pipeline import plan
    from migrator.results import (
        AgentResult,
        AgentStatus,
        Applied,
        BackendResult,
        Change,
        Conversion,
        FileWrite,
        Mode,
        ModelResult,
        Plan,
        Step,
    )
    from migrator.writing.writer import apply
else:
    __getattr__, __dir__ = lazy_names(
        globals(),
        *("findings", "options", "mlagents.agent_shape", "mlagents.model_facts"),
        *("results", "writing.writer", "pipeline"),
    )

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
