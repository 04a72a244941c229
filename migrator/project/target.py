"""Chooses the target release, which the assets are migrated to, and the release that models are checked against."""

from collections.abc import Callable
from typing import NamedTuple

from migrator.findings import Finding, Location, error, note, warning
from migrator.mlagents.release_names import is_latest, named_version, require_published, target_version
from migrator.mlagents.releases import LAST_DESCRIBED, Release, exact_version, is_before, is_listed, release
from migrator.options import Options
from migrator.project.installed import Installed
from migrator.project.manifest import MANIFEST, Packages
from migrator.project.resolution import with_resolved_engine
from migrator.project.settings import SETTINGS_FILE

_FIRST_WITH_BURST = release("1.8.0")


class Target(NamedTuple):
    """The release that a run migrates the assets to, and why it was chosen."""

    release: Release
    reason: str
    judged_against: Release
    """The release that the checks use. Its `engine_version` is the one that Unity installs in this project."""
    moves_to_burst: bool
    """Whether inference device 0 becomes 2, which is Burst."""
    origin: Release | None = None
    """The release that the assets come from, as far as it is known."""
    origin_is_stated: bool = False
    """Whether `--from` gave the origin. Otherwise it is the installed release, which may be newer than the assets."""
    is_preview: bool = False
    findings: tuple[Finding, ...] = ()
    is_guess: bool = False
    """Whether `judged_against` is only a guess from the assets, as no target was chosen and no release was found.

    A fault that another release would not have must then not be reported as an error.
    """
    version: str = ""
    """The chosen package version, as it goes into the manifest. It is empty if none was chosen, or it is too old."""


def choose_target(
    packages: Packages,
    installed: Installed,
    options: Options,
    configured: str | None,
    shown: Callable[[], Release | None],
    names_folder: bool,
) -> Target:
    """Returns the target from --to, from migrate.toml, from the installed release or from the assets, in that order.

    `configured` is `to` in migrate.toml. `shown` guesses the release from the assets' fields. It reads every asset, so
    it is called only as a last resort.
    """
    name = options.to or configured
    current = exact_version(installed.version) if installed.release else ""
    version = target_version(name) if name else ""
    if name and is_latest(name) and is_before(version, current):
        version = current
    if options.to and version != current:
        require_published(version)
    if version and not is_before(version, current):
        aim, reason = release(version), f"chosen with {'--to' if options.to else SETTINGS_FILE}"
        target = Target(aim, reason, aim, aim.since("1.8"), findings=_unlisted_release_notes(version), version=version)
    elif installed.release:
        refusal = [_older_target(version, current, bool(options.to))] if version else []
        target = _from_installed(installed.release)._replace(findings=(*_unlisted_release_notes(current), *refusal))
    else:
        target = _from_assets(shown(), names_folder)
    return target._replace(
        release=with_resolved_engine(target.release, packages),
        judged_against=with_resolved_engine(target.judged_against, packages),
        origin=release(named_version(options.saved_with)) if options.saved_with else installed.release,
        origin_is_stated=bool(options.saved_with),
    )


def no_target() -> Target:
    """Returns a stand-in for a project without ML-Agents, in which no rule or check looks at the release."""
    return _default_target(_FIRST_WITH_BURST, "")._replace(is_guess=True)


def _from_installed(installed: Release) -> Target:
    if not installed.since("1.0"):
        return _preview()._replace(judged_against=installed)
    if not installed.since("1.7"):
        return _default_target(installed, "the installed release, which has no Burst: --to 1.8.0 or later brings it")
    if not installed.since("1.8"):
        target = _default_target(_FIRST_WITH_BURST, "the first release with Burst, whose fields 1.7 also reads")
        return target._replace(judged_against=installed)
    return _default_target(installed, "the installed release")


def _from_assets(shown: Release | None, names_folder: bool) -> Target:
    """Returns a target that is guessed from the release which the assets' fields show.

    Only a run on a folder moves on to Burst. A run on single files may come from a hook, and must write nothing that
    the installed release might not understand.
    """
    if shown is None:
        target = _preview()
    elif names_folder and shown < _FIRST_WITH_BURST:
        target = _default_target(
            _FIRST_WITH_BURST, "a guess: the first release with Burst, as the assets show no later one"
        )
    else:
        target = _default_target(_from_installed(shown).release, "a guess from the newest release that the assets show")
    return target._replace(is_guess=True)


def _preview() -> Target:
    return _default_target(_FIRST_WITH_BURST, "a preview: choose a release with --to to write")._replace(
        is_preview=True
    )


def _default_target(aim: Release, reason: str) -> Target:
    return Target(aim, reason, aim, moves_to_burst=aim.since("1.8") and not aim.since("2.0"))


def _unlisted_release_notes(version: str) -> tuple[Finding, ...]:
    if not is_listed(version):
        message = f"ML-Agents {version} is not a release that migrate knows, so it is treated as {release(version)}."
        help = "Check the version, or update migrate."
    elif is_before(LAST_DESCRIBED, version):
        message = f"ML-Agents {version} is taken to have the fields, the engine and the needs of {LAST_DESCRIBED}."
        help = "Read that release's changelog for anything newer."
    else:
        return ()
    return (note("unlisted-release", Location(MANIFEST), message, help, version),)


def _older_target(version: str, installed: str, is_on_command_line: bool) -> Finding:
    message = f"The project stays on ML-Agents {installed}. The target {version} is older, and there is no downgrade."
    if is_on_command_line:
        return error("older-target", Location(MANIFEST), message, f"Choose {installed} or a later release.", version)
    help = f"Remove `to` from {SETTINGS_FILE}, or set it to {installed} or a later release."
    return warning("older-target", Location(SETTINGS_FILE), message, help, version)
