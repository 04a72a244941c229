"""Collects the files that the rules edit, add and move, and shows each rule what the ones before it have planned."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from migrator.findings import Finding, Location
from migrator.planning.asset_edit import AssetEdit
from migrator.planning.blocked_prefabs import held_back
from migrator.project.context import Context
from migrator.project.record import Upgrade
from migrator.project.script_types import ScriptTypes
from migrator.results import Change, Conversion, FileWrite
from migrator.unity.files.listing import INSTANCE_HOLDERS
from migrator.unity.files.mentions import is_readable
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.files.spool import Spool, Stored
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.asset import Asset, AssetError, bad_values_at
from migrator.unity.text.splices import Splice, spliced

EditAsset = Callable[[Context, AssetEdit], None]
ChangeMessages = Iterable[tuple[int, str]]
"""A file's changes for the report, each as a line number in the file on disk and a message."""


class Planner:
    """The edits that are planned so far. Nothing here writes to the project."""

    def __init__(self, context: Context) -> None:
        self._context = self.original_context = context
        """The context from before this planner's edits."""
        self._original_files = context.files
        self._changed_since_context: set[str] = set()
        """The paths whose planned state `_context` does not show yet."""
        self.rule = ""
        """The name of the project rule that is running."""
        self.changes: list[Change] = []
        self.findings: list[Finding] = []
        self.conversions: list[Conversion] = []
        self.failed: dict[str, Finding] = {}
        """The assets that cannot be rewritten, each with the reason."""
        self.obstacles: list[Finding] = []
        """The errors that stop an upgrade unless it is forced."""
        self.dead_override_paths = defaultdict[str, set[str]](set)
        """For each prefab, the property paths whose overrides stop working once it is written."""
        self.record_entry = Upgrade(None, context.target.release.name)
        """What this run adds to migrate-record.json. The rules put here what a later run has to know."""
        self._needs = defaultdict[str, set[str]](set)
        self._planned: dict[str, Stored] = {}
        self._before: dict[str, Stored | None] = {}
        self._moves: dict[str, str] = {}
        self._spool = Spool()

    @property
    def context(self) -> Context:
        """The context whose `files` show the project with everything that is planned so far."""
        if self._changed_since_context:
            files = self._files(self._original_files)
            has_new_scripts = any(has_suffix(path, ".cs") for path in self._changed_since_context)
            script_types = ScriptTypes(files) if has_new_scripts else self._context.script_types
            self._context = replace(self._context, files=files, script_types=script_types)
            self._changed_since_context.clear()
        return self._context

    def context_for_checks(self, lines_as_planned: bool) -> Context:
        """Returns the context for the checks, which shows the project as planned.

        With `lines_as_planned`, line numbers refer to the new files. Without it, they refer to the files on disk.
        """
        context = self.context
        options = replace(context.options, lines_as_planned=lines_as_planned)
        return replace(context, options=options, files=self._files(None) if lines_as_planned else context.files)

    def edit_assets(self, paths: Iterable[str], function: EditAsset, with_overriders: bool = False) -> None:
        """Edits prefabs, scenes or `.asset` files. The function sees every file as it was before this call.

        With `with_overriders`, it also runs on the other assets that may have overrides which these edits would break.
        """
        context = self.context
        self._edit_each(context, sorted(paths), function)
        if with_overriders and self.dead_override_paths:
            self._edit_each(context, sorted(filter(self.may_write, self._possible_overriders())), function)

    def edit_file(self, path: str, content: bytes, changes: ChangeMessages = ()) -> None:
        """Gives an existing file new content."""
        if path not in self._before:
            self._before[path] = self._spool.keep(self._original_files.read(path))
        self._plan(path, content)
        self.changes += (Change(path, line, self.rule, message) for line, message in changes)

    def splice_files(self, paths: Iterable[str], splices_in: Callable[[Asset], Iterable[Splice]]) -> bool:
        """Replaces words in several files. If one cannot be edited, this reports it, edits none, and returns False."""
        files, edited = self.context.files, []
        try:
            for path in paths:
                asset = Asset(path, files.read(path))
                if splices := list(splices_in(asset)):
                    changes = [(asset.line_at(splice.start), splice.message) for splice in splices if splice.message]
                    edited.append((path, self._spool.keep(spliced(asset, splices)), changes))
        except AssetError as failure:
            self.report(failure.finding)
            return False
        for path, content, changes in edited:
            self.edit_file(path, content(), changes)
        return True

    def add_file(self, path: str, content: bytes, message: str | None = "Added this file") -> None:
        """Adds a new file. Without a message, it is not listed among the rules' changes."""
        self._before[path] = None
        self.edit_file(path, content, [(1, message)] if message else [])

    def move_file(self, path: str, destination: str) -> None:
        """Moves a file to an unused path. Any edit that was planned for the file is dropped."""
        if path in self._planned:
            self._forget({path})
        self._moves[destination] = path
        self._changed_since_context.add(path)
        self.changes.append(Change(path, 1, self.rule, f"Moved to {destination}"))

    def add_dependency(self, path: str, others: Iterable[str]) -> None:
        """Notes that a forced upgrade must leave this file alone if it cannot write one of the others."""
        self._needs[path].update(others)

    def report(self, *findings: Finding) -> None:
        self.findings += findings

    def withdraw(self, code: str, where: Location) -> None:
        """Takes back an earlier rule's finding, whose cause a later rule has removed."""
        self.findings = [
            found for found in self.findings if (found.code, found.path, found.line) != (code, where.path, where.line)
        ]

    def block(self, *obstacles: Finding) -> None:
        """Reports errors that stop an upgrade unless it is forced."""
        self.obstacles += obstacles

    def may_write(self, path: str) -> bool:
        return path not in self._original_files.project.listing.linked and not self._context.settings.excludes(path)

    def writes(self) -> list[FileWrite]:
        return [self._write(path) for path in (*sorted(self._planned), *sorted(self._moves))]

    def leave_out(self, paths: Iterable[str]) -> list[str]:
        """Removes the writes to these paths from the plan, along with the writes that need them.

        Returns the paths of the existing files that are now left unchanged.
        """
        left, new = set[str](), set(paths) & {*self._planned, *self._moves}
        while new:
            left |= new
            new = {path for path, needed in self._needs.items() if path not in left and not needed.isdisjoint(new)}
        existing = [self._moves.get(path, path) for path in left if path in self._moves or self._before.get(path)]
        self._forget(left)
        return sorted(existing)

    def branch(self, context: Context, contents: Mapping[str, bytes] = {}) -> "Planner":
        """Returns a new planner to try edits on. It starts from this one's files, with `contents` in place of some."""
        other = Planner(replace(context, files=self._original_files))
        other._planned, other._before, other._spool = dict(self._planned), dict(self._before), self._spool
        other._changed_since_context = set(self._planned)
        for path, content in contents.items():
            other.edit_file(path, content)
        return other

    def adopt(self, branch: "Planner", paths: Collection[str] | None = None) -> None:
        """Takes over a branch's edits and findings. With `paths`, only those for these files and the ones they need."""
        needed = {path for wanted in paths or () for path in branch._needs.get(wanted, ())}

        def is_taken(path: str) -> bool:
            return paths is None or path in paths or path in needed

        for path in filter(is_taken, branch._planned):
            if self._planned.get(path) is not branch._planned[path]:
                self._planned[path], self._before[path] = branch._planned[path], branch._before[path]
                self._needs[path] |= branch._needs[path]
                self._changed_since_context.add(path)
        for path in filter(is_taken, branch.dead_override_paths):
            self.dead_override_paths[path] |= branch.dead_override_paths[path]
        self.failed |= {path: finding for path, finding in branch.failed.items() if is_taken(path)}
        self.changes += (change for change in branch.changes if is_taken(change.path))
        self.findings += (finding for finding in branch.findings if is_taken(finding.path))
        self.obstacles += (finding for finding in branch.obstacles if is_taken(finding.path))
        self.conversions += (conversion for conversion in branch.conversions if is_taken(conversion.destination))
        self.record_entry.converted_models.extend(
            model for model in branch.record_entry.converted_models if is_taken(model.converted)
        )

    def _forget(self, paths: set[str]) -> None:
        sources = {self._moves.pop(path, path) for path in paths}
        for path in paths:
            self._planned.pop(path, None)
        self._changed_since_context |= sources
        self.changes = [change for change in self.changes if change.path not in sources]
        self.conversions = [conversion for conversion in self.conversions if conversion.destination not in paths]

    def _files(self, as_read: PlannedFiles | None) -> PlannedFiles:
        return PlannedFiles(self._original_files.project, self._planned, as_read, frozenset(self._moves.values()))

    def _plan(self, path: str, content: bytes) -> None:
        self._planned[path] = self._spool.keep(content)
        self._changed_since_context.add(path)

    def _write(self, path: str) -> FileWrite:
        needs = tuple(sorted(self._needs.get(path, ())))
        if source := self._moves.get(path):
            root = self._original_files.project.root
            return FileWrite(path, None, partial(_read_moved, root / source, root / path), needs, source)
        return FileWrite(path, self._before[path], self._planned[path], needs)

    def _possible_overriders(self) -> set[str]:
        """Returns the assets that this run does not migrate, but that may override a field that it changes.

        Unreadable prefabs and scenes are included, because there is no telling what they refer to.
        """
        project = self._original_files.project
        others = set(project.assets) - self._context.rewritable
        unknown = (
            path
            for path in others
            if has_suffix(path, *INSTANCE_HOLDERS) and not is_readable(self._original_files, path)
        )
        return project.dependents(self.dead_override_paths, others).union(unknown)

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
                    self._accept(edit)
            except AssetError as failure:
                self.failed[path] = _failure_of(path, failure.finding)

    def _accept(self, edit: AssetEdit) -> None:
        """Adds a finished edit of an asset to the plan."""
        path = edit.asset.path
        if content := edit.render():
            if path not in self._before:
                self._before[path] = self._spool.keep(edit.asset.content)
            self._plan(path, content)
            self.changes += edit.changes
            if edit.dead_override_paths and not has_suffix(path, ".unity"):  # Nothing overrides a scene.
                self.dead_override_paths[path] |= edit.dead_override_paths
        self.findings += edit.findings
        if self._context.is_upgrade:
            self.block(*(finding for finding in edit.findings if finding.severity == "error"))


def _read_moved(source: Path, destination: Path) -> bytes:
    """Reads a file that the plan moves, whether or not it has been moved yet."""
    return (source if source.exists() else destination).read_bytes()


def _failure_of(path: str, finding: Finding) -> Finding:
    """Returns the finding to report for an asset that failed. The fault itself may lie in another file."""
    if finding.path == path:
        return finding
    return held_back(path, f"it takes values from {finding.path}:{finding.line}. {finding.message}", "Repair that file")
