"""The rule `unused-examples` retires those of Unity's examples that are broken and that the team does not use.

Only a finished plan shows which those are. So `pipeline.py` plans the upgrade once more, on the project without
their files, and this rule adds their moves to that plan.
"""

from pathlib import PurePosixPath

from migrator.findings import Location, note, warning
from migrator.planning.planner import Planner
from migrator.planning.retire import retire
from migrator.project.examples import Examples
from migrator.project.sdk_copy import example_folder
from migrator.wording import counted, listed

_MOST_NAMED = 6


def retire_examples(planner: Planner) -> None:
    paths, causes = planner.context.retirement
    if not paths:
        return
    destination = retire(planner, paths)
    folders = sorted(set(filter(None, map(example_folder, paths))))
    count = counted(sum(not path.endswith(".meta") for path in paths), "file")
    message = (
        f"{count} of Unity's examples ({listed((PurePosixPath(folder).name for folder in folders), _MOST_NAMED)}) "
        f"cannot be upgraded, or belong to an example that cannot. Nothing of yours uses them, so they move to "
        f"{destination}/."
    )
    help = f"If you had changed Unity's examples, look through those in {destination}/. -v says why each one left."
    planner.report(warning("example-retired", Location(str(PurePosixPath(folders[0]).parent)), message, help))
    examples = Examples(planner.context, planner.context.files)
    for path, cause in {cause.path: cause for cause in reversed(causes)}.items():
        if examples.is_unitys(path):
            message = f"This file of Unity's examples moves to {destination}/. {cause.message}"
            severity, help = note, "Nothing to do, unless you need this example."
        else:
            message = f"Nothing uses this file, which lies among Unity's examples but may be yours. {cause.message}"
            severity, help = (
                warning,
                f"If you need it, move {destination}/{path} back with its .meta, and fix it.",
            )
        planner.report(severity("example-retired", Location(path), message, help))
