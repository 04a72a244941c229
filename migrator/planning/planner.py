"""The planner runs the rules over a project, and collects the files that they edit, add and move."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

from migrator.explain import suggest
from migrator.findings import Finding, Location, MigrateError
from migrator.planning.asset_edit import AssetEdit
from migrator.planning.asset_pass import AssetPass
from migrator.planning.holding import Holds, held_back
from migrator.planning.late_saves import held_for_late_saves
from migrator.planning.rule import Rule
from migrator.project.context import Context
from migrator.project.relevance import could_hold_agents, is_worth_reporting
from migrator.project.script_types import ScriptTypes
from migrator.results import Change, Conversion, FileWrite, Plan
from migrator.unity.asset import AssetError, bad_values_at
from migrator.unity.listing import INSTANCE_HOLDERS
from migrator.unity.mentions import is_readable
from migrator.unity.planned_files import PlannedFiles
from migrator.unity.spool import Piece, Spool, Stored

EditAsset = Callable[[Context, AssetEdit], None]
Described = Iterable[tuple[int, str]]
"""Describes a file's changes for the report, each by its line in the file on disk and a message."""


def run_rules(context: Context, rules: Sequence[Rule]) -> "Planner":
    """Runs the rules that are due. This is the only place that applies --skip and the rules' release limits."""
    names = [rule.name for rule in rules]
    for name in context.options.skip:
        if name not in names:
            raise MigrateError(f"There is no rule named {name!r}. {suggest(name, sorted(names))}")
    due = [
        rule
        for rule in rules
        if rule.name not in (*context.options.skip, *context.settings.skip)
        and context.target.release.since(rule.since)
        and (context.is_upgrade or not rule.upgrade_only)
    ]
    asset_rules = [rule for rule in due if rule.asset or rule.edits_fields]
    passes = [AssetPass(context, list(group)) for _, group in groupby(asset_rules, lambda rule: rule.edits_fields)]
    planner = _migrate_assets(context, passes)
    for rule in due:
        if rule.project:
            planner.rule = rule.name
            rule.project(planner)
    return planner


def _migrate_assets(context: Context, passes: Sequence[EditAsset]) -> "Planner":
    """Plans again without the assets that turn out not to be writable, until the plan is consistent."""
    failed: dict[str, Finding] = {}
    while True:
        planner = Planner(replace(context, rewritable=context.rewritable - failed.keys()), failed)
        for asset_pass in passes:
            planner.edit_assets(sorted(planner.context.rewritable), asset_pass, with_overriders=True)
        held = planner.sources_to_hold()
        if not held and not planner.failed_too_late():
            return planner
        failed = held | planner.failed


