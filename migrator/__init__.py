"""Upgrades Unity ML-Agents projects, and checks that every model fits its agent.

`plan` reads a project and writes nothing; `apply` writes a plan. Only the names below are public.
"""

from migrator.findings import Finding, MigrateError
from migrator.options import Options
from migrator.pipeline import plan
from migrator.planning.results import AgentResult, BackendResult, Change, Conversion, FileWrite, ModelResult, Plan
from migrator.planning.writer import Applied, apply
from migrator.version import VERSION as __version__

__all__ = [
    "AgentResult",
    "Applied",
    "BackendResult",
    "Change",
    "Conversion",
    "FileWrite",
    "Finding",
    "MigrateError",
    "ModelResult",
    "Options",
    "Plan",
    "__version__",
    "apply",
    "plan",
]
