"""Tells which of Unity's examples can be deleted by hand without breaking anything that remains."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePosixPath

from migrator.csharp.syntax import as_bytes
from migrator.project.context import Context
from migrator.project.examples import Examples
from migrator.project.sdk_copy import example_folder
from migrator.reach import reachable
from migrator.wording import listed

_MOST_NAMED = 3


def how_to_delete(context: Context, examples: Examples, paths: Iterable[str]) -> str:
    """Returns advice on deleting the examples of these files, or nothing if something else needs each of them."""
    needs = examples.needs
    kept = set(reachable(_folders_of(examples.users), lambda folder: needs.get(folder, ())))
    unwanted = _folders_of(paths).intersection(needs) - kept
    if not unwanted:
        return ""
    top = str(min(PurePosixPath(folder).parent for folder in unwanted))
    if not kept and _holds_only(context, top, needs):
        folders, advice = set(needs), f"You can delete the folder {top}, since nothing of yours uses it."
    else:
        needed_by = defaultdict[str, set[str]](set)
        for folder, needed in needs.items():
            for other in needed:
                needed_by[other].add(folder)
        folders, advice = (
            set(reachable(unwanted, lambda folder: needed_by[folder])),
            f"You can delete {_named(unwanted)}",
        )
        if dependents := folders - unwanted:
            advice += f", but only together with {_named(dependents)}, since they share files"
        advice += "."
    sentences = [advice]
    if edited := sorted(path for path in examples.edited if example_folder(path) in folders):
        names = listed((PurePosixPath(path).name for path in edited), _MOST_NAMED)
        sentences.append(f"First save any work of yours in what differs from Unity's version: {names}.")
    return " ".join([*sentences, *_needless_usings(context, folders)])


def _folders_of(paths: Iterable[str]) -> set[str]:
    return set(filter(None, map(example_folder, paths)))


def _holds_only(context: Context, top: str, folders: Collection[str]) -> bool:
    """Tells whether all these examples lie in the folder `top`, and no other file does."""
    files = (path for path in context.files.with_suffix("") if path.startswith(f"{top}/"))
    others = [path for path in files if not example_folder(path) and not path.endswith(".meta")]
    return not others and all(folder.startswith(f"{top}/") for folder in folders)


def _named(folders: set[str]) -> str:
    names = listed(sorted(PurePosixPath(folder).name for folder in folders))
    return f"the example {names}" if len(folders) == 1 else f"the examples {names}"


def _needless_usings(context: Context, deleted: set[str]) -> Iterator[str]:
    """Yields advice on each `using` that stops compiling, because only the deleted examples declare its namespace."""
    scripts = context.script_types.team_scripts
    remaining = [path for path in scripts.paths if example_folder(path) not in deleted]

    def namespaces(paths: Iterable[str]) -> set[str]:
        return {declared["namespace"] for path in paths for declared in scripts.outlines(path)}

    staying = namespaces(remaining)
    for namespace in sorted(namespaces(set(scripts.paths).difference(remaining)) - {""}):
        is_of_package = f"{namespace}.".startswith("Unity.MLAgents.")
        if is_of_package or any(f"{other}.".startswith(f"{namespace}.") for other in staying):
            continue
        directive = re.compile(rb"(?m)^[^/\n]*\busing\s+%s\s*;" % re.escape(as_bytes(namespace)))
        if users := [path for path in remaining if directive.search(scripts.script(path).source)]:
            yield f"Then remove `using {namespace};` from {listed(users, _MOST_NAMED)}."
