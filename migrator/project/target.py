"""Chooses the release whose form the assets take, and the one that models are judged against."""

from collections.abc import Callable
from dataclasses import dataclass

from migrator.findings import Finding, Location, MigrateError, note
from migrator.mlagents.releases import LAST_CONFIRMED, Release, is_listed, release, release_for, target_release
from migrator.project.installed import Installed
from migrator.project.manifest import MANIFEST

_FIRST_WITH_BURST = release("1.8.0")


@dataclass(frozen=True)
class Target:
    release: Release
    reason: str
    judged_against: Release
    moves_to_burst: bool
    """Whether inference device 0 becomes 2."""
    origin: Release | None = None
    """The release that the assets come from, as far as it is known."""
    origin_is_stated: bool = False
    """`--from` gave the origin. Otherwise it is the installed release, which may have been bumped already."""
    is_preview: bool = False
    findings: tuple[Finding, ...] = ()


def choose_target(
    installed: Installed,
    chosen: str | None,
    chosen_by: str,
    saved_with: str | None,
    shown: Callable[[], Release | None],
) -> Target:
    """`shown` looks at every asset, so it is only called when nothing else tells the release."""
    origin = release_for(saved_with) if saved_with else installed.release
    if saved_with and origin is None:
        raise MigrateError(f"--from {saved_with!r} is no ML-Agents version. Give one such as 0.15.1 or 2.0.1.")
    current = installed.release
    if chosen:
        aim, reason = target_release(chosen), f"chosen with {chosen_by}"
        judged = current if current and current.name == aim.name else aim
        notes = _notes(chosen, aim, current)
        return Target(aim, reason, judged, aim.since("1.8"), origin, bool(saved_with), findings=notes)

    base = current or shown()
    is_preview = base is None or not base.since("1.0")
    if base is None or is_preview:
        aim, reason = _FIRST_WITH_BURST, "a preview: choose a release with --to to write"
    elif current is None:
        aim, reason = max(base, _FIRST_WITH_BURST), "the newest that the assets show, and at least 1.8.0"
    elif not base.since("1.7"):
        aim, reason = base, "the installed release, which has no Burst: --to 1.8.0 or later brings it"
    elif not base.since("1.8"):
        aim, reason = _FIRST_WITH_BURST, "the first with Burst; 1.7 keeps this form"
    else:
        aim, reason = base, "the installed release"
    notes = _notes(installed.version, current, None) if current else ()
    moves_to_burst = aim.since("1.8") and not aim.since("2.0")
    return Target(aim, reason, current or aim, moves_to_burst, origin, bool(saved_with), is_preview, notes)


def _notes(version: str, taken: Release, installed: Release | None) -> tuple[Finding, ...]:
    where, notes = Location(MANIFEST), []
    if not is_listed(version):
        message = f"ML-Agents {version} is not a release that migrate knows, so it is treated as {taken}."
        notes.append(note("unlisted-release", where, message, "Check the version, or update migrate."))
    elif release(LAST_CONFIRMED) < taken:
        message = f"The fields and checks of ML-Agents {taken} are taken to be those of {LAST_CONFIRMED}."
        notes.append(note("unlisted-release", where, message, "Read that release's changelog for anything newer."))
    if installed and taken < installed:
        message = f"The target {taken} is older than the installed {installed}. Newer keys stay: there is no downgrade."
        notes.append(note("older-target", where, message, "Choose the installed release or a later one."))
    return tuple(notes)
