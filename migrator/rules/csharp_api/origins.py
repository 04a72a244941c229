"""Tells which release each script was written for, since some old code means different things in different releases.

The manifest is not enough: a script may come from an older branch, or the package may have been updated without it.
"""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from migrator.csharp.expressions import parameters_of
from migrator.csharp.syntax import Node
from migrator.mlagents.api import REQUIRED_METHODS, api_changes, namespace_removed_in
from migrator.mlagents.releases import RELEASES, Release, first_release_with
from migrator.project.api_uses import ApiUses, dotted_names
from migrator.project.context import Context
from migrator.project.late_files import first_missed_upgrade

_FIRST_WITHOUT_TEXT_ACTIONS = "0.12"


class ScriptOrigins:
    def __init__(self, context: Context, uses: ApiUses, paths: Sequence[str]) -> None:
        """`uses` must show the scripts before any step has changed them."""
        self._context, self._uses, self._paths = context, uses, tuple(paths)
        self._installed = context.target.origin
        self.of = cache(self._origin_of)
        """Returns the release that the script at a path was written for, or None if that cannot be told."""

    def _origin_of(self, path: str) -> Release | None:
        context = self._context
        if context.target.origin_is_stated:
            return self._installed
        missed, broken_by = first_missed_upgrade(context, path), self._first_breaking_release.get(path)
        if missed and missed.origin and (broken_by is None or missed.origin < broken_by):
            return missed.origin
        if broken_by:
            return self._likeliest_origin(broken_by)
        return None if self._scripts_may_predate_3_0 else self._installed

    def may_mix_releases(self, path: str) -> bool:
        """Tells whether a merge may have put old lines into a script that also has lines from after an upgrade."""
        context, origin = self._context, self.of(path)
        if context.target.origin_is_stated or first_missed_upgrade(context, path):
            return False
        return (
            bool(context.record.upgrades)
            and origin != self._installed
            and bool(self._installed and self._installed.since("3.0"))
        )

    @cached_property
    def _scripts_may_predate_3_0(self) -> bool:
        """Whether the package seems to have been updated to 3.0 or later without the scripts.

        Some code from before 3.0 still compiles then, but does the wrong thing.
        """
        has_passed = self._installed is not None and self._installed.since("3.0") and not self._context.record.upgrades
        return has_passed and any(not first.since("4.0") for first in self._first_breaking_release.values())

    def _likeliest_origin(self, broken_by: Release) -> Release:
        """Returns the release that a script was most likely written for, given the first that cannot compile it."""
        origins = (upgrade.origin for upgrade in reversed(self._context.record.upgrades))
        if recorded := next((origin for origin in origins if origin and origin < broken_by), None):
            return recorded
        if not broken_by.since("1.1"):
            # Scripts from before 1.0 once compiled together, so all get the earliest release that any of them shows.
            broken_by = self._earliest_breaking_release
        return max((known for known in RELEASES if known < broken_by), default=RELEASES[0])

    @cached_property
    def _earliest_breaking_release(self) -> Release:
        return min(self._first_breaking_release.values())

    @cached_property
    def _first_breaking_release(self) -> dict[str, Release]:
        """For each script that does not compile with the installed release, the first release that broke it."""
        firsts = {path: min(self._removals_in(path), default=None) for path in self._paths}
        installed = self._installed
        return {path: first for path, first in firsts.items() if first and not (installed and installed < first)}

    def _removals_in(self, path: str) -> Iterator[Release]:
        """Yields the release that removed each old name in the script, except under an #if that may be off."""
        left = {name for upgrade in self._context.record.upgrades for name in upgrade.names_left.get(path, ())}
        yield from (
            first_release_with(version)
            for name, version in old_names(self._uses, path, self._installed)
            if name.name not in left and not self._uses.options.may_be_switched_off(name)
        )


def old_names(uses: ApiUses, path: str, installed: Release | None) -> Iterator[tuple[Node, str]]:
    """Yields each name in the script that a release up to the installed one has removed, with that release."""
    script, words = uses.scripts.script(path), uses.words(path)
    for change in api_changes():
        if change.since and (installed is None or installed.since(change.since)):
            yield from ((name, change.since) for name in uses.of(change, script, words))
    for name in dotted_names(script):
        if (version := namespace_removed_in(name.text)) and not uses.scripts.declares_in(name.text):
            yield name, version
    for interface, method, since in REQUIRED_METHODS:
        yield from ((declared, since) for declared in uses.classes_lacking(script, interface, method))
    for name in script.identifiers("AgentAction"):
        if len(parameters_of(name.parent)) > 1 and uses.is_member_of(name, ["Agent"]):
            yield name, _FIRST_WITHOUT_TEXT_ACTIONS
