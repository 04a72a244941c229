"""Reports the code that Unity 6 does not compile because of Unity's own changes, and that its API Updater leaves."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from migrator.findings import Finding, Location, error
from migrator.mlagents.editors import UNITY_6, needs_unity_6
from migrator.mlagents.releases import Release
from migrator.project.context import Context
from migrator.project.late_files import with_rewrite_advice
from migrator.project.unity_6.problem import Problem
from migrator.project.unity_6.search import Unity6Search
from migrator.unity.suffixes import has_suffix


def unity_findings(context: Context, paths: Sequence[str], release: Release | None) -> Iterator[Finding]:
    """Checks these scripts for the project's editor, or for the first Unity 6 if it has yet to move there."""
    if not (release and needs_unity_6(release)):
        return
    present = context.packages.editor
    has_moved = present is not None and present.since(UNITY_6)
    editor = str(present) if has_moved else UNITY_6
    search = Unity6Search(context.files)
    for path in (path for path in paths if has_suffix(path, ".cs")):
        for problem in search.problems(path, editor):
            is_compiled = search.options.is_compiled(problem.node, editor)
            # In a project that Unity 6 has opened, an uncertain name is far more likely to be a package's.
            if is_compiled is not False and (problem.is_certain or not has_moved):
                yield _finding(context, problem, bool(is_compiled))


def _finding(context: Context, problem: Problem, is_compiled: bool) -> Finding:
    if problem.since:
        message = f"`{problem.subject}` does not compile from Unity {problem.since} on. {problem.reason}".rstrip()
        help = problem.help
    else:
        message = f"`{problem.subject}` is obsolete in Unity 6, and csc.rsp makes that warning an error."
        help = "Replace it, or add the line -warnaserror-:618 to csc.rsp."
    where = Location(problem.node.script.path, problem.node.line)
    finding = error("unity-api-removed", where, message, help, problem.subject)
    if (problem.mend or not problem.since) and not context.is_upgrade and not context.skips("unity-6"):
        finding = with_rewrite_advice(context, finding)
    if not is_compiled:
        return replace(finding, severity="note", message=f"{message} An #if or its assembly may switch it off.")
    if not problem.is_certain:
        return replace(finding, severity="warning", message=f"{message} That is, unless it comes from a package.")
    return finding
