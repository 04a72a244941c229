"""Moves files out of Unity's sight, into the folder ML-Agents-retired at the project's root."""

import itertools
import os
from collections.abc import Collection

from migrator.planning.planner import Planner
from migrator.unity.files.listing import RETIRED


def retire(planner: Planner, paths: Collection[str]) -> str:
    """Moves the files unchanged, all of them or none, and returns the folder in which they keep their old paths."""
    root = planner.context.files.project.root
    names = itertools.chain([RETIRED], (f"{RETIRED}/{number}" for number in itertools.count(2)))
    folder = next(name for name in names if not any(os.path.lexists(root / name / path) for path in paths))
    first = f"{folder}/{min(paths)}"
    for path in sorted(paths):
        planner.move_file(path, f"{folder}/{path}")
        planner.add_dependency(f"{folder}/{path}", [first])
        planner.add_dependency(first, [f"{folder}/{path}"])
    return folder
