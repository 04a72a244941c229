"""Collects the edits that the rules plan for one prefab, scene or `.asset` file."""

from functools import cached_property

from migrator.findings import Finding, Location
from migrator.results import Change
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.text.asset import Asset
from migrator.unity.text.draft import Draft


class AssetEdit(Draft):
    """The planned edits to one asset, together with the changes and findings to report for it."""

    def __init__(self, files: PlannedFiles, asset: Asset, rules: tuple[str, ...] = ()) -> None:
        super().__init__(asset)
        self._files = files
        self.rules = rules
        """The name of the rule that is running, or the names of the rules that share the running function."""
        self.changes: list[Change] = []
        self.findings: list[Finding] = []
        self.dead_override_paths: set[str] = set()
        """The property paths, or path prefixes, whose overrides stop working once this asset is written."""

    @cached_property
    def prefab(self) -> LoadedPrefab:
        return LoadedPrefab(self._files, self.asset)

    def describe_change(self, where: Location, message: str, rule: str | None = None) -> None:
        """Describes an edit for the report. `rule` is needed only in a function that several rules share."""
        self.changes.append(Change(self.asset.path, where.line, rule or self.rules[0], message))
