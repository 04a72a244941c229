"""Upgrades Unity ML-Agents projects, and checks that every model fits its agent.

`plan` reads a project and writes nothing; `apply` writes a plan. Only the names below are public.
"""

from migrator.findings import Finding, MigrateError
from migrator.options import Options
from migrator.pipeline import plan
from migrator.results import AgentResult, BackendResult, Change, Conversion, FileWrite, ModelResult, Plan
from migrator.version import VERSION as __version__
from migrator.writer import Applied, apply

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
