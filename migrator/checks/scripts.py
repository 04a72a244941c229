"""Finds each use of a C# API that the target removed or changed. The changes are listed in api_changes.toml."""

import functools
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from migrator.csharp.uses import Script
from migrator.findings import Finding, Location, warning
from migrator.mlagents.releases import Release

_MENTIONS_SDK = re.compile(r"ML-?Agents|Barracuda|Sentis|TensorFlow")
_WORD = re.compile(r"\w+")
_RECEIVER = re.compile(r"(?:<(\w+)>\s*\([^()]*\)|(\w+)(?:\[[^\[\]]*\])?|([)\]]))\s*\??\.\s*\Z")
_MEMBER_TYPES = {
    "agentParameters": "AgentParameters",
    "brainParameters": "BrainParameters",
    "BrainParameters": "BrainParameters",
    "Instance": "Academy",
}
"""Members of the SDK through which scripts reach its other types."""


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
    def pattern(self) -> re.Pattern[str]:
        return re.compile(rf"(?<!\w)(?:{self.use})(?!(?<=\w)\w)".replace(" ", r"\s+"))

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


class _Types:
    """The classes that the user's scripts declare."""

    def __init__(self, scripts: Sequence[Script]) -> None:
        self._bases: dict[str, set[str]] = {}
        self._scripts: dict[str, list[Script]] = {}
        for script in scripts:
            for declared in script.types:
                self._bases.setdefault(declared.name, set()).update(declared.bases)
                self._scripts.setdefault(declared.name, []).append(script)
        self._lineages: dict[str, set[str]] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._bases

    def lineage(self, name: str) -> set[str]:
        if name not in self._lineages:
            found, pending = {name}, [name]
            while pending:
                pending += (bases := self._bases.get(pending.pop(), set()) - found)
                found |= bases
            self._lineages[name] = found
        return self._lineages[name]

    def is_a(self, name: str, sdk_types: Sequence[str]) -> bool:
        return any(sdk_type in self.lineage(name) and sdk_type not in self for sdk_type in sdk_types)

    def related_to(self, sdk_types: set[str]) -> set[str]:
        """Those types, and the user's that derive from one or have a field of one. Other scripts need no search."""
        derived = sdk_types | {name for name in self._bases if self.lineage(name) & sdk_types}
        holders = {
            name
            for name, scripts in self._scripts.items()
            if any(kinds & derived for script in scripts for kinds in script.declarations.values())
        }
        return derived | {name for name in self._bases if self.lineage(name) & holders}

    def declared_in(self, name: str, member: str, is_inherited: bool = False) -> set[str]:
        """The types of a member that this class, or one of the user's that it derives from, declares itself."""
        classes = self.lineage(name) - ({name} if is_inherited else set())
        scripts = [script for ancestor in classes for script in self._scripts.get(ancestor, ())]
        return {kind for one in scripts if one.has_member(member) for kind in one.declarations.get(member, ())}


def api_findings(scripts: Sequence[Script], origin: Release | None, target: Release) -> list[Finding]:
    listed = tomllib.loads((Path(__file__).parents[1] / "mlagents" / "api_changes.toml").read_text(encoding="utf-8"))[
        "change"
    ]
    changes = [change for entry in listed if (change := _ApiChange(**entry)).applies(origin, target)]
    types = _Types(scripts)
    related = types.related_to({owner for change in changes for owner in change.owners})
    findings = []
    for script in scripts:
        mentions_sdk = bool(_MENTIONS_SDK.search(script.code))
        if not mentions_sdk and related.isdisjoint(_WORD.findall(script.code)):
            continue
        uses = {
            (script.line_at(match.start()), " ".join(match[0].split()), change.still_compiles): change
            for change in changes
            if script.path.endswith(change.files) and (mentions_sdk or change.owners)
            for match in _uses(script, change, types)
        }
        findings += [
            one.finding(Location(script.path, line), use, target) for (line, use, _), one in sorted(uses.items())
        ]
    return findings


def _uses(script: Script, change: _ApiChange, types: _Types) -> Iterator[re.Match[str]]:
    for match in change.pattern.finditer(script.code):
        enclosing = script.type_at(match.start())
        name = re.split(r"\W", match[0])[0]
        if change.inside:
            is_use = enclosing is not None and types.is_a(enclosing.name, change.inside)
        elif change.variable_of:
            is_use = not script.declarations.get(name, set()).isdisjoint(change.variable_of)
        elif change.of:
            is_use = _is_member_of(change.of, script, match.start(), name, types)
        else:
            is_use = name not in types and name not in script.declarations
        if is_use:
            yield match


def _is_member_of(sdk_types: Sequence[str], script: Script, position: int, name: str, types: _Types) -> bool:
    before = script.code[max(0, position - 120) : position]
    receiver = _RECEIVER.search(before) if before.rstrip().endswith(".") else None
    if receiver is None and script.has_local(name, position):
        return False
    is_inherited = receiver is not None and receiver[2] == "base"
    return any(
        types.is_a(owner, sdk_types) and not types.declared_in(owner, name, is_inherited)
        for owner in _owners(script, position, receiver, types)
    )


def _owners(script: Script, position: int, receiver: re.Match[str] | None, types: _Types) -> set[str]:
    """The types that the member at this position may belong to."""
    enclosing = script.type_at(position)
    own = {enclosing.name} if enclosing else set()
    if receiver is None or receiver[2] in ("this", "base"):
        return own
    if not (variable := receiver[2]):
        return {receiver[1]} if receiver[1] else set()
    declared = script.declarations.get(variable) or {kind for name in own for kind in types.declared_in(name, variable)}
    return declared or {_MEMBER_TYPES.get(variable, variable)}
