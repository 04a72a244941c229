"""With --staged, checks that the next commit holds what was checked, and every file that it refers to."""

import re
from collections.abc import Iterator
from contextlib import suppress

from migrator.csharp.syntax import as_bytes
from migrator.findings import Finding, Location, error, warning
from migrator.mlagents.model_meta import MODEL_SUFFIXES
from migrator.project.api_uses import may_use_api
from migrator.project.context import Context
from migrator.project.git_index import Repository
from migrator.project.manifest import LOCK, MANIFEST
from migrator.project.next_commit import NEEDED_SUFFIXES, NextCommit
from migrator.project.record import RECORD_FILE
from migrator.project.relevance import could_hold_agents
from migrator.project.selection import BASELINE_FILE
from migrator.project.settings import SETTINGS_FILE, later_names
from migrator.renames.entries import classes_of_table
from migrator.results import Plan
from migrator.unity.files.listing import ASSET_SUFFIXES, INSTANCE_HOLDERS, RETIRED
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.asset import AssetError
from migrator.unity.text.intact import LFS_POINTER, merge_conflict
from migrator.wording import listed

_MOST_FILES = 3
_OWN_FILES = (SETTINGS_FILE, BASELINE_FILE, RECORD_FILE)


def check_staged(context: Context, plan: Plan) -> Iterator[Finding]:
    if not context.options.staged:
        return
    repository = Repository.of_project(context.files.project.root)
    commit = NextCommit(repository, context.files, context.script_types.scripts)
    assets = [path for path in commit.assets if not context.is_left_out(path)] if commit.former_guids else []
    users_of_former = commit.users_of(commit.former_guids, assets)
    yield from _deleted_in_use(context, commit, users_of_former)
    yield from _models_left_out(context, plan, repository)
    # With nothing staged, as in `pre-commit run --all-files`, the user wants to hear about the files on disk.
    if commit.changed and (commit.differing or commit.untracked):
        covered = _covered(context, commit).union(*users_of_former.values())
        needed = commit.needed_by(covered)
        yield from _files_left_out(context, commit, needed)
        yield from _differing(context, plan, commit, covered | needed.keys())


def _covered(context: Context, commit: NextCommit) -> set[str]:
    """Returns the files that the run would cover if the disk held just what the commit does."""
    selection = context.selection
    covered = {*selection.named, *selection.checked}
    covered.update(path for path in commit.differing if selection.is_whole_project or selection.covers(path))
    differing = [path for path in commit.differing - covered if has_suffix(path, *ASSET_SUFFIXES)]
    if differing:
        covered.update(*commit.users_of(set(map(commit.guid_of, covered)), differing).values())
    return {path for path in covered if not context.is_left_out(path)}


def _deleted_in_use(context: Context, commit: NextCommit, users_of_former: dict[str, list[str]]) -> Iterator[Finding]:
    users_by_path = commit.heirs_of_deleted_scripts()
    for guid, users in users_of_former.items():
        if commit.path_of(guid) is None:
            users_by_path.setdefault(commit.former_guids[guid], []).extend(users)
    severity = warning if MANIFEST in commit.changed else error
    for path, all_users in users_by_path.items():
        users = sorted(user for user in all_users if not context.is_left_out(user))
        is_retired = context.files.exists(f"{RETIRED}/{path}")  # The upgrade has reported what still uses it.
        if users and path.startswith("Assets/") and not is_retired:
            if commit.holds(path):
                change, help = f"changes the GUID of {path}", f"Restore {path}.meta from the last commit."
            else:
                change, help = f"deletes {path}", "Restore it and its .meta, or remove its uses in the same commit."
            message = f"This commit {change}, which is still used by {listed(users, _MOST_FILES)}."
            yield severity("deleted-file-in-use", Location(users[0]), message, help, path)


def _files_left_out(context: Context, commit: NextCommit, needed: dict[str, str]) -> Iterator[Finding]:
    for path in sorted(commit.untracked.intersection(_OWN_FILES)):
        message = "The check has read this file, but it is not staged, so others would get another result."
        yield error("file-not-staged", Location(path), message, "Stage it with `git add`.")
    for path, user in sorted(needed.items()):
        absent = next((file for file in (path, f"{path}.meta") if file in commit.untracked), None)
        if absent and has_suffix(path, *NEEDED_SUFFIXES) and not context.is_left_out(path):
            message = f"{user} needs this file, but {absent} is not staged, so others would see it as Missing."
            yield error("file-not-staged", Location(path), message, "Stage the file and its .meta with `git add`.")


