"""One component of a prefab instance, with the overrides that the asset in hand holds for it."""

from dataclasses import dataclass
from functools import cached_property

from migrator.context import Context
from migrator.findings import warning
from migrator.rules.rewrite import Rewrite
from migrator.unity.hierarchy import Object
from migrator.unity.instances import Instance, Override


@dataclass(frozen=True)
class Overridden:
    context: Context
    rewrite: Rewrite
    instance: Instance
    source_id: int
    component: Object

    @cached_property
    def own(self) -> list[Override]:
        """In the order in which they apply."""
        return [override for scope, override in self.component.overrides if scope is self.rewrite.scope]

    @property
    def source(self) -> str:
        """The file that writes the component, however deep it is nested."""
        return self.component.scope.asset.path

    @property
    def source_is_rewritable(self) -> bool:
        return self.source in self.context.rewritable

    @property
    def is_rewritable(self) -> bool:
        return self.rewrite.asset.path in self.context.rewritable

    def translate(self, rule: str, old: Override, values: dict[str, str], message: str) -> None:
        """Adds overrides that must be written before the source is."""
        for path, value in values.items():
            self.rewrite.add_override(self.instance, self.source_id, path, value)
        if values:
            self.rewrite.serves.add(self.source)
            self.rewrite.changed(rule, old.location(), message)

    def report_conflict(self, old: Override, old_value: object, new_path: str, new_value: object) -> None:
        message = f"The override of {old.path} gives {old_value}, but that of {new_path} gives {new_value}, and wins."
        remedy = "Check that the new override holds what you want, and delete the old one if it is still there."
        self.rewrite.findings.append(warning("override-conflict", old.location(), message, remedy))

    def report_dead(self, old: Override, old_value: object, in_effect: object) -> None:
        message = (
            f"The override of {old.path} gives {old_value}, but has had no effect since {self.source} was upgraded. "
            f"The instance runs with {in_effect}."
        )
        remedy = "If you want the old value back, set it in the Inspector. Otherwise delete the override."
        if self.is_rewritable:
            self.rewrite.findings.append(warning("dead-override", old.location(), message, remedy))
