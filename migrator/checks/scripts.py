"""Reports C# code that does not compile with the release, and the TODO and FIXME comments that an upgrade left."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from migrator.checks.engine_types import indexed_tensors, outputs_used_as_names
from migrator.checks.late_scripts import with_upgrade_advice
from migrator.checks.retired_members import retired_member_findings
from migrator.checks.unity_scripts import unity_findings
from migrator.csharp.edits import TO_FIX, TO_REVIEW, LineMap
from migrator.csharp.expressions import access_of, called_name, is_declared_here, receiver_of
from migrator.csharp.syntax import Node, Script
from migrator.findings import Finding, Location, error, warning
from migrator.mlagents.api import (
    MASK_TYPES,
    NAMESPACE,
    OLD_NAMESPACE,
    REQUIRED_METHODS,
    ApiChange,
    api_changes,
    has_no_successor,
    moved_assembly,
    moved_namespace,
)
from migrator.mlagents.releases import Release
from migrator.project.api_uses import ENGINE_WORDS, SDK_WORDS, ApiUses, dotted_names
from migrator.project.context import Context
from migrator.project.sdk_copy import own_scripts, sdk_academies
from migrator.project.unreadable_scripts import unreadable_script
from migrator.results import Plan
from migrator.unity.files.assemblies import references_in_assembly
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.suffixes import has_suffix

_MARKERS = f"{re.escape(TO_REVIEW)}|{re.escape(TO_FIX)}"
_MARKER = re.compile(rf"// ({_MARKERS}) (.*(?:\n[ \t]*//(?! (?:{_MARKERS})).*)*)".encode())
_UP_TO_CODE = re.compile(rb"(?:\s*//.*)*\s*")
_DOTTED = re.compile(rb"(?<![\w.])(?:Unity\.)?(?:MLAgents|Barracuda|Sentis|InferenceEngine)[\w.]*")


def check_scripts(context: Context, _plan: Plan) -> list[Finding]:
    if not context.selection.covers_scripts:
        return []
    files, selection, release = context.files, context.selection, _release_to_judge_by(context)
    own = own_scripts(files, files.with_suffix(".cs", ".asmdef"))
    paths = [path for path in own if selection.checks(path)]
    paths = [path for path in paths if not context.is_left_out(path) and path not in files.project.listing.linked]
    if not paths:
        return []
    academies = context.record.academies
    findings = script_findings(files, own, paths, release, academies)
    if release and not context.is_upgrade and not context.skips("csharp-api"):
        findings = with_upgrade_advice(
            context, release, paths, findings, lambda view: script_findings(view, own, paths, release, academies)
        )
    findings += retired_member_findings(context, own, paths, findings)
    findings += unity_findings(context, paths, release)
    if context.options.lines_as_planned:
        return findings
    planned = {finding.path for finding in findings} & files.planned.keys()
    maps = {path: LineMap(files.project.read(path), files.read(path)) for path in planned}
    return [
        replace(found, line=maps[found.path].earlier_line(found.line)) if found.path in maps else found
        for found in findings
    ]


def _release_to_judge_by(context: Context) -> Release | None:
    """Returns the release that the scripts must compile with, or None if they cannot be checked against one.

    That is so before 1.0, if the release is only a guess, or if the project has a copy of the SDK, which the team may
    have changed.
    """
    release = context.target.judged_against
    is_copy = not context.target.version and sdk_academies(context.files)
    return release if release and release.since("1.0") and not context.target.is_guess and not is_copy else None


def script_findings(
    files: PlannedFiles,
    own: Sequence[str],
    paths: Sequence[str],
    release: Release | None,
    former_academies: Collection[str] = (),
) -> list[Finding]:
    """Checks the files in `paths`. `own` are all of the team's .cs and .asmdef files.

    Without a release, it reports only unreadable files and the comments that an upgrade left.
    """
    uses, findings = ApiUses(files, [path for path in own if has_suffix(path, ".cs")], former_academies), []
    changes = [change for change in api_changes() if release and change.breaks_in(release)]
    vocabulary = {word for change in changes if not change.is_of_engine for word in change.words} | SDK_WORDS
    for path in paths:
        if unreadable := unreadable_script(uses, path, release):
            findings.append(unreadable)
        elif has_suffix(path, ".asmdef"):
            if release:
                findings += _assembly_findings(files, path, release)
        else:
            words = uses.words(path)
            if "migrate" in words:
                findings += _comment_findings(uses.scripts.script(path))
            if release and not words.isdisjoint(vocabulary):
                search = _ScriptCheck(uses, uses.scripts.script(path), words, release)
                findings += sorted(search.findings(changes), key=lambda finding: finding.line)
    return list(dict.fromkeys(findings))


class _ScriptCheck:
    """Finds the code in one script that does not compile with a release."""

    def __init__(self, uses: ApiUses, script: Script, words: set[str], release: Release) -> None:
        self._uses, self._script, self._words, self._release = uses, script, words, release

    def findings(self, changes: list[ApiChange]) -> Iterator[Finding]:
        for change in changes:
            for name in self._uses.of(change, self._script, self._words):
                yield self._too_new(name, change.added) if change.added else self._removed(name, name.name, change)
            if change.unmistakable_words:
                yield from self._possible_uses(change)
        yield from self._moved_namespaces(changes)
        yield from self._missing_methods()
        yield from self._indexed_parameters()
        yield from self._changed_engine_types()
        yield from self._helpers_without_parameter()

    def _removed(self, node: Node, use: str, change: ApiChange) -> Finding:
        form = "This form of " if change.followed_by or change.preceded_by else ""
        message = f"{form}`{use}` no longer compiles from ML-Agents {change.since.partition('-')[0]} on."
        return self._finding("api-removed", node, message, change.advice(use, self._release), use)

    def _too_new(self, node: Node, version: str) -> Finding:
        message = f"`{node.name}` came with ML-Agents {version}, so it does not compile with {self._release}."
        help = f"Upgrade the project with `--to latest`, or to any other release from {version} on."
        return self._finding("api-too-new", node, message, help, node.name)

    def _finding(self, code: str, node: Node, message: str, help: str, subject: str) -> Finding:
        finding = error(code, Location(self._script.path, node.line), message, help, subject)
        if self._uses.options.may_be_switched_off(node):
            return replace(finding, severity="note", message=f"{message} It stands under an #if that may be off.")
        return finding

    def _possible_uses(self, change: ApiChange) -> Iterator[Finding]:
        """Yields a warning for each old Agent member that is used on an object of unknown type."""
        uses = self._uses
        for name in self._script.identifiers(*change.unmistakable_words & self._words):
            if receiver_of(access_of(name)) and not uses.owner_of(name) and not is_declared_here(name):
                message = (
                    f"If this is an agent's `{name.name}`, it no longer compiles from ML-Agents {change.since} on."
                )
                where = Location(self._script.path, name.line)
                yield warning("api-removed", where, message, change.advice(name.name, self._release), name.name)

    def _moved_namespaces(self, changes: list[ApiChange]) -> Iterator[Finding]:
        # Nearly every script has the right namespace, and a text search shows that without parsing it.
        written = {found.decode() for found in _DOTTED.findall(self._script.source)}
        if not any(moved_namespace(name, self._release) for name in written):
            return
        for name in dotted_names(self._script):
            text = name.text.removeprefix("global::")
            moved = moved_namespace(text, self._release)
            if not moved or (text.startswith(OLD_NAMESPACE) and self._means_own_namespace(text)):
                continue
            message = f"`{text}` does not compile with ML-Agents {self._release}."
            if not has_no_successor(text, self._release):
                yield self._finding("api-removed", name, message, f"Use {moved}.", text)
            elif not any(
                name.contains(use) for one in changes for use in self._uses.of(one, self._script, self._words)
            ):
                help = "The package has nothing of that name. Remove this, with the code that needs it."
                yield self._finding("api-removed", name, message, help, text)

    def _means_own_namespace(self, name: str) -> bool:
        """Tells whether an old namespace is still valid here, because the project declares it itself.

        The examples' helpers stay in `namespace MLAgents`. That does not help a script which expects to find Agent
        there.
        """
        names_agent = any(map(self._uses.is_sdk_type, self._script.identifiers("Agent")))
        is_misled = name == OLD_NAMESPACE and names_agent and NAMESPACE.encode() not in self._script.source
        return self._uses.scripts.declares_in(name) and not is_misled

    def _missing_methods(self) -> Iterator[Finding]:
        for interface, method, since in REQUIRED_METHODS:
            if interface in self._words and self._release.since(since):
                for declared in self._uses.classes_lacking(self._script, interface, method):
                    message = f"From ML-Agents {since} on, a class that implements {interface} needs {method}."
                    yield self._finding("api-removed", declared, message, "Add that method.", method)

    def _helpers_without_parameter(self) -> Iterator[Finding]:
        """Yields an error for each call or override of a helper that lacks its sensor or action mask parameter.

        An upgrade adds that parameter to the helpers that need it, and code from an older branch does not pass it.
        """
        for types, what in ((["VectorSensor"], "VectorSensor"), (MASK_TYPES, "action mask")):
            for late in self._uses.lacking_new_parameter(self._script, types):
                name = late.name or called_name(late).name
                message = f"`{name}` takes the {what} as its first parameter, which is missing here."
                yield self._finding("api-removed", late, message, f"Add the {what}.", name)

    def _changed_engine_types(self) -> Iterator[Finding]:
        if self._words.isdisjoint(ENGINE_WORDS):
            return
        if self._release.since("3.0.0-exp.2") and b"outputs" in self._script.source:
            for value in outputs_used_as_names(self._uses, self._script):
                message = "`Model.outputs` no longer holds strings from ML-Agents 3.0.0 on."
                yield self._finding("api-removed", value, message, "Read each output's `name`.", "outputs")
        if self._release.since("3.0") and not self._words.isdisjoint(("Tensor", "IWorker", "Worker", "WorkerFactory")):
            for access in indexed_tensors(self._uses, self._script):
                message = "A plain `Tensor` has no indexer from ML-Agents 3.0 on."
                help = "Make it a Tensor<float> or Tensor<int>. Read an output from its ReadbackAndClone."
                yield self._finding("api-removed", access, message, help, "Tensor[]")

    def _indexed_parameters(self) -> Iterator[Finding]:
        """Yields an error for each use of `[]` on EnvironmentParameters, which replaced the reset parameters."""
        if "EnvironmentParameters" not in self._words:
            return
        for access in self._script.indexings():
            if self._uses.is_a(self._uses.type_of(receiver_of(access)), ["EnvironmentParameters"]):
                message, help = "Environment parameters have no indexer.", "Use GetWithDefault(name, default)."
                yield self._finding("api-removed", access, message, f"{help} Only the trainer can set one.", "[]")


def _comment_findings(script: Script) -> Iterator[Finding]:
    """Yields a finding for each TODO(migrate) or FIXME(migrate) comment, on the line below the comment."""
    for found in _MARKER.finditer(script.with_line_feeds):
        text = " ".join(re.sub(rb"\n\s*//", b" ", found[2]).decode(errors="replace").split())
        code = _UP_TO_CODE.match(script.with_line_feeds, found.end()) or found
        where = Location(script.path, script.with_line_feeds.count(b"\n", 0, code.end()) + 1)
        help = f"Deal with it, then delete the {found[1].decode().removesuffix(':')} comment above this line."
        severity = warning if found[1].decode() == TO_REVIEW else error
        yield severity("api-changed", where, text, help, text.partition(".")[0])


def _assembly_findings(files: PlannedFiles, path: str, release: Release) -> Iterator[Finding]:
    """Yields a warning for each reference to an assembly that has been replaced, unless the new one is listed too.

    Unity skips a reference that it cannot find, so the old one does no harm by itself.
    """
    source = files.read(path)
    references = references_in_assembly(source)
    for reference in references:
        moved = moved_assembly(reference.name, release)
        if moved and moved not in (other.name for other in references):
            where = Location(path, source.count(b"\n", 0, reference.start) + 1)
            message = f"ML-Agents {release} brings no assembly {reference.name}."
            yield warning("api-removed", where, message, f"Refer to {moved}.", reference.name)
