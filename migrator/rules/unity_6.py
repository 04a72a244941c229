"""The rule `unity-6` mends the code that Unity 6 does not compile and that its API Updater leaves."""

from migrator.csharp.edits import LineMap, ScriptEdit, UnsafeEditError
from migrator.mlagents.editors import UNITY_6, needs_unity_6
from migrator.planning.planner import Planner
from migrator.project.unity_6.search import Unity6Search


def mend_scripts(planner: Planner) -> None:
    context = planner.context
    if not needs_unity_6(context.target.release):
        return
    search = Unity6Search(context.files)
    for path in search.paths:
        if not planner.may_write(path) or context.is_left_out(path):
            continue
        edit = None
        for problem in search.problems(path, UNITY_6):
            if problem.mend and search.options.is_compiled(problem.node, UNITY_6) is not False:
                edit = edit or ScriptEdit(problem.node.script)
                problem.mend(edit)
        if edit:
            _plan(planner, edit)


def _plan(planner: Planner, edit: ScriptEdit) -> None:
    script = edit.script
    try:
        content = edit.result()
    except UnsafeEditError:  # The check of the scripts then reports each place.
        return
    lines = LineMap(planner.original_context.files.read(script.path), script.source)
    planner.edit_file(script.path, content, [(lines.earlier_line(line), message) for line, message in edit.changes])
