"""Finds the saved values that the renames in a commit lose."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field

from migrator.csharp.outline import Member
from migrator.project.context import Context
from migrator.project.git_index import Repository
from migrator.renames.defaults import is_default
from migrator.renames.rename import Rename, RenameTable
from migrator.renames.survey import Survey
from migrator.renames.value_files import OBJECT_HOLDERS, value_files
from migrator.renames.verdicts import verdicts
from migrator.serialization.follow import Follower
from migrator.serialization.places import Group, Place
from migrator.serialization.reader import Reader
from migrator.unity.text.asset import Asset, AssetError
from migrator.unity.text.intact import require_text
from migrator.unity.text.values import Block


@dataclass
class Loss:
    """What one rename loses. It is false if nothing is lost."""

    is_declared: bool
    """Whether an attribute or an entry covers the rename. It then loses only what Unity has dropped already."""
    values: dict[tuple[str, Hashable], None] = field(default_factory=dict)
    """The file and the address of each value, in the order in which they were found."""
    overwritten: set[str] = field(default_factory=set)
    """The files that Unity has already saved again without the value."""
    unreadable: list[str] = field(default_factory=list)
    """The files that may have such a value, and cannot be searched."""

    def __bool__(self) -> bool:
        return bool(self.values or self.unreadable)


class Losses:
    """Searches the project for what each rename loses.

    `renames` gives the old field of each rename in the commit. `entries` are the renames that migrate.toml lists.
    """

    def __init__(
        self, context: Context, repository: Repository, renames: Mapping[Rename, Member], entries: list[Rename]
    ) -> None:
        self._old_fields, self._scripts = renames, context.classes.scripts
        self._table, self._with_entries = RenameTable(renames), RenameTable([*renames, *entries])
        self._names = {key for rename in renames for key in (*rename.old_keys, rename.new_key)}
        listed = RenameTable(entries)
        self.by_rename = {
            rename: Loss(rename.source == "attribute" or bool(listed.of(rename.owner, rename.old_keys[0])))
            for rename in renames
        }
        undeclared = {rename: loss for rename, loss in self.by_rename.items() if not loss.is_declared}
        paths = {path for path in value_files(context) if not context.is_left_out(path)}
        staged = repository.staged_changes(context.files.project.root, OBJECT_HOLDERS)
        changes = [one for one in staged if one.path in paths]
        now = self._survey(context, sorted(paths) if undeclared else [change.path for change in changes])
        for rename, place in self._with_old_name(now):
            if rename in undeclared:
                undeclared[rename].values[place.where.path, place.address] = None
        for rename, loss in undeclared.items():
            loss.unreadable = [file.path for file in now.unreadable_for(rename)]
        versions = repository.contents_of(changes)
        earlier = {change.path: before for change, (before, _) in zip(changes, versions, strict=True)}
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
        source = group.component or Block()
        if place.kind == "override" and rename.new_key in source:  # The instance falls back on its prefab's value.
            return bool(source[rename.new_key] != place.value)
        if self._is_new_default(rename, place):
            return False
        # Whoever gives the field another initial value wants that in the objects that had the old one.
        new_field = rename.owner.fields[rename.new_key].member
        follows_initial_value = place.kind != "override" and new_field is not None and new_field["initial_value"]
        return not (follows_initial_value and is_default(place.value, self._old_fields[rename], self._scripts))

    def _is_new_default(self, rename: Rename, place: Place) -> bool:
        new_field = rename.owner.fields[rename.new_key].member
        return new_field is not None and is_default(place.value, new_field, self._scripts)

    def _add_overwritten(self, context: Context, now: Survey, earlier: dict[str, bytes]) -> None:
        """Adds the last commit's values that the new field's default has replaced. One that was set again is safe."""
        current = {
            (path, place.address): place for path in earlier for group in now.groups[path] for place in group.places
        }
        for rename, old in self._with_old_name(self._survey(context.with_contents(earlier), list(earlier))):
            key = old.where.path, old.address
            new = current.get(key)
            if new is None or new.kind != "value" or new.path == old.path:
                continue
            if new.value != old.value and self._is_new_default(rename, new):
                self.by_rename[rename].values[key] = None
                self.by_rename[rename].overwritten.add(old.where.path)


def _is_text(path: str, content: bytes) -> bool:
    """Tells whether a file of the last commit can be searched. Git may hold only an LFS pointer to it."""
    try:
        require_text(Asset(path, content))
    except AssetError:
        return False
    return True
