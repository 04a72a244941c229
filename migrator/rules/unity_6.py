"""The rule `unity-6` mends the code that Unity 6 does not compile and that its API Updater leaves."""

from migrator.csharp.edits import LineMap, ScriptEdit, UnsafeEditError
from migrator.mlagents.editors import UNITY_6, needs_unity_6
from migrator.planning.planner import Planner
from migrator.project.unity_6.search import OBSOLETE, Unity6Search


def mend_scripts(planner: Planner) -> None:
    context = planner.context
    if not needs_unity_6(context.target.release):
        return
    search = Unity6Search(context.files)
    strict_options: dict[str, int] = {}
    for path in search.paths:
        if not planner.may_write(path) or context.is_left_out(path):
            continue
        edit = None
        for problem in search.problems(path, UNITY_6):
            if search.options.is_compiled(problem.node, UNITY_6) is False:
                continue
            if problem.mend:
                edit = edit or ScriptEdit(problem.node.script)
                problem.mend(edit)
            elif not problem.since and (where := search.options.where_warning_is_error(path, OBSOLETE)):
                strict_options[where.path] = where.line
        if edit:
            _plan(planner, edit)
    for path, line in sorted(strict_options.items()):
        if planner.may_write(path):
            _allow_obsolete_names(planner, path, line)


def _allow_obsolete_names(planner: Planner, path: str, line: int) -> None:
    """Keeps a csc.rsp from turning the warnings for names that have become obsolete into errors."""
    options = planner.context.files.read(path)
    newline = b"\r\n" if b"\r\n" in options else b"\n"
    if not options.endswith(b"\n"):
        options += newline
    message = "Kept warnings about obsolete names from being errors, since the scripts use some that Unity 6 marks so"
    planner.edit_file(path, options + b"-warnaserror-:%d" % OBSOLETE + newline, [(line, message)])


def _plan(planner: Planner, edit: ScriptEdit) -> None:
    script = edit.script
    try:
        content = edit.result()
    except UnsafeEditError:  # The check of the scripts then reports each place.
        return
    lines = LineMap(planner.original_context.files.read(script.path), script.source)
    planner.edit_file(script.path, content, [(lines.earlier_line(line), message) for line, message in edit.changes])
