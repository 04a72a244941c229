"""Defines `Rule`, one named migration. `rules/__init__.py` lists them all, and `run.py` runs them."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from migrator.planning.asset_edit import AssetEdit
from migrator.planning.component_edit import ComponentEdit, OverrideEdit
from migrator.project.context import Context

if TYPE_CHECKING:
    from migrator.planning.planner import Planner


class Rule(NamedTuple):
    """A named migration, made of one or more of the functions below.

    The functions need not check --skip, `since` or `upgrade_only`, because a rule that does not apply is never called.
    """

    name: str
    """The name for --skip and --explain. The report shows it beside each of the rule's changes."""
    since: str = "1.0"
    """The first target release for which it runs."""
    upgrade_only: bool = False
    refactoring: Callable[["Planner"], None] | None = None
    """Called once, before all rules of the other kinds. It is the only kind to run in a project without ML-Agents."""
    component: Callable[[ComponentEdit], None] | None = None
    """Called for each MonoBehaviour that may be an ML-Agents component, in the assets being migrated."""
    overrides: Callable[[OverrideEdit], None] | None = None
    """Called for each MonoBehaviour of a prefab instance that has an override of any rule's `override_keys`."""
    override_keys: Callable[[Context], Iterable[str]] = lambda _context: ()
    """Returns the top-level fields whose overrides the rule changes. Other overrides need not be parsed for it."""
    asset: Callable[[Context, AssetEdit], None] | None = None
    """Called for each prefab, scene and `.asset` file. A function that several rules share is called only once."""
    project: Callable[["Planner"], None] | None = None
    """Called once, after all rules of the other kinds, to edit, add or move any file."""

    depends_on_prefabs: bool = True
    """Whether its edits to a prefab instance can depend on the prefab. `catch_up.py` replays only such rules."""

    @property
    def edits_fields(self) -> bool:
        return bool(self.component or self.overrides)
