"""This check finds each use of a C# API that the target removed or changed. api_changes.toml lists them."""

import functools
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from migrator.csharp.classes import Scripts
from migrator.csharp.expressions import is_declared_here
from migrator.csharp.own_scripts import own_scripts, unreadable_cause
from migrator.csharp.syntax import Node, Script
from migrator.csharp.uses import Uses
from migrator.findings import Finding, Location, warning
from migrator.mlagents.releases import Release
from migrator.unity.planned_files import PlannedFiles

_MENTIONS_SDK = re.compile(rb"ML-?Agents|Barracuda|Sentis|TensorFlow")
_MEMBER_TYPES = {
    "Agent.agentParameters": "AgentParameters",
    "Agent.brain": "Brain",
    "Brain.brainParameters": "BrainParameters",
    "LearningBrain.brainParameters": "BrainParameters",
    "BehaviorParameters.brainParameters": "BrainParameters",
    "BehaviorParameters.BrainParameters": "BrainParameters",
    "Academy.Instance": "Academy",
}
"""These are the members of the SDK through which scripts reach its other types."""


@dataclass(frozen=True)
class _ApiChange:
    since: str
    use: str
    new: str | dict[str, str]
    of: Sequence[str] = ()
    inside: Sequence[str] = ()
    variable_of: Sequence[str] = ()
    still_compiles: str = ""
    files: str = ".cs"

    @functools.cached_property
    def pattern(self) -> re.Pattern[bytes]:
        return re.compile(rf"(?<!\w)(?:{self.use})(?!(?<=\w)\w)".replace(" ", r"\s+").encode())

    @property
    def owners(self) -> list[str]:
        return [*self.of, *self.inside, *self.variable_of]

    def applies(self, origin: Release | None, target: Release) -> bool:
        """A removed name is wrong whatever release a project claims; a changed meaning only on the way across."""
        crossed_before = origin is not None and origin.since(self.since)
        return target.since(self.since) and not (self.still_compiles and crossed_before)

    def finding(self, where: Location, use: str, target: Release) -> Finding:
        advice = {self.since: self.new} if isinstance(self.new, str) else self.new
        help = [text for version, text in advice.items() if target.since(version)][-1]
        help = help.replace("{Name}", use[0].upper() + use[1:])
        if self.still_compiles:
            message = f"`{use}` acts differently from ML-Agents {self.since}: {self.still_compiles}."
            return warning("api-changed", where, message, help)
        return warning("api-removed", where, f"`{use}` no longer compiles from ML-Agents {self.since}.", help)


def script_findings(
    files: PlannedFiles, paths: Sequence[str], origin: Release | None, target: Release
) -> list[Finding]:
    """Searches these .cs and .asmdef files, which were written for `origin`. A copy of the SDK is left out."""
    table = (Path(__file__).parents[1] / "mlagents" / "api_changes.toml").read_text(encoding="utf-8")
    changes = [
        change for row in tomllib.loads(table)["change"] if (change := _ApiChange(**row)).applies(origin, target)
    ]
    paths = own_scripts(files, paths)
    causes = {path: cause for path in paths if (cause := unreadable_cause(files, path))}
    findings = [_unreadable(path, cause) for path, cause in causes.items()]
    library = {owner for change in changes for owner in change.owners}
    uses = Uses(Scripts(files, library, [path for path in paths if path.endswith(".cs")]), _MEMBER_TYPES)
    for script in (uses.scripts.script(path) for path in paths if path not in causes):
        mentions_sdk = bool(_MENTIONS_SDK.search(script.source))
        found = {
            (line, use, change.still_compiles): change
            for change in changes
            if script.path.endswith(change.files) and (mentions_sdk or change.owners)
            for line, use in _uses_of(change, script, uses)
        }
        for (line, use, _), change in sorted(found.items()):
            findings.append(change.finding(Location(script.path, line), use, target))
    return findings


def _unreadable(path: str, cause: str) -> Finding:
    message = f"This script was not searched for changed APIs: {cause}."
    return warning("script-unreadable", Location(path), message, "Make it a readable UTF-8 file and run again.")


def _uses_of(change: _ApiChange, script: Script, uses: Uses) -> Iterator[tuple[int, str]]:
    for match in change.pattern.finditer(script.source):
        if change.files != ".cs" or _is_use(change, script.node_at(match.start(), match.start() + 1), uses):
            yield script.source.count(b"\n", 0, match.start()) + 1, " ".join(match[0].decode(errors="replace").split())


def _is_use(change: _ApiChange, node: Node, uses: Uses) -> bool:
    if node.kind not in ("identifier", "public", "override"):
        return False
    if change.inside:
        return uses.is_a(uses.class_around(node), change.inside)
    if change.variable_of:
        return uses.is_a(uses.type_of(node), change.variable_of)
    if change.of:
        return uses.is_member_of(node, change.of)
    return not (uses.scripts.declares(node.name) or is_declared_here(node) or uses.declarations(node))
