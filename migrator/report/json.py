"""The JSON report is for scripts. Its lists cover all projects, and each entry names its own under `project`."""

import io
import json
import math
from dataclasses import asdict
from typing import Any

from migrator.planning.results import AgentResult, BackendResult, Conversion, ModelResult
from migrator.report.outcome import Outcome
from migrator.version import VERSION

Entry = dict[str, Any]
_LISTS = ("changes", "files", "conversions", "agents", "models", "findings")


def document(outcomes: list[Outcome]) -> str:
    targets = {outcome.plan.target for outcome in outcomes}
    report: Entry = {
        "schema": 1,
        "version": VERSION,
        "target": targets.pop() if len(targets) == 1 else None,
        "exit_status": max((outcome.exit_status for outcome in outcomes), default=0),
        "projects": [_project(outcome) for outcome in outcomes],
        **{key: [] for key in _LISTS},
    }
    for outcome in outcomes:
        for key, entries in _lists(outcome).items():
            report[key] += [{**entry, "project": _project_name(outcome)} for entry in entries]
    text = io.StringIO()  # `dumps` would hold every token of a large report at once
    json.dump(report, text, indent=2)
    return text.getvalue() + "\n"


def _project_name(outcome: Outcome) -> str:
    return outcome.prefix.removesuffix("/") or "."


def _project(outcome: Outcome) -> Entry:
    plan = outcome.plan
    return {
        "project": _project_name(outcome),
        "root": plan.root.resolve().as_posix(),
        "mode": outcome.mode,
        "installed": plan.installed,
        "installed_evidence": plan.installed_evidence,
        "target": plan.target,
        "target_reason": plan.target_reason,
        "judged_against": plan.judged_against or None,
        "preview": plan.is_preview,
        "validated": plan.validated,
        "assets_read": plan.assets_read,
        "ignored": plan.ignored,
        "next_steps": plan.next_steps,
    }


def _lists(outcome: Outcome) -> dict[str, list[Entry]]:
    plan, written = outcome.plan, set(outcome.applied.written)
    return {
        "changes": [vars(change) for change in plan.changes],
        "files": [{"path": w.path, "new": w.before is None, "written": w.path in written} for w in plan.writes],
        "conversions": [_conversion(conversion) for conversion in plan.conversions],
        "agents": [_agent(agent) for agent in plan.agents],
        "models": [_model(model) for model in plan.models],
        "findings": [vars(finding) for finding in outcome.findings],
    }


def _conversion(conversion: Conversion) -> Entry:
    return {
        "from": conversion.source,
        "to": conversion.destination,
        "version": conversion.version,
        "largest_difference": _finite(conversion.largest_difference),
        "steps": conversion.steps,
    }


def _agent(agent: AgentResult) -> Entry:
    return {
        "path": agent.path,
        "line": agent.line,
        "file_id": agent.file_id,
        **({"source_id": agent.source_id} if agent.source_id is not None else {}),
        "name": agent.name,
        "behavior": agent.behavior,
        "model": agent.model,
        "backend": agent.backend,
        "status": agent.status,
        "findings": list(dict.fromkeys(finding.code for finding in agent.findings)),
    }


def _model(model: ModelResult) -> Entry:
    return {
        "path": model.path,
        "format": model.format,
        "backends": {name: _backend(result) for name, result in model.backends.items()},
        "findings": list(dict.fromkeys(finding.code for finding in model.findings)),
    }


def _backend(result: BackendResult) -> Entry:
    entry = asdict(result) | {"largest_difference": _finite(result.largest_difference)}
    return {key: value for key, value in entry.items() if value not in (None, "")}


def _finite(number: float | None) -> float | None:
    """JSON has no NaN or infinity."""
    return number if number is not None and math.isfinite(number) else None
