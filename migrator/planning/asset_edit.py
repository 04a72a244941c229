"""What the rules plan for one asset."""

from functools import cached_property

from migrator.findings import Finding, Location
from migrator.planning.results import Change
from migrator.unity.asset import Asset
from migrator.unity.draft import Draft
from migrator.unity.hierarchy import Scope
from migrator.unity.planned_files import View


class Rewrite(Draft):
    def __init__(self, view: View, asset: Asset) -> None:
        super().__init__(asset)
        self._view = view
        self.changes: list[Change] = []
        self.findings: list[Finding] = []
        self.serves: set[str] = set()
        """The sources whose migration would break this asset's overrides, were it not written before them."""
        self.retires: set[str] = set()
        """The property paths, or their beginnings, whose overrides stop working once this asset is written."""

    @cached_property
    def scope(self) -> Scope:
        return Scope(self._view, self.asset)

    def changed(self, rule: str, where: Location, message: str) -> None:
        self.changes.append(Change(self.asset.path, where.line, rule, message))
