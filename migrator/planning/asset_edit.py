"""An asset edit collects what the rules plan for one prefab, scene or `.asset` file."""

from functools import cached_property

from migrator.findings import Finding, Location
from migrator.results import Change
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.text.asset import Asset
from migrator.unity.text.draft import Draft


class AssetEdit(Draft):
    def __init__(self, files: PlannedFiles, asset: Asset, rules: tuple[str, ...] = ()) -> None:
        super().__init__(asset)
        self._files = files
        self.rules = rules
        """The planner keeps this at the rule that is running, or the rules that share the running function."""
        self.changes: list[Change] = []
        self.findings: list[Finding] = []
        self.dead_override_paths: set[str] = set()
        """The property paths, or their beginnings, whose overrides stop working once this asset is written."""

    @cached_property
    def prefab(self) -> LoadedPrefab:
        return LoadedPrefab(self._files, self.asset)

    def changed(self, where: Location, message: str, rule: str | None = None) -> None:
        """Describes an edit for the report. Only a function that several rules share has to say which one made it."""
        self.changes.append(Change(self.asset.path, where.line, rule or self.rules[0], message))
