"""The SARIF 2.1.0 report is for code scanning. All projects share a run, as GitHub takes one run for each tool."""

import json
import os
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from migrator.explain import explanations
from migrator.report.outcome import Outcome
from migrator.report.terminal import harmless
from migrator.version import VERSION


def document(outcomes: list[Outcome]) -> str:
    results = [result for outcome in outcomes for result in _results(outcome)]
    rules = [_rule(code) for code in sorted({result["ruleId"] for result in results})]
    run = {
        "tool": {"driver": {"name": "mlagents-migrate", "version": VERSION, "rules": rules}},
        "invocations": [{"executionSuccessful": not any(outcome.applied.failed for outcome in outcomes)}],
        "results": results,
        "properties": {"projects": {outcome.name: dict(outcome.releases()) for outcome in outcomes}},
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2) + "\n"


def _results(outcome: Outcome) -> Iterator[dict[str, Any]]:
    for found in [*outcome.findings, *outcome.strict_failures()]:
        text = f"{found.message} {found.help}"
        yield _result(found.code, found.severity, outcome.from_base(found.path), found.line, text)
    level = "error" if outcome.mode == "check" else "note"
    for change in outcome.pending_changes():
        text = f"Pending change: {change.message.removesuffix('.')}. {outcome.how_to_apply()}"
        yield _result(change.rule, level, outcome.from_base(change.path), change.line, text)


def _result(code: str, level: str, path: str, line: int, text: str) -> dict[str, Any]:
    place = {
        "artifactLocation": {"uri": quote(os.fsencode(path)), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": max(line, 1)},
    }
    return {"ruleId": code, "level": level, "message": _message(text), "locations": [{"physicalLocation": place}]}


def _rule(code: str) -> dict[str, Any]:
    entry = explanations().get(code)
    if entry is None:
        return {"id": code}
    text = _message(" ".join(entry.text.split()))
    return {"id": code, "shortDescription": _message(entry.summary), "fullDescription": text, "help": text}


def _message(text: str) -> dict[str, str]:
    """In SARIF, `[text](target)` is a link and `{0}` a placeholder. A name from an asset must become neither."""
    return {"text": harmless(text).replace("](", "] (").replace("{", "{{").replace("}", "}}")}
