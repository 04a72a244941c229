"""Makes a model file an asset of the project, as dragging it into Unity's Project window would."""

import os
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import runtime
from migrator.agents.model_references import References
from migrator.cache import digest
from migrator.findings import MigrateError
from migrator.mlagents.model_meta import MODEL_SUFFIXES, meta_file
from migrator.planning.planner import Planner
from migrator.project.context import Context
from migrator.project.selection import as_listed, folded
from migrator.unity.files.project_files import guid_in
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.values import Reference
from runtime.limits import MAX_FILE_BYTES


class ModelAsset(NamedTuple):
    path: str
    """Its path in the project, once the plan is applied."""
    reference: Reference


def import_model(planner: Planner, file: Path, folder: str) -> ModelAsset:
    """Plans what the project still lacks of the model. One from outside its assets is copied into `folder`."""
    context = planner.context
    # What is wrong with a .bytes file depends on its content, so that is left to the check of the model.
    if not has_suffix(file.name, *MODEL_SUFFIXES, ".bytes"):
        raise MigrateError(f"Unity does not import {file} as a model. Give it the suffix .onnx or .nn.")
    path = _listed_path(context, file) or _plan_copy(planner, file, folder)
    meta = f"{path}.meta"
    if not planner.context.files.exists(meta):
        guid = digest(path.encode(errors="surrogateescape") + planner.context.files.read(path))[:32]
        content = meta_file(guid, context.target.judged_against, is_nn=has_suffix(path, ".nn"))
        planner.add_file(meta, content, "Added the model's .meta")
    files = planner.context.files
    guid = guid_in(files.read(meta))
    if files.path_of(guid) != path:
        cause = f"has the same GUID as {files.path_of(guid)}" if guid else "holds no GUID that can be read"
        raise MigrateError(f"{meta} {cause}. Restore it, or delete it to get a new one.")
    return ModelAsset(path, References(planner.context).reference_to(path))


def _listed_path(context: Context, file: Path) -> str | None:
    """Returns the file's path among those that Unity imports, if it is one of them."""
    project = context.files.project
    # A folder of the project may be a link to somewhere else, or the way to the project may lead through one.
    spellings = (Path(os.path.abspath(file)), file.parent.resolve() / file.name)  # noqa: PTH100 (keeps links)
    inside = (path.relative_to(project.root) for path in spellings if path.is_relative_to(project.root))
    listed = (as_listed(project.root, path) for path in inside)
    return next((path for path in listed if path in project.files), None)


def _plan_copy(planner: Planner, file: Path, folder: str) -> str:
    """Returns the path of the copy, which may be an earlier one. No file is replaced, as others may use it."""
    if file.stat().st_size > MAX_FILE_BYTES:
        raise MigrateError(f"{file} is over the limit of {MAX_FILE_BYTES // 2**20} MiB for a model. Name another file.")
    if _has_weights_beside_it(file):
        raise MigrateError(f"{file} keeps its weights in another file. Copy both into Assets, and assign that copy.")
    project, content = planner.context.files.project, file.read_bytes()
    alike = project.with_suffix(file.suffix.lower())
    same_size = (path for path in alike if project.size_of(path) == len(content))
    if earlier := next((path for path in same_size if project.read(path) == content), None):
        return earlier
    taken = {folded(entry.name).removesuffix(".meta") for entry in (project.root / folder).iterdir()}
    stem = file.stem.lstrip(".") or "Model"  # Unity ignores a file whose name starts with a dot.
    names = (f"{stem}-{number}{file.suffix}" if number > 1 else stem + file.suffix for number in count(1))
    path = str(PurePosixPath(folder, next(name for name in names if folded(name) not in taken)))
    planner.add_file(path, content, f"Copied {file.name} into the project")
    return path


def _has_weights_beside_it(file: Path) -> bool:
    from migrator.models.loaded import LoadedModel

    try:
        return LoadedModel(file, "").has_external_data
    except runtime.ModelError:  # The check of the model reports it.
        return False
