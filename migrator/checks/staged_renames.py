"""With --staged, stops a commit that renames a serialized field and would lose its saved values."""

from collections import Counter
from collections.abc import Iterator

from migrator.csharp.outline import Member
from migrator.findings import Finding, error
from migrator.project.context import Context
from migrator.project.git_index import Repository
from migrator.project.settings import SETTINGS_FILE
from migrator.renames.entries import Entries
from migrator.renames.in_commit import renames_in_commit
from migrator.renames.losses import Loss, Losses
from migrator.renames.rename import Rename
from migrator.results import Plan
from migrator.wording import counted, listed

_MOST_FILES = 3


def check_staged_renames(context: Context, _plan: Plan) -> Iterator[Finding]:
    if not context.options.staged:
        return
    project = context.files.project
    repository = Repository.of_project(project.root)
    scripts = [change for change in repository.staged_changes(project.root, [".cs"]) if change.path in project.files]
    if not scripts:
        return
    versions = dict(zip((change.path for change in scripts), repository.contents_of(scripts), strict=True))
    staged = context.with_contents({path: after for path, (_, after) in versions.items()})
    entries = Entries(staged).renames
    renames = {
        rename: old_field
        for rename, old_field in renames_in_commit(staged.classes, versions)
        if not context.is_left_out(rename.where.path)
    }
    if renames:
        losses = Losses(staged, repository, renames, entries).by_rename
        yield from (_finding(context, rename, renames[rename], loss) for rename, loss in losses.items() if loss)


def _finding(context: Context, rename: Rename, old_field: Member, loss: Loss) -> Finding:
    is_attribute_deleted = old_field["saved_as"] != rename.old_keys[0]
    if is_attribute_deleted:
        change = f'deletes [FormerlySerializedAs("{rename.old_keys[0]}")] from {rename.owner.name}.{rename.new_name}'
    else:
        change = f"renames {rename.subject} to {rename.new_name}"
    message = f"This commit {change}, {_damage(loss)}."
    return error("rename-loses-values", rename.where, message, _help(context, rename, loss), rename.subject)


def _damage(loss: Loss) -> str:
    counts = Counter(path for path, _ in loss.values)
    if not counts:
        return f"and may lose values in {listed(loss.unreadable, _MOST_FILES)}, which cannot be read"
    files = listed((f"{path} ({count})" for path, count in counts.most_common()), _MOST_FILES)
    return f"which loses {counted(counts.total(), 'saved value')} in {counted(len(counts), 'file')}: {files}"


def _help(context: Context, rename: Rename, loss: Loss) -> str:
    """Returns what to do, followed by the lines to paste. A table that migrate.toml has already is not repeated."""
    advice = []
    if loss.overwritten:
        files = listed(sorted(loss.overwritten), _MOST_FILES)
        advice.append(f"Unity has already dropped the values in {files}, so restore them from the last commit.")
    if loss.is_declared:
        return " ".join([*advice, "If you have reset them on purpose, commit with --no-verify."])
    owner, tables = rename.owner, context.settings.renames
    table = owner.full_name if owner.full_name in tables else context.classes.shortest_name(owner)
    header = f"[renames.{_toml_key(table)}]"
    entry = f'{_toml_key(rename.old_name)} = "{rename.new_name}"'
    target = "" if rename.new_key == rename.new_name else "field: "
    attribute = f'[{target}UnityEngine.Serialization.FormerlySerializedAs("{rename.old_keys[0]}")]'
    place = f"{header} in {SETTINGS_FILE}" if table in tables else SETTINGS_FILE
    if rename.new_name in tables.get(table, ()):  # The field gets an earlier name back.
        place += f", in place of the one for {rename.new_name}"
    advice.append(f"Put the attribute on the field, or add the entry to {place}.")
    advice.append("For a new field, commit with --no-verify.")
    lines = [attribute, entry] if table in tables else [attribute, header, entry]
    return "\n".join([" ".join(advice), *lines])


def _toml_key(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else f'"{name}"'
