"""What the rules plan for one asset."""

from functools import cached_property

from migrator.findings import Finding, Location
from migrator.planning.results import Change
from migrator.unity.asset import Asset
from migrator.unity.draft import Draft
from migrator.unity.hierarchy import LoadedPrefab
from migrator.unity.planned_files import PlannedFiles


class AssetEdit(Draft):
    def __init__(self, files: PlannedFiles, asset: Asset) -> None:
        super().__init__(asset)
        self._files = files
        self.changes: list[Change] = []
        self.findings: list[Finding] = []
        self.write_before: set[str] = set()
        """The sources whose migration would break this asset's overrides, were it not written before them."""
        self.dead_override_paths: set[str] = set()
        """The property paths, or their beginnings, whose overrides stop working once this asset is written."""

    @cached_property
    def prefab(self) -> LoadedPrefab:
        return LoadedPrefab(self._files, self.asset)

    def changed(self, rule: str, where: Location, message: str) -> None:
        self.changes.append(Change(self.asset.path, where.line, rule, message))