def _differing(context: Context, plan: Plan, commit: NextCommit, involved: set[str]) -> Iterator[Finding]:
    """Reports the files whose version in the commit was not checked, and could give another result."""
    decisive = {*_OWN_FILES, *(model.path for model in plan.models)}
    if context.uses_mlagents:
        decisive |= {MANIFEST, LOCK}
    renames = _staged_renames(context, commit)
    for path in sorted(commit.differing):
        described = path.removesuffix(".meta")
        if context.is_left_out(described):
            continue
        is_decisive = described in decisive or _is_renamed_only_on_disk(context, commit, path, renames)
        if is_decisive or (described in involved and _could_hide_fault(context, commit, path)):
            message = "The commit holds another version of this file than the one on disk, so it was not checked."
            help = "Stage it with `git add`, or set the unstaged changes aside with `git stash --keep-index`."
            yield error("staged-file-differs", Location(path), message, help)


def _staged_renames(context: Context, commit: NextCommit) -> set[tuple[bytes, bytes]]:
    """Returns the old and the present name of each entry of [renames] that a script in this commit is about."""
    renames = set[tuple[bytes, bytes]]()
    for name, table in context.settings.renames.items():
        if any(commit.changed.intersection(owner.paths) for owner in classes_of_table(context, name)):
            renames.update((as_bytes(old), as_bytes(later_names(old, table)[-1])) for old in table)
    return renames


def _is_renamed_only_on_disk(
    context: Context, commit: NextCommit, path: str, renames: set[tuple[bytes, bytes]]
) -> bool:
    """Tells whether a file's values have a new name on disk but not in the commit, or may have, as in Git LFS.

    Such a file need not refer to the script: it can be a clip, or hold the class as a field of another.
    """
    project, staged = context.files.project, commit.contents.get(path)
    if not renames or staged is None or path not in project.files or has_suffix(path, ".cs"):
        return False
    try:
        on_disk = project.read(path)
    except AssetError:  # Another check reports a file that cannot be read.
        return False
    if staged.startswith(LFS_POINTER):
        return any(new in on_disk for _, new in renames)
    return any(_uses_of(old, staged) > _uses_of(old, on_disk) and new in on_disk for old, new in renames)


def _uses_of(name: bytes, content: bytes) -> int:
    return len(re.findall(rb"\b%s\b" % re.escape(name), content))


def _could_hide_fault(context: Context, commit: NextCommit, path: str) -> bool:
    staged, described = commit.contents.get(path, b""), path.removesuffix(".meta")
    if merge_conflict(path, staged) or _lacks_rename(context, commit, path):
        return True
    if not context.uses_mlagents:
        return False
    if has_suffix(described, ".cs"):
        versions = (staged, context.script_types.scripts.script(described).source)
        return any(map(may_use_api, versions)) or _concerns_agents(context, described, commit.guid_of(described))
    # An agent may be in only one of the two versions.
    in_commit = commit.guids_in(described) if has_suffix(described, *ASSET_SUFFIXES) else []
    return _concerns_agents(context, described, "") or any(
        _concerns_agents(context, commit.path_of(guid) or "", guid) for guid in in_commit
    )


def _lacks_rename(context: Context, commit: NextCommit, path: str) -> bool:
    """Tells whether an entry of [renames] or [replace] may have been applied on disk, but not in the commit."""
    settings, project = context.settings, context.files.project
    if path not in commit.contents or path not in project.files:
        return False
    if settings.replacements and set(commit.guids_in(path)) - set(project.guids_in(path)):
        return True
    old_names = [as_bytes(name) for table in settings.renames.values() for name in table]
    with suppress(AssetError):  # Another check reports a file that cannot be read.
        return any(_uses_of(name, commit.contents[path]) > _uses_of(name, project.read(path)) for name in old_names)
    return False


def _concerns_agents(context: Context, path: str, guid: str) -> bool:
    if context.script_types.package_class(guid) or has_suffix(path, *MODEL_SUFFIXES):
        return True
    if path not in context.files.project.files:  # No check can tell what a file is that is no longer on disk.
        return has_suffix(path, ".cs", *INSTANCE_HOLDERS)
    return could_hold_agents(context, path)


def _models_left_out(context: Context, plan: Plan, repository: Repository) -> Iterator[Finding]:
    project = context.files.project
    users = {model.path: project.dependents([model.path], context.selection.checked) for model in plan.models}
    models = [
        path for path in users if users[path] and path.startswith("Assets/") and path not in project.listing.linked
    ]
    files = {project.root / path: (path, model) for model in models for path in (model, f"{model}.meta")}
    assets = {project.root / user: user for model in models for user in users[model]}
    absent = set(repository.not_staged([*files, *assets])) if files else set()
    reported = set()
    for path, model in (names for file, names in files.items() if file in absent):
        user = min((user for user in users[model] if project.root / user not in absent), default=None)
        if user and model not in reported:
            reported.add(model)
            message = f"{user} refers to this model, but {path} is not staged, so others would see it as Missing."
            help = "Stage the model and its .meta with `git add`. If Git ignores them, correct .gitignore first."
            yield error("model-not-staged", Location(model), message, help)
