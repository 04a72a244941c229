"""Writes the JSON report. Its lists cover all projects, and each entry names its own under `project`."""

import json
import math
from dataclasses import asdict
from typing import Any

from migrator.findings import Finding
from migrator.mlagents.agent_shape import Actions, AgentShape
from migrator.report.outcome import Outcome
from migrator.report.summary import model_status
from migrator.results import AgentResult, BackendResult, Conversion, FileWrite, ModelResult
from migrator.version import VERSION

Entry = dict[str, Any]
_FINDING_KEYS = ("code", "severity", "path", "line", "message", "help", "subject", "existed_before")
_LISTS = ("changes", "files", "conversions", "agents", "models", "findings")


def document(outcomes: list[Outcome]) -> str:
    targets = {outcome.plan.target for outcome in outcomes if outcome.plan.uses_mlagents}
    report: Entry = {
        "schema": 1,
        "version": VERSION,
        "target": targets.pop() if len(targets) == 1 else None,
        "exit_status": max((outcome.exit_status for outcome in outcomes), default=0),
        "projects": [_project(outcome) for outcome in outcomes],
        **{key: [] for key in _LISTS},
    }
    for outcome in outcomes:
        project = {"project": _project_name(outcome)}
        for key, entries in _lists(outcome).items():
            report[key] += (entry | project for entry in entries)
    return json.dumps(report, indent=2) + "\n"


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
        "target": plan.target or None,
        "target_reason": plan.target_reason,
        "judged_against": plan.judged_against or None,
        "preview": plan.is_preview,
        "validated": plan.validated,
        "assets_read": plan.assets_read,
        "ignored": plan.ignored,
        "baselined": plan.baselined,
        "editor": plan.editor,
        "upgrade": plan.is_upgrade,
        "blocked": plan.is_blocked,
        "obstacles": sorted({found.path for found in plan.obstacles if found.code != "package-held-back"}),
        "recorded_values": plan.recorded_values,
        "next_steps": plan.next_steps,
    }


def _lists(outcome: Outcome) -> dict[str, list[Entry]]:
    plan, written = outcome.plan, set(outcome.applied.written)
    return {
        "changes": list(map(vars, plan.changes)),
        "files": [_file(write, write.path in written) for write in plan.writes],
        "conversions": list(map(_conversion, plan.conversions)),
        "agents": list(map(_agent, plan.agents)),
        "models": list(map(_model, plan.models)),
        "findings": list(map(_finding, outcome.findings)),
    }


def _finding(finding: Finding) -> Entry:
    """Returns a finding's entry, which has `existed_before` only in an upgrade."""
    entry = {key: getattr(finding, key) for key in _FINDING_KEYS}
    return {key: value for key, value in entry.items() if value is not None}


def _file(write: FileWrite, is_written: bool) -> Entry:
    return {"path": write.path, "new": write.before is None, "moved_from": write.moved_from, "written": is_written}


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
        **({} if agent.source_id is None else {"source_id": agent.source_id}),
        "name": agent.name,
        "behavior": agent.behavior,
        "model": agent.model,
        "backend": agent.backend,
        "status": agent.status,
        "findings": list(dict.fromkeys(finding.code for finding in agent.findings)),
        "hidden_errors": agent.hidden_errors,
        **_shape(agent.shape),
    }


def _shape(shape: AgentShape | None) -> Entry:
    """Returns an agent's sensors, actuators and actions. Whatever the project's files do not tell is null."""
    if shape is None:
        return {"sensors": None, "actuators": None, "actions": None}
    is_known = all(actuator.actions for actuator in shape.actuators)
    return {
        "sensors": [{"name": sensor.name, "kind": sensor.kind, "shape": sensor.shape} for sensor in shape.sensors],
        "actuators": [{"name": actuator.name, "actions": _actions(actuator.actions)} for actuator in shape.actuators],
        "actions": _actions(shape.actions) if is_known else None,
    }


def _actions(actions: Actions | None) -> Entry | None:
    return None if actions is None else {"continuous": actions.continuous, "branches": actions.branches}


def _model(model: ModelResult) -> Entry:
    return {
        "path": model.path,
        "format": model.format,
        "status": model_status(model),
        "backends": {name: _backend(result) for name, result in model.backends.items()},
        "findings": list(dict.fromkeys(finding.code for finding in model.findings)),
        "hidden_errors": model.hidden_errors,
    }


def _backend(result: BackendResult) -> Entry:
    entry = asdict(result) | {"largest_difference": _finite(result.largest_difference)}
    return {key: value for key, value in entry.items() if value not in (None, "")}


def _finite(number: float | None) -> float | None:
    """Returns the number, or None for NaN and infinity, which JSON does not have."""
    return number if number is not None and math.isfinite(number) else None
