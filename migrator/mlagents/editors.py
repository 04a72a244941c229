"""Says which Unity editors each ML-Agents release works in."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from migrator.mlagents.releases import SENTIS, Release, sound_releases

NEWEST_EDITOR = "6000.5"
"""The newest editor that anything is known about."""
UNITY_6 = "6000.0"

_EDITOR = re.compile(r"(\d{1,4})(?:\.(\d{1,4}))?(?:\.(\d{1,4}))?")


@dataclass(frozen=True)
class Editor:
    """A version of the Unity editor, such as 2022.3.20f1."""

    name: str

    def __str__(self) -> str:
        return self.name

    def since(self, version: str) -> bool:
        """Tells whether this is that version or a later one."""
        return _numbers(self.name) >= _numbers(version)


class TooNew(NamedTuple):
    """The reason why an editor is too new for a release."""

    effect: str
    """The end of a sentence that starts with the release's name."""
    is_certain: bool = False
    """Whether the project is known not to compile."""


def _numbers(version: str) -> tuple[int, ...]:
    found = _EDITOR.match(version)
    return tuple(int(number or 0) for number in found.groups()) if found else ()


def why_too_new(editor: Editor, release: Release) -> TooNew | None:
    """Returns what goes wrong if the editor is too new for the release, or else None."""
    if release.engine == SENTIS and editor.since("6000.1.12" if editor.since("6000.1") else "6000.0.55"):
        effect = f"does not compile in Unity {editor}, which replaces Sentis with Inference Engine"
        return TooNew(effect, is_certain=release.since("3.0.0-exp.2"))
    if editor.since("6000.5") and release.since("2.0") and not release.since("4.0.3"):
        effect = f"calls GetInstanceID, which does not compile in Unity {editor}"
        return TooNew(effect, is_certain=not release.since("4.0"))
    if editor.since("6000.0") and not release.since("2.0.2" if editor.since("6000.3") else "2.0.1"):
        return TooNew(f"is older than any release that Unity {editor} lists as compatible")
    return None


def needs_unity_6(release: Release) -> bool:
    return Editor(release.min_unity).since(UNITY_6)


def newest_editor_for(release: Release, before: str = "") -> str:
    """Returns the newest editor that a release is known to work in. With `before`, it is one older than that."""
    # 6000.0.46 is the last patch of 6000.0 that is known to keep Sentis.
    candidates = map(Editor, ("2023.2", "6000.0.46", "6000.2", "6000.4", NEWEST_EDITOR))
    allowed = (editor for editor in candidates if not (before and editor.since(before)))
    return [editor.name for editor in allowed if not why_too_new(editor, release)][-1]


def releases_for(editor: Editor) -> list[Release]:
    """Returns the releases without a known fault that work in this editor, oldest first."""
    return [known for known in sound_releases() if editor.since(known.min_unity) and not why_too_new(editor, known)]


def newest_release_for(editor: str) -> Release | None:
    """Returns the newest release without a known fault that works in this editor, or None if it is too old for all."""
    return max(releases_for(Editor(editor)), default=None)
