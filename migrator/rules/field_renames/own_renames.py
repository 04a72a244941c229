"""Gives saved values the new names of a team's own fields, in every kind of file that holds them.

The same search serves ML-Agents' own fields in presets and clips, which the rules for components do not reach.
"""

from collections import defaultdict
from collections.abc import Iterator

from migrator.planning.planner import Planner
from migrator.project.context import Context
from migrator.renames.entries import Entries, ambiguous_class, refusal, two_fields
from migrator.renames.obstacles import obstacles
from migrator.renames.rename import Rename, RenameTable, declared_renames
from migrator.renames.survey import Survey
from migrator.renames.value_files import is_named, using_scripts, value_files
from migrator.renames.verdicts import Verdict, verdicts
from migrator.rules.field_renames import former_names, own_findings
from migrator.serialization.follow import Follower
from migrator.serialization.places import Place
from migrator.serialization.reader import Reader, checksum
from migrator.serialization.saved_class import SavedClass
from migrator.serialization.spelling import respell
from migrator.unity.text.asset import Asset
from migrator.unity.text.splices import Splice

_REASONS = {"entry": "migrate.toml lists", "attribute": "the script declares", "package": "ML-Agents did"}


def rename_fields(planner: Planner) -> None:
    context = planner.context
    entries = Entries(context)
    if context.selection.covers_scripts:
        planner.report(*entries.outdated_findings())
    declared = former_names.renames_to_make(context)
    if entries.renames or declared:
        _rename_own_fields(planner, entries.renames, declared)
    if context.is_upgrade:
        renaming = _Renaming(planner, _package_renames(context))
        renaming.survey.search(using_scripts(context, context.files.with_suffix(".anim", ".playable", ".preset")))
        renaming.plan()


def _rename_own_fields(planner: Planner, entries: list[Rename], declared: list[Rename]) -> None:
    """Plans the renames of the entries and the attributes.

    It searches the whole project only when it must, so that a hook stays quick while migrate.toml keeps old entries.
    """
    context, selection = planner.context, planner.context.selection
    renaming = _Renaming(planner, [*entries, *declared])
    names_class = any(path in selection.named for rename in entries for path in rename.owner.paths)
    is_everywhere = context.options.former_names or names_class or bool(entries and selection.is_whole_project)
    if not is_everywhere:
        renaming.survey.search(value_files(context, only_named=True) if entries else sorted(context.rewritable))
        is_everywhere = bool(entries) and not renaming.verdicts_by_rename().keys().isdisjoint(entries)
    if is_everywhere:
        renaming.survey.search(value_files(context))
        renaming.check_entries(entries)
    if renaming.plan() and context.options.former_names:
        renaming.advise_on(declared)


class _Renaming:
    """Some renames, and the saved values that `survey` has found for them."""

    def __init__(self, planner: Planner, renames: list[Rename]) -> None:
        self._planner, self._context, self._table = planner, planner.context, RenameTable(renames)
        follower = Follower(self._context.classes, self._table.field_for)
        self.survey = Survey(self._context, Reader(self._context.files, follower, self._table.by_old_key))
        self._held: set[Rename] = set()

    def check_entries(self, entries: list[Rename]) -> None:
        """Holds each entry back unless all of its values can move, and reports why."""
        found = self.verdicts_by_rename()
        moving = {one: [verdict.place for verdict in found[one] if verdict.outcome == "moves"] for one in entries}
        # An entry whose table has the name of several classes is a rename for each of them.
        classes = defaultdict[str, set[str]](set)
        for rename in filter(moving.get, entries):
            classes[rename.subject].add(rename.owner.full_name)
        for rename, places in moving.items():
            namesakes = classes[rename.subject]
            if not rename.is_usable:
                is_held, findings = True, [refusal(rename, has_values=bool(places))]
            elif len(namesakes) > 1 and rename.owner.full_name not in self._context.settings.renames:
                is_held, findings = True, [ambiguous_class(rename, namesakes)]
            elif places and (rival := self._rival_value(found[rename])):
                is_held, findings = True, [two_fields(rename, rival)]
            else:
                change = f"rename {rename.subject} to {rename.new_name}"
                lines = [(place.where, place.kind == "override") for place in places]
                unreadable = self.survey.unreadable_for(rename)
                is_held, findings = obstacles(self._context, change, rename.subject, lines, unreadable)
            self._planner.report(*findings)
            if is_held:
                self._held.add(rename)

    def plan(self) -> bool:
        """Plans the edits to all files, or to none if one cannot be edited. Tells whether it did."""
        made = {
            path: [verdict for group in groups for verdict in verdicts(group, self._table, self._is_made)]
            for path, groups in self.survey.groups.items()
        }
        if not self._planner.splice_files(filter(made.get, made), lambda asset: _splices(asset, made[asset.path])):
            return False
        self._planner.report(*own_findings.about_values(verdict for in_file in made.values() for verdict in in_file))
        return True

    def advise_on(self, attributes: list[Rename]) -> None:
        found = self.verdicts_by_rename()
        for rename in attributes:
            left = [verdict for verdict in found[rename] if not self._is_settled(rename, verdict)]
            self._planner.report(*former_names.advice(self._context, rename, left, self.survey.unreadable_for(rename)))

    def verdicts_by_rename(self) -> defaultdict[Rename, list[Verdict]]:
        """Returns what each rename would do if it could be made in every file."""
        found = defaultdict(list)
        for group in (group for groups in self.survey.groups.values() for group in groups):
            for verdict in verdicts(group, self._table):
                for rename in verdict.renames:
                    found[rename].append(verdict)
        return found

    def _rival_value(self, found: list[Verdict]) -> Place | None:
        """Returns the first value that an object has for the new field, beside the one under the old name."""
        rivals = (verdict.rival for verdict in found if verdict.rival and verdict.place.kind == "value")
        return next((rival for rival in rivals if not self._context.settings.excludes(rival.where.path)), None)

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


def _package_renames(context: Context) -> list[Rename]:
    classes = list(context.classes.library.values())
    inner = [saved.type for owner in classes for saved in owner.own_fields if isinstance(saved.type, SavedClass)]
    return [rename for owner in dict.fromkeys([*classes, *inner]) for rename in declared_renames(owner, "package")]


def _splices(asset: Asset, in_file: list[Verdict]) -> Iterator[Splice]:
    for place, renames, outcome, new_path, *_ in in_file:
        if outcome == "moves":
            message = " and ".join(_description(rename, place) for rename in renames)
            yield Splice(*place.span, respell(asset, place.span, new_path), f"Renamed {message}")
            yield from (Splice(*span, b"%d" % checksum(new_path)) for span in place.checksums)
        elif outcome == "repeats" and place.entry:
            yield Splice(*place.entry, b"", f"Removed an override of {renames[-1].subject} that its successor repeats")


def _description(rename: Rename, place: Place) -> str:
    where = {"value": "", "override": " in an override"}.get(place.kind, f" in a {place.kind}")
    return f"{rename.subject} to {rename.new_name}{where}, as {_REASONS[rename.source]}"
