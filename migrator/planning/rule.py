"""A rule is one named migration. `rules/__init__.py` lists them all, and the planner runs them."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from migrator.planning.asset_edit import AssetEdit
from migrator.planning.component_edit import ComponentEdit, OverrideEdit
from migrator.project.context import Context

if TYPE_CHECKING:
    from migrator.planning.planner import Planner


class Rule(NamedTuple):
    """A rule gives one or more of the functions below. None of them has to look at --skip or at `since`."""

    name: str
    """The name for --skip and --explain, which each of its changes carries."""
    since: str = "1.0"
    """The first target release for which it runs."""
    upgrade_only: bool = False
    component: Callable[[ComponentEdit], None] | None = None
    """Is called for each MonoBehaviour that may be an ML-Agents component, in the assets being migrated."""
    overrides: Callable[[OverrideEdit], None] | None = None
    """Is called for each MonoBehaviour of a prefab instance that has an override of any rule's `override_keys`."""
    override_keys: Callable[[Context], Iterable[str]] = lambda _context: ()
    """Gives the top-level fields whose overrides it changes. A file that overrides none is never parsed for them."""
    asset: Callable[[Context, AssetEdit], None] | None = None
    """Is called for each prefab, scene and `.asset` file. Rules that share one such function run it once, together."""
    project: Callable[["Planner"], None] | None = None
    """Is called once, after all rules of the other kinds, to edit, add or move any file."""

    follows_prefabs: bool = True
    """Whether what it does to a prefab instance can depend on the prefab, so that a late file needs a replay of it."""

    @property
    def edits_fields(self) -> bool:
        return bool(self.component or self.overrides)
