"""Reads the name that a user gives for a release: a version, a tag such as `release_22`, or `latest`."""

import re

from migrator.findings import MigrateError
from migrator.mlagents.editors import Editor, releases_for
from migrator.mlagents.releases import (
    RELEASES,
    Release,
    exact_version,
    is_before,
    is_listed,
    recommended_release,
    release,
    release_for,
    tagged_release,
)

_TAG = re.compile(r"release[ _-]?(\d{1,4})(?:_tag)?")
_EDITOR = re.compile(r"(?:unity ?|v)?(?:([2-9]\d{3}(?:\.\w+){0,2})|6(?:\.(\d{1,2}))?)(?: ?lts)?")


def is_latest(name: str) -> bool:
    return name.strip().lower() == "latest"


def named_version(name: str) -> str:
    """Returns the package version that the name stands for. It may be one that is not listed."""
    text = name.strip().lower()
    if is_latest(name):
        return recommended_release().name
    if tag := _TAG.fullmatch(text):
        return _release_with_tag(name, int(tag[1])).name
    if editor := _EDITOR.fullmatch(text):
        advice = _advice_for(Editor(editor[1] or f"6000.{editor[2] or 0}"))
        raise MigrateError(f"{name!r} is a version of the Unity editor, not of the ML-Agents package. {advice}")
    if release_for(text) is None:
        raise MigrateError(
            f"{name!r} is not an ML-Agents release. Give the package's version, such as {recommended_release()}, "
            "a tag such as release_22, or `latest`."
        )
    return exact_version(text)


def target_version(name: str) -> str:
    """Works like `named_version`, but refuses a release that is too old to upgrade to."""
    version = named_version(name)
    if not release(version).since("1.0"):
        raise MigrateError(
            f"{name!r} is too old to be a target. Give a version of the Unity package from 1.0.0 on, such as "
            f"{recommended_release()}. The Python package `mlagents` has version numbers of its own."
        )
    return version


def require_published(version: str) -> None:
    """Raises `MigrateError` for a version between two known releases, since Unity could not install it."""
    later = [known for known in RELEASES if is_before(version, known.name)]
    if later and not is_listed(version):
        raise MigrateError(
            f"There is no ML-Agents {version}. The nearest releases are {release(version)} and {later[0]}."
        )


def target_release(name: str) -> Release:
    """Returns the release that a user asks to end on, or the nearest earlier one if it is not listed."""
    return release(target_version(name))


def _release_with_tag(name: str, number: int) -> Release:
    if found := tagged_release(number):
        return found
    last = max(number for known in RELEASES for number in known.numbers)
    raise MigrateError(
        f"{name!r} is not a tag that migrate knows; it knows release_1 to release_{last}. "
        f"Give the package's version instead, such as {recommended_release()}."
    )


def _advice_for(editor: Editor) -> str:
    releases = releases_for(editor)
    if not releases:
        return f"Every release from 1.0.0 on needs Unity {release('1.0').min_unity} or later."
    advice = f"The newest release for Unity {editor} is {releases[-1]}"
    stable = max(known for known in releases if "-" not in known.name)
    return f"{advice}." if stable == releases[-1] else f"{advice}, or {stable} if you avoid experimental packages."
