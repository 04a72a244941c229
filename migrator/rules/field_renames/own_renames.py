"""Gives saved values the new names of a team's own fields, in every kind of file that holds them.

The same search serves ML-Agents' own fields in presets and clips, which the rules for components do not reach.
"""

from collections import defaultdict
from collections.abc import Iterator

from migrator.findings import Finding
from migrator.planning.planner import Planner
from migrator.project.context import Context
from migrator.renames.entries import Entries, refusal
from migrator.renames.obstacles import obstacles
from migrator.renames.rename import Rename, RenameTable, declared_renames
from migrator.renames.survey import Survey
from migrator.renames.value_files import is_named, value_files
from migrator.renames.verdicts import Verdict, verdicts
from migrator.rules.field_renames import former_names, own_findings
from migrator.serialization.follow import Follower
from migrator.serialization.places import Place
from migrator.serialization.reader import Reader, checksum
from migrator.serialization.saved_class import SavedClass
from migrator.serialization.spelling import respell
from migrator.unity.text.asset import Asset, AssetError
from migrator.unity.text.splices import Splice, spliced

_REASONS = {"entry": "migrate.toml lists", "attribute": "the script declares", "package": "ML-Agents did"}


def rename_fields(planner: Planner) -> None:
    context = planner.context
    entries = Entries(context)
    if context.selection.covers_scripts:
        planner.report(*entries.outdated_findings())
    renames = [*entries.renames, *former_names.renames_to_make(context), *_package_renames(context)]
    if renames:
        _Renaming(planner, renames).plan()


class _Renaming:
    def __init__(self, planner: Planner, renames: list[Rename]) -> None:
        self._planner, self._context, self._renames = planner, planner.context, renames
        self._table = RenameTable(renames)
        follower = Follower(self._context.classes, self._table.field_for)
        self._survey = Survey(self._context, Reader(self._context.files, follower, self._table.by_old_key))
        self._held: set[Rename] = set()

    def plan(self) -> None:
        context, planner = self._context, self._planner
        is_everywhere = self._search()
        found = self._verdicts_by_rename()
        entries = [rename for rename in self._renames if rename.source == "entry"]
        if is_everywhere:
            planner.report(*(finding for rename in entries for finding in self._check_entry(rename, found)))
        made = {
            path: [verdict for group in groups for verdict in verdicts(group, self._table, self._is_made)]
            for path, groups in self._survey.groups.items()
        }
        try:
            contents = {path: self._new_content(path, in_file) for path, in_file in made.items() if in_file}
        except AssetError as failure:
            planner.report(failure.finding)
            return
        for path, content in contents.items():
            planner.report(*own_findings.about_values(made[path]))
            if content:
                planner.edit_file(path, content, _changes(made[path]))
        if context.options.former_names:
            for rename in (rename for rename in self._renames if rename.source == "attribute"):
                left = [verdict for verdict in found[rename] if not self._is_settled(rename, verdict)]
                planner.report(*former_names.advice(context, rename, left, self._survey.unreadable_for(rename)))

    def _search(self) -> bool:
        """Searches the files under the run's paths, and all others if they may be needed. Tells whether they were."""
        context, selection = self._context, self._context.selection
        entries = [rename for rename in self._renames if rename.source == "entry"]
        if not (entries or context.options.former_names or context.is_upgrade):
            self._survey.search(sorted(context.rewritable))
            return False
        is_due = context.options.former_names or selection.is_whole_project
        if not is_due and selection.named.isdisjoint(path for rename in entries for path in rename.owner.paths):
            self._survey.search(value_files(context, only_named=True))
            if not any(map(self._verdicts_by_rename().get, entries)):
                return False
        self._survey.search(value_files(context))
        return True

    def _verdicts_by_rename(self) -> defaultdict[Rename, list[Verdict]]:
        """Returns what each rename would do if it could be made in every file."""
        found = defaultdict(list)
        for group in (group for groups in self._survey.groups.values() for group in groups):
            for verdict in verdicts(group, self._table):
                for rename in verdict.renames:
                    found[rename].append(verdict)
        return found

    def _check_entry(self, rename: Rename, found: defaultdict[Rename, list[Verdict]]) -> Iterator[Finding]:
        """Holds an entry back unless all of its values can move, and reports why."""
        moving = [verdict.place for verdict in found[rename] if verdict.outcome == "moves"]
        if not rename.has_field:
            self._held.add(rename)
            yield refusal(rename, has_values=bool(moving))
            return
        same_entry = (other for other in self._renames if other.source == "entry" and other.where == rename.where)
        rivals = [other.owner for other in same_entry if other.old_keys == rename.old_keys and _moves_any(found[other])]
        if len({owner for owner in rivals if owner.name == rename.owner.name}) > 1:
            self._held.add(rename)
            yield own_findings.ambiguous_class(rename, rivals)
            return
        places = [(place.where, place.kind == "override") for place in moving]
        change = f"rename {rename.subject} to {rename.new_name}"
        is_held, findings = obstacles(
            self._context, change, rename.subject, places, self._survey.unreadable_for(rename)
        )
        if is_held:
            self._held.add(rename)
        yield from findings

    def _is_made(self, rename: Rename, place: Place) -> bool:
        context, path = self._context, place.where.path
        if not self._planner.may_write(path) or rename in self._held:
            return False
        if rename.source == "entry":
            return True
        if rename.source == "package":
            return place.kind in ("preset", "curve") and is_named(context, path)
        return is_named(context, path) if context.options.former_names else path in context.rewritable

    def _is_settled(self, rename: Rename, verdict: Verdict) -> bool:
        """Tells whether a value no longer depends on its old name once this run has written its files."""
        if verdict.outcome == "moves":
            return self._is_made(rename, verdict.place)
        return verdict.outcome != "stays"  # Where the new name is saved too, Unity reads that.

    def _new_content(self, path: str, in_file: list[Verdict]) -> bytes | None:
        asset = Asset(path, self._context.files.read(path))
        splices = [splice for verdict in in_file for splice in _splices(asset, verdict)]
        return spliced(asset, splices) if splices else None


def _package_renames(context: Context) -> list[Rename]:
    classes = list(context.classes.library.values()) if context.is_upgrade else []
    inner = [saved.type for owner in classes for saved in owner.own_fields if isinstance(saved.type, SavedClass)]
    return [rename for owner in dict.fromkeys([*classes, *inner]) for rename in declared_renames(owner, "package")]


def _moves_any(found: list[Verdict]) -> bool:
    return any(verdict.outcome == "moves" for verdict in found)


def _splices(asset: Asset, verdict: Verdict) -> Iterator[Splice]:
    place = verdict.place
    if verdict.outcome == "moves":
        yield Splice(*place.span, respell(asset, place.span, verdict.new_path))
        yield from (Splice(*span, b"%d" % checksum(verdict.new_path)) for span in place.checksums)
    elif verdict.outcome == "repeats" and place.entry:
        yield Splice(*place.entry, b"")


def _changes(in_file: list[Verdict]) -> Iterator[tuple[int, str]]:
    for place, renames, outcome, *_ in in_file:
        what = "" if place.kind == "value" else f" in {'an' if place.kind == 'override' else 'a'} {place.kind}"
        for rename in renames:
            if outcome == "moves":
                reason = _REASONS[rename.source]
                yield place.where.line, f"Renamed {rename.subject} to {rename.new_name}{what}, as {reason}"
            elif outcome == "repeats" and place.entry:
                yield place.where.line, f"Removed an override of {rename.subject} that its successor repeats"
