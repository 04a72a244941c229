"""With --staged, stops a commit that renames a serialized field and would lose its saved values."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace

from migrator.csharp.outline import Member
from migrator.findings import Finding, error
from migrator.project.context import Context
from migrator.project.git_index import Repository
from migrator.project.script_types import ScriptTypes
from migrator.project.settings import SETTINGS_FILE
from migrator.renames.defaults import is_default
from migrator.renames.entries import Entries
from migrator.renames.in_commit import renames_in_commit
from migrator.renames.rename import Rename, RenameTable
from migrator.renames.survey import Survey
from migrator.renames.value_files import OBJECT_HOLDERS, value_files
from migrator.renames.verdicts import verdicts
from migrator.results import Plan
from migrator.serialization.follow import Follower
from migrator.serialization.places import Group, Place
from migrator.serialization.reader import Reader
from migrator.unity.text.asset import Asset, AssetError
from migrator.unity.text.intact import require_text
from migrator.unity.text.values import Block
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
    staged = _with_contents(context, {path: after for path, (_, after) in versions.items()})
    entries = Entries(staged).renames
    listed_renames = RenameTable(entries)
    renames = {
        rename: old_field
        for rename, old_field in renames_in_commit(staged.classes, versions)
        if not listed_renames.of(rename.owner, rename.old_keys[0]) and not context.is_left_out(rename.where.path)
    }
    if renames:
        losses = _Losses(staged, repository, renames, entries)
        yield from (_finding(context, rename, losses) for rename in renames if losses.places[rename])


class _Losses:
    """The values that each rename loses. One that the field starts with, before or after the commit, is no loss."""

    def __init__(
        self, context: Context, repository: Repository, renames: dict[Rename, Member], entries: list[Rename]
    ) -> None:
        self._old_fields, self._scripts = renames, context.classes.scripts
        self._table, self._with_entries = RenameTable(renames), RenameTable([*renames, *entries])
        self._names = {key for rename in renames for key in (*rename.old_keys, rename.new_key)}
        self.places = defaultdict[Rename, dict[Hashable, Place]](dict)
        self.overwritten = defaultdict[Rename, set[str]](set)
        """The files that Unity has already saved again without the value."""
        paths = [path for path in value_files(context) if not context.is_left_out(path)]
        now = self._survey(context, paths)
        for rename, place in self._with_old_name(now):
            self.places[rename][place.where.path, place.address] = place
        changes = repository.staged_changes(context.files.project.root, OBJECT_HOLDERS)
        changed = [change for change in changes if change.path in now.groups]
        earlier = {
            change.path: before for change, (before, _) in zip(changed, repository.contents_of(changed), strict=True)
        }
        self._add_overwritten(context, now, {path: old for path, old in earlier.items() if _is_text(path, old)})

    def _survey(self, context: Context, paths: list[str]) -> Survey:
        follower = Follower(context.classes, self._with_entries.field_for)
        survey = Survey(context, Reader(context.files, follower, self._names))
        survey.search(paths)
        return survey

    def _with_old_name(self, survey: Survey) -> Iterator[tuple[Rename, Place]]:
        groups = (group for in_file in survey.groups.values() for group in in_file)
        for group in groups:
            for place, renames, outcome, *_ in verdicts(group, self._table):
                if outcome == "moves":
                    yield from ((rename, place) for rename in renames if self._is_lost(rename, place, group))

    def _is_lost(self, rename: Rename, place: Place, group: Group) -> bool:
        if place.kind == "curve" or len(place.steps) > 1:
            return True
        if place.kind == "override":  # The instance falls back on the value that its prefab has.
            source = group.component or Block()
            if rename.new_key in source:
                return bool(source[rename.new_key] != place.value)
            return not self._is_new_default(rename, place)
        was_default = is_default(place.value, self._old_fields[rename], self._scripts)
        return not was_default and not self._is_new_default(rename, place)

    def _is_new_default(self, rename: Rename, place: Place) -> bool:
        field = rename.owner.fields[rename.new_key].member
        return field is not None and is_default(place.value, field, self._scripts)

    def _add_overwritten(self, context: Context, now: Survey, earlier: dict[str, bytes]) -> None:
        """Adds the last commit's values that the new field's default has replaced. One that was set again is safe."""
        current = {
            (path, place.address): place for path in earlier for group in now.groups[path] for place in group.places
        }
        for rename, old in self._with_old_name(self._survey(_with_contents(context, earlier), list(earlier))):
            key = old.where.path, old.address
            new = current.get(key)
            if new is None or new.kind != "value" or new.path == old.path:
                continue
            if new.value != old.value and self._is_new_default(rename, new):
                self.places[rename][key] = new
                self.overwritten[rename].add(old.where.path)


def _with_contents(context: Context, contents: dict[str, bytes]) -> Context:
    files = context.files.with_contents(contents)
    return replace(context, files=files, script_types=ScriptTypes(files))


def _is_text(path: str, content: bytes) -> bool:
    """The last commit may hold only a Git LFS pointer."""
    try:
        require_text(Asset(path, content))
    except AssetError:
        return False
    return True


def _finding(context: Context, rename: Rename, losses: _Losses) -> Finding:
    counts = Counter(place.where.path for place in losses.places[rename].values())
    files = listed((f"{path} ({count})" for path, count in counts.most_common()), _MOST_FILES)
    message = (
        f"This commit renames {rename.subject} to {rename.new_name}, which loses "
        f"{counted(counts.total(), 'saved value')} in {counted(len(counts), 'file')}: {files}."
    )
    return error("rename-loses-values", rename.where, message, _help(context, rename, losses), rename.subject)


def _help(context: Context, rename: Rename, losses: _Losses) -> str:
    """Returns what to do, followed by the lines to paste. A table that migrate.toml has already is not repeated."""
    owner, tables = rename.owner, context.settings.renames
    table = owner.full_name if owner.full_name in tables else context.classes.shortest_name(owner)
    header = f"[renames.{_toml_key(table)}]"
    entry = f'{_toml_key(rename.old_name)} = "{rename.new_name}"'
    target = "" if rename.new_key == rename.new_name else "field: "
    attribute = f'[{target}UnityEngine.Serialization.FormerlySerializedAs("{rename.old_keys[0]}")]'
    place = f"{header} in {SETTINGS_FILE}" if table in tables else SETTINGS_FILE
    advice = f"Put the attribute on the field, or add the entry to {place}. For a new field, commit with --no-verify."
    if overwritten := sorted(losses.overwritten[rename]):
        files = listed(overwritten, _MOST_FILES)
        advice = f"Unity has already dropped the values in {files}, so restore them from the last commit. {advice}"
    return "\n".join([advice, attribute, entry] if table in tables else [advice, attribute, header, entry])


def _toml_key(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else f'"{name}"'
