"""What rules and checks know about the run."""

from dataclasses import dataclass

from migrator.options import Options, Progress
from migrator.project.script_types import ScriptTypes
from migrator.project.settings import Settings
from migrator.project.target import Target
from migrator.unity.planned_files import PlannedFiles


@dataclass(frozen=True)
class Context:
    files: PlannedFiles
    """The project as the steps before this one leave it."""
    script_types: ScriptTypes
    target: Target
    options: Options
    settings: Settings
    rewritable: frozenset[str]
    """The assets that this run migrates. Any other is edited only where its overrides would stop working."""
    is_upgrade: bool = False

    def runs(self, rule: str) -> bool:
        return rule not in self.options.skip and rule not in self.settings.skip

    @property
    def progress(self) -> Progress:
        return self.options.progress or (lambda *_: None)
