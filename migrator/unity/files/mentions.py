"""Finds the GUIDs that a prefab or scene refers to, even if it cannot be parsed."""

import re

from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.text import binary
from migrator.unity.text.asset import AssetError
from migrator.unity.text.intact import BOM

_GUID_IN_ANY_LAYOUT = re.compile(rb"\b[0-9a-fA-F]{32}\b")


def mentioned_guids(files: PlannedFiles, path: str) -> list[str] | None:
    """Returns every GUID that the asset may refer to, or None if part of its content is unknown."""
    project = files.project
    try:
        files.asset(path)
    except AssetError as failure:
        if failure.finding.code in ("unreadable-file", "too-large", "lfs-pointer", "truncated-asset"):
            return None
        content = project.read(path)
        if binary.is_binary(content):
            return binary.listed_guids(content)
        if not content.removeprefix(BOM).startswith((b"%YAML", b"<<<<<<<", b"--- !u!")):
            return None
        return sorted({guid.decode().lower() for guid in _GUID_IN_ANY_LAYOUT.findall(content)})
    return project.guids_in(path)


def is_readable(files: PlannedFiles, path: str) -> bool:
    """Tells whether the file is whole Unity text. The answer is kept between runs."""

    def can_be_opened(_content: bytes) -> bool:
        try:
            files.asset(path)
        except AssetError:
            return False
        return True

    return files.project.fact(path, can_be_opened)
