"""Writes the SARIF 2.1.0 report for code scanning. All projects share a run, as GitHub takes one for each tool."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

from migrator.explain import explanations
from migrator.findings import Severity
from migrator.report.groups import grouped
from migrator.report.left_to_do import how_to_apply
from migrator.report.outcome import SEVERITIES, Outcome
from migrator.report.summary import note_on_models, releases
from migrator.report.terminal import harmless
from migrator.version import VERSION
from migrator.wording import counted, listed

MOST_RESULTS = 25_000
"""The most results that GitHub accepts in one run."""

_PROJECT_FILES = ("Packages/manifest.json", "ProjectSettings/ProjectVersion.txt")


class _Result(NamedTuple):
    code: str
    level: Severity
    path: str | None
    """The path of an existing file from the top of the repository, or None if there is none to point at."""
    line: int
    text: str
    existed_before: bool | None = None


def document(outcomes: list[Outcome]) -> str:
    results = [result for outcome in outcomes for result in _results(outcome)]
    results.sort(key=lambda result: SEVERITIES.index(result.level))
    placed = [result for result in results if result.path]
    notices = [{"level": result.level, "message": _message(result.text)} for result in results if not result.path]
    if len(placed) > MOST_RESULTS:
        text = f"Only the gravest {MOST_RESULTS:,} of {len(placed):,} results are listed. --format json has them all."
        notices.append({"level": "warning", "message": _message(text)})
        del placed[MOST_RESULTS:]
    uses_mlagents = any(outcome.plan.uses_mlagents for outcome in outcomes)
    rules = [_rule(code, uses_mlagents) for code in sorted({result.code for result in placed})]
    has_succeeded = not any(outcome.applied.failed for outcome in outcomes)
    run = {
        "tool": {"driver": {"name": "mlagents-migrate", "version": VERSION, "rules": rules}},
        "invocations": [{"executionSuccessful": has_succeeded, "toolExecutionNotifications": notices}],
        "results": [_as_sarif(result) for result in placed],
        "properties": {"projects": {outcome.name: dict(releases(outcome)) for outcome in outcomes}},
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log) + "\n"


def _results(outcome: Outcome) -> Iterator[_Result]:
    findings, pending = outcome.findings_to_annotate(), outcome.pending_changes()
    shown_in = _existing_files(outcome, {finding.path for finding in findings} | pending.keys())

    def result(code: str, level: Severity, path: str, line: int, text: str) -> _Result:
        file = shown_in[path]
        if file != path:
            line, text = 1, f"{path}: {text}"
        return _Result(code, level, file and outcome.from_base(file), line, text)

    for finding in findings:
        text = " ".join(filter(None, (finding.message, outcome.origin(finding), finding.help)))
        placed = result(finding.code, finding.severity, finding.path, finding.line, text)
        yield placed._replace(existed_before=finding.existed_before)
    for cause in outcome.notes_on_models():
        yield _Result(cause[0].code, "note", None, 1, note_on_models(cause))
    level: Severity = "error" if outcome.mode == "check" else "note"
    help = how_to_apply(outcome)
    for file, paths in grouped(sorted(pending), lambda path: shown_in[path] or path).items():
        changes = [change for path in sorted(paths, key=lambda path: path != file) for change in pending[path]]
        rules = [f"{rule} ({number})" for rule, number in Counter(change.rule for change in changes).items()]
        text = f"{counted(len(changes), 'pending change')}: {listed(rules)}. {help}"
        yield result(changes[0].rule, level, changes[0].path, changes[0].line, text)


def _existing_files(outcome: Outcome, paths: set[str]) -> dict[str, str | None]:
    """Chooses the file to show each path's results in, since code scanning cannot show a file that does not exist.

    A converted model that is only planned is shown at its original. Any other is shown at a file of the whole project.
    """
    root = outcome.plan.root
    originals = {conversion.destination: conversion.source for conversion in outcome.plan.conversions}

    def existing(path: str) -> str | None:
        candidates = (path, originals.get(path.removesuffix(".meta"), path), *_PROJECT_FILES)
        return next((candidate for candidate in candidates if (root / candidate).is_file()), None)

    return {path: existing(path) for path in paths}


def _as_sarif(result: _Result) -> dict[str, Any]:
    place = {
        "artifactLocation": {"uri": quote(os.fsencode(result.path or "")), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": max(result.line, 1)},
    }
    locations = [{"physicalLocation": place}]
    entry: dict[str, Any] = {
        "ruleId": result.code,
        "level": result.level,
        "message": _message(result.text),
        "locations": locations,
    }
    if result.existed_before is not None:
        entry["properties"] = {"existed_before": result.existed_before}
    return entry


def _rule(code: str, uses_mlagents: bool) -> dict[str, Any]:
    entry = explanations().get(code)
    if entry is None:
        return {"id": code}
    paragraphs = entry.paragraphs if uses_mlagents else [entry.text]
    text = _message(" ".join(" ".join(paragraphs).split()))
    return {"id": code, "shortDescription": _message(entry.summary), "fullDescription": text, "help": text}


def _message(text: str) -> dict[str, str]:
    """Returns a SARIF message in which no name from an asset can become a `[link](target)` or a `{0}` placeholder."""
    lines = "\n".join(map(harmless, text.split("\n")))
    return {"text": lines.replace("](", "] (").replace("{", "{{").replace("}", "}}")}
