"""Works out what a run with --staged covers, since a hook is not told of all that the commit holds."""

import re
from collections.abc import Sequence
from pathlib import Path

from migrator.mlagents.model_meta import MODEL_SUFFIXES
from migrator.project.git_index import Repository
from migrator.project.next_commit import NEEDED_SUFFIXES
from migrator.project.selection import paths_by_project
from migrator.unity.files.listing import root_above
from migrator.unity.suffixes import has_suffix

HOOK_FILES = re.compile(
    r"(?i)(\.(prefab|unity|asset|anim|controller|playable|preset|onnx|nn|bytes|sentis|cs|asmdef|meta)"
    r"|(^|/)(migrate\.toml|migrate-(baseline|record)\.json|Packages/(manifest|packages-lock)\.json))$"
)
"""The files that are worth a run. `.pre-commit-hooks.yaml` has the same pattern."""


def staged_paths_by_project(paths: Sequence[Path], ignore_strays: bool) -> dict[Path, list[str]]:
    """Works like `paths_by_project`, and adds the files of the commit that a hook would miss.

    Without a path those are all of them. So they are in a merge, where pre-commit passes only the files that both
    sides changed. Otherwise they are the deleted ones.
    """
    projects = paths_by_project(paths, ignore_strays)
    if any(path.is_dir() for path in paths):  # No hook passes a folder, so the user wants only these projects.
        for root, named in projects.items():
            named += _deleted_by_project(Repository.of_project(root).staged_deletions()).get(root, ())
        return projects
    repository = Repository.current()
    staged = repository.staged_files() if not paths or repository.is_merging else []
    staged = [file for file in staged if HOOK_FILES.search(file.as_posix())]
    on_disk = paths_by_project((file for file in staged if file.is_file()), ignore_strays=True)
    gone = _deleted_by_project([*repository.staged_deletions(), *(file for file in staged if not file.is_file())])
    for root, added in (*on_disk.items(), *gone.items()):
        projects[root] = list(dict.fromkeys([*projects.get(root, ()), *added]))
    return projects


def _deleted_by_project(files: list[Path]) -> dict[Path, list[str]]:
    """Returns the files that others can refer to among those that are gone, so that their users are checked."""
    projects: dict[Path, list[str]] = {}
    for file in files:
        is_used = has_suffix(file.name.removesuffix(".meta"), *NEEDED_SUFFIXES, ".bytes", *MODEL_SUFFIXES)
        if is_used and (root := root_above(file.parent)) and file.is_relative_to(root / "Assets"):
            projects.setdefault(root, []).append(file.relative_to(root).as_posix())
    return projects