class Planner:
    """It holds the edits planned so far. Each method's `after` names the files that must be written first."""

    def __init__(self, context: Context, failed: dict[str, Finding]) -> None:
        self._context = self._first_context = context
        self._as_read = context.files
        self._unseen: set[str] = set()
        self.rule = ""
        """The name of the project rule that is running."""
        self.failed = dict(failed)
        """The assets that cannot be written, each with the reason."""
        self.conversions: list[Conversion] = []
        self._changes: list[Change] = []
        self._findings: list[Finding] = []
        self._partly_migrated: set[str] = set()
        self._needs = defaultdict[str, set[str]](set)
        self._dead_override_paths = defaultdict[str, set[str]](set)
        self._planned: dict[str, Stored] = {}
        self._before: dict[str, Stored | None] = {}
        self._moves: dict[str, str] = {}
        self._spool = Spool()

    @property
    def context(self) -> Context:
        """Its `files` show the project with everything that is planned so far."""
        if self._unseen:
            files = self._files(self._as_read)
            has_new_scripts = any(path.endswith(".cs") for path in self._unseen)
            script_types = ScriptTypes(files) if has_new_scripts else self._context.script_types
            self._context = replace(self._context, files=files, script_types=script_types)
            self._unseen.clear()
        return self._context

    def edit_assets(self, paths: Iterable[str], function: EditAsset, with_overriders: bool = False) -> None:
        """Edits prefabs, scenes or `.asset` files. The function sees every file as it was before this call."""
        context = self.context
        self._edit_each(context, sorted(paths), function)
        if with_overriders and self._dead_override_paths:
            self._edit_each(context, sorted(filter(self.may_write, self._possible_overriders())), function)

    def edit_file(self, path: str, content: bytes, changes: Described, after: Iterable[str] = ()) -> None:
        """Gives an existing file new content."""
        if path not in self._before:
            self._before[path] = self._spool.keep(self._as_read.read(path))
        self._plan(path, [content], after)
        self._changes += (Change(path, line, self.rule, message) for line, message in changes)

    def add_file(self, path: str, content: bytes, message: str = "Added this file", after: Iterable[str] = ()) -> None:
        """Adds a file. It is not written if one with other content turns up at that path."""
        self._before[path] = None
        self.edit_file(path, content, [(1, message)], after)

    def move_file(self, path: str, destination: str, after: Iterable[str] = ()) -> None:
        """Moves a file, as it is on disk, to a path that is free. Folders are made and emptied ones removed."""
        self._moves[destination] = path
        self._unseen.add(path)
        self.write_after(destination, after)
        self._changes.append(Change(path, 1, self.rule, f"Moved to {destination}"))

    def write_after(self, path: str, others: Iterable[str]) -> None:
        """Has a file written only once the others are, as far as the plan writes them."""
        self._needs[path].update(others)

    def report(self, *findings: Finding) -> None:
        self._findings += findings

    def may_write(self, path: str) -> bool:
        return path not in self._as_read.project.listing.linked and not self._context.settings.excludes(path)

    @property
    def planned_paths(self) -> list[str]:
        """These are all the files that the plan writes so far."""
        return [*self._planned, *self._moves]

    @property
    def left_behind(self) -> list[str]:
        """These are the assets that the run cannot bring to the target, wholly or in part."""
        context = self._first_context
        failed = (path for path in self.failed if not context.is_left_out(path) and could_hold_agents(context, path))
        folders = (found.path for found in self._as_read.project.listing.findings if found.code == "unreadable-file")
        return sorted({*failed, *(path for path in folders if not context.is_left_out(path)), *self._partly_migrated})

    def context_for_checks(self) -> Context:
        """A run that writes counts lines in the files as it leaves them. Any other counts in those on disk."""
        return (
            replace(self.context, files=self._files(None)) if self._context.options.lines_as_planned else self.context
        )

    def result(self) -> Plan:
        context, target = self._context, self._context.target
        return Plan(
            root=context.files.project.root,
            target=target.release.name,
            target_reason=target.reason,
            installed=context.installed.version if context.installed.release else None,
            installed_evidence=context.installed.evidence,
            judged_against=target.judged_against.name,
            is_preview=target.is_preview,
            validated=context.options.validate,
            strict=context.options.strict,
            assets_read=len(context.selection.checked),
            changes=sorted(self._changes, key=lambda change: (change.path, change.line)),
            writes=self._writes(),
            conversions=self.conversions,
            findings=[*target.findings, *context.packages.findings, *self._findings, *self._failures()],
            outer_folders=context.selection.outer_folders,
            is_upgrade=context.is_upgrade,
            editor=context.packages.editor.name if context.packages.editor else None,
            recheck=self._recheck(),
        )

    def failed_too_late(self) -> bool:
        """Tells whether an asset failed after edits had been planned in it, or for its sake."""
        return any(path in self._planned or self._needs.get(path) for path in self.failed)

    def sources_to_hold(self) -> dict[str, Finding]:
        """Returns the sources whose overrides, in an asset that cannot be written, would stop working."""
        if not self._dead_override_paths:
            return {}
        unwritable = (path for path in self._as_read.project.assets if path in self.failed or not self.may_write(path))
        holds = Holds(self._as_read, self._dead_override_paths, self._context.is_left_out)
        cut_off = {path for path, finding in self.failed.items() if finding.code == "truncated-asset"}
        holds.for_unwritable(unwritable, "cannot be rewritten", "Repair that file, or stop excluding it", cut_off)
        holds.for_unlisted_folders()
        holds.for_prefabs_without_guid()
        return holds.held

    def _recheck(self) -> Callable[[], dict[str, Finding]] | None:
        assets = set(self._as_read.project.assets)
        edited = (path for path, before in self._before.items() if before and path not in assets)
        package_step = [*edited, *self._moves]
        if not (self._dead_override_paths or package_step):
            return None
        return partial(held_for_late_saves, self._first_context, self._dead_override_paths, self._planned, package_step)

    def _files(self, as_read: PlannedFiles | None) -> PlannedFiles:
        return PlannedFiles(self._as_read.project, self._planned, as_read, frozenset(self._moves.values()))

    def _failures(self) -> list[Finding]:
        return [finding for finding in self.failed.values() if is_worth_reporting(self._first_context, finding)]

    def _plan(self, path: str, pieces: list[Piece], after: Iterable[str] = ()) -> None:
        self._planned[path] = self._spool.keep(*pieces)
        self._unseen.add(path)
        self.write_after(path, after)

    def _writes(self) -> list[FileWrite]:
        """Puts each file after those that it needs."""
        ordered: dict[str, tuple[str, ...]] = {}
        waiting = set(self.planned_paths)

        def visit(path: str) -> None:
            if path in waiting:
                waiting.remove(path)
                needs = sorted(self._needs[path])
                for needed in needs:
                    visit(needed)
                ordered[path] = tuple(needed for needed in needs if needed in ordered)

        for path in sorted(waiting, key=lambda path: (path in self._moves, path)):
            visit(path)
        return [self._write(path, needs) for path, needs in ordered.items()]

    def _write(self, path: str, needs: tuple[str, ...]) -> FileWrite:
        if source := self._moves.get(path):
            root = self._as_read.project.root
            return FileWrite(path, None, partial(_read_moved, root / source, root / path), needs, source)
        return FileWrite(path, self._before[path], self._planned[path], needs)

    def _possible_overriders(self) -> set[str]:
        """Looks beyond the rewritable assets. A file that cannot be read may not show its GUIDs, and may be one."""
        project = self._as_read.project
        others = set(project.assets) - self._context.rewritable
        unknown = (
            path for path in others if path.lower().endswith(INSTANCE_HOLDERS) and not is_readable(self._as_read, path)
        )
        return project.dependents(self._dead_override_paths, others).union(unknown)

    def _edit_each(self, context: Context, paths: Sequence[str], function: EditAsset) -> None:
        progress = context.progress
        for done, path in enumerate(paths):
            progress("Reading assets", done, len(paths))
            if path in self.failed:
                continue
            try:
                with bad_values_at(partial(Location, path)):
                    edit = AssetEdit(context.files, context.files.asset(path), (self.rule,))
                    function(context, edit)
                    self._keep(edit)
            except AssetError as failure:
                self.failed[path] = _blamed_on(path, failure.finding)

    def _keep(self, edit: AssetEdit) -> None:
        path = edit.asset.path
        if pieces := edit.render():
            if path not in self._before:
                self._before[path] = self._spool.keep(edit.asset.content)
            self._plan(path, pieces)
            self._changes += edit.changes
            for source in edit.write_before - {path}:
                self._needs[source].add(path)
            if edit.dead_override_paths and not path.lower().endswith(".unity"):  # Nothing overrides a scene.
                self._dead_override_paths[path] |= edit.dead_override_paths
        self._findings += edit.findings
        self._partly_migrated.update(finding.path for finding in edit.findings if finding.severity == "error")


def _read_moved(source: Path, destination: Path) -> bytes:
    return (source if source.exists() else destination).read_bytes()


def _blamed_on(path: str, finding: Finding) -> Finding:
    if finding.path == path:
        return finding
    return held_back(path, f"it takes values from {finding.path}:{finding.line}. {finding.message}", "Repair that file")
