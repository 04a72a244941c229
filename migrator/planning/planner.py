"""Runs rules over a project, a stage at a time, and keeps each source in step with the assets that override it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from migrator.findings import Finding, Location
from migrator.planning.asset_edit import AssetEdit
from migrator.planning.holding import held_back, sources_to_hold
from migrator.planning.results import Change, FileWrite
from migrator.project.context import Context
from migrator.unity.asset import AssetError, malformed
from migrator.unity.planned_files import PlannedFiles
from migrator.unity.spool import Spool, Stored
from migrator.unity.values import BadValueError

Stage = Callable[[Context, AssetEdit], None]
"""Plans one asset's edits. It sees every file as the stage before left it, never its own edits."""


class Planner:
    """The edits planned so far. `context.files` shows the project with them."""

    def __init__(self, context: Context, failed: dict[str, Finding]) -> None:
        self.context, self._as_read = context, context.files
        self.changes: list[Change] = []
        self.findings: list[Finding] = []
        self.failed = dict(failed)
        """The assets that cannot be written, each with the reason."""
        self.needs = defaultdict[str, set[str]](set)
        """For each file, those that must be written before it."""
        self.retired = defaultdict[str, set[str]](set)
        self._planned: dict[str, Stored] = {}
        self._before: dict[str, Stored] = {}
        self._spool = Spool()

    def apply(self, stage: Stage, paths: Iterable[str] | None = None) -> None:
        """Runs a stage on these assets; by default on the rewritable ones, then on those that override them."""
        self._run(stage, sorted(self.context.rewritable if paths is None else paths))
        if paths is None and self.retired:
            self._run(stage, sorted(filter(self.may_write, self._possible_overriders())))
        self._advance()

    def add_file(self, path: str, content: bytes) -> None:
        self._planned[path] = self._spool.keep(content)
        self._advance()

    def may_write(self, path: str) -> bool:
        return path not in self.context.files.project.listing.linked and not self.context.settings.excludes(path)

    def files_as_planned(self) -> PlannedFiles:
        """The project as the plan leaves it, for the checks."""
        return (
            PlannedFiles(self._as_read.project, self._planned)
            if self.context.options.lines_as_planned
            else self.context.files
        )

    def writes(self) -> list[FileWrite]:
        """Each file after those that it needs."""
        ordered: dict[str, tuple[str, ...]] = {}
        entered: set[str] = set()

        def visit(path: str) -> None:
            if path in self._planned and path not in entered:
                entered.add(path)
                for needed in sorted(self.needs[path]):
                    visit(needed)
                ordered[path] = tuple(sorted(needed for needed in self.needs[path] if needed in ordered))

        for path in sorted(self._planned):
            visit(path)
        return [FileWrite(path, self._before.get(path), self._planned[path], needs) for path, needs in ordered.items()]

    def _possible_overriders(self) -> set[str]:
        """Beyond the rewritable assets. A binary file or an LFS pointer shows no GUIDs, and may be one."""
        project = self.context.files.project
        others = set(project.assets) - self.context.rewritable
        unknown = (path for path in others if not path.lower().endswith(".asset") and not project.guids_in(path))
        return project.dependents(self.retired, others).union(unknown)

    def _advance(self) -> None:
        if self._planned:
            self.context = replace(
                self.context, files=PlannedFiles(self._as_read.project, self._planned, self._as_read)
            )

    def _run(self, stage: Stage, paths: Sequence[str]) -> None:
        for done, path in enumerate(paths):
            self.context.progress("Reading assets", done, len(paths))
            if path in self.failed:
                continue
            try:
                edit = AssetEdit(self.context.files, self.context.files.asset(path))
                stage(self.context, edit)
                self._keep(edit)
            except AssetError as failure:
                self.failed[path] = _blamed_on(path, failure.finding)
            except BadValueError as failure:
                self.failed[path] = malformed(Location(path), str(failure)).finding

    def _keep(self, edit: AssetEdit) -> None:
        asset, content = edit.asset, edit.render()
        if content is not asset.content:
            if asset.path not in self._before:
                self._before[asset.path] = self._spool.keep(asset.content)
            self._planned[asset.path] = self._spool.keep(content)
            self.changes += edit.changes
            for source in edit.write_before - {asset.path}:
                self.needs[source].add(asset.path)
            if edit.dead_override_paths and not asset.path.lower().endswith(".unity"):  # nothing overrides a scene
                self.retired[asset.path] |= edit.dead_override_paths
        self.findings += edit.findings

    def failed_too_late(self) -> bool:
        """Whether an asset failed after edits had been planned in it, or for its sake."""
        return any(path in self._planned or self.needs.get(path) for path in self.failed)

    def sources_to_hold(self) -> dict[str, Finding]:
        """The sources whose overrides, in an asset that cannot be written, would stop working."""
        if not self.retired:
            return {}
        unwritable = (path for path in self._as_read.project.assets if path in self.failed or not self.may_write(path))
        return sources_to_hold(self._as_read, self.retired, unwritable)


def migrate(context: Context, stages: Sequence[Stage]) -> Planner:
    """Plans again without the assets that turn out not to be writable, until the plan is consistent."""
    failed: dict[str, Finding] = {}
    while True:
        planner = Planner(replace(context, rewritable=context.rewritable - failed.keys()), failed)
        for stage in stages:
            planner.apply(stage)
        held = planner.sources_to_hold()
        if not held and not planner.failed_too_late():
            return planner
        failed = held | planner.failed


def _blamed_on(path: str, finding: Finding) -> Finding:
    if finding.path == path:
        return finding
    return held_back(path, f"it takes values from {finding.path}:{finding.line}. {finding.message}", "Repair that file")
