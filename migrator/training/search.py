"""Finds the trainer's files in a project, and in a named folder that holds the project."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from migrator.project.context import Context
from migrator.project.sdk_copy import own_scripts
from migrator.training.kinds import FLAT_DEFAULT, Kind, is_meant_for_trainer, is_record, is_worth_parsing, kind_of
from migrator.training.trainer_yaml import MAX_BYTES, TrainerYaml, TrainerYamlError
from migrator.unity.files.listing import GENERATED_FOLDERS, has_settings, is_hidden, roots_below
from migrator.unity.suffixes import has_suffix

_YAML_SUFFIXES = (".yaml", ".yml")
_MAX_JSON_BYTES = 1 << 16
_REQUIREMENTS_FILE = re.compile(
    r"(?i)(?:^|/)(?:[^/]*requirements/?[^/]*\.txt|(?:env|conda)[^/]*\.ya?ml|pyproject\.toml|Pipfile)$"
)
_SKIPPED_FOLDERS = {name.lower() for name in (*GENERATED_FOLDERS, "results", "summaries", "site-packages")}
_THIRD_PARTY_MARKS = ("pyvenv.cfg", "conda-meta", "mlagents", "mlagents_envs", "ml-agents-envs", "UnityPlayer.dll")
"""A folder that holds one of these is a Python environment, a copy of the trainer's source, or a built game."""


@dataclass(frozen=True)
class TrainerFile:
    path: str
    kind: Kind
    document: TrainerYaml

    @property
    def behaviors(self) -> list[str]:
        """The Behavior Names that the file is about."""
        top = self.document.top
        if self.kind == "curriculum":
            return [Path(self.path).stem]
        if self.kind == "samplers":
            return []
        names = top.block("behaviors") if self.kind == "behaviors" else top
        return [name for name in names if name != FLAT_DEFAULT]

    @property
    def has_default(self) -> bool:
        return bool(self.document.top.block("default_settings" if self.kind == "behaviors" else FLAT_DEFAULT))


class TrainingFiles:
    """The trainer's files as the plan would leave them. Paths start at the project's root, and may start with `..`."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.files: list[TrainerFile] = []
        self.unreadable: dict[str, TrainerYamlError] = {}
        self.pinning: dict[str, bytes] = {}
        """The files that list Python packages, with their content."""
        for path in sorted({*self._candidates(), *context.files.planned}):
            if not context.is_left_out(path) and (
                _REQUIREMENTS_FILE.search(path) or has_suffix(path, *_YAML_SUFFIXES, ".json")
            ):
                self._read(path)

    def _read(self, path: str) -> None:
        files, is_yaml = self._context.files, has_suffix(path, *_YAML_SUFFIXES)
        limit = _MAX_JSON_BYTES if has_suffix(path, ".json") else MAX_BYTES
        try:
            if path in files.planned:
                content = files.read(path)
            else:
                with (files.project.root / path).open("rb") as file:
                    content = file.read(limit + 1)
        except OSError as failure:
            if is_yaml or _REQUIREMENTS_FILE.search(path):
                self.unreadable[path] = TrainerYamlError(f"it cannot be opened ({failure.strerror})")
            return
        if _REQUIREMENTS_FILE.search(path):
            self.pinning[path] = content
        if not is_yaml and not has_suffix(path, ".json"):
            return
        if is_worth_parsing(content) or (is_yaml and b"\0" in content):
            self._parse(path, content if is_yaml else content.replace(b"\t", b" "), is_yaml)

    def _parse(self, path: str, content: bytes, is_yaml: bool) -> None:
        try:
            document = TrainerYaml(content)
        except TrainerYamlError as failure:
            if is_yaml and is_meant_for_trainer(content) and not path.endswith("/configuration.yaml"):
                self.unreadable[path] = failure
            return
        kind = kind_of(document.top)
        if kind and is_yaml != (kind == "curriculum") and not is_record(path, document.top):
            self.files.append(TrainerFile(path, kind, document))

    def _candidates(self) -> Iterator[str]:
        files = self._context.files
        listed = files.with_suffix(*_YAML_SUFFIXES, ".json", ".txt", ".toml")
        python_folders = {path.rpartition("/")[0] + "/" for path in files.with_suffix("/pyvenv.cfg", "/setup.py")}
        for path in own_scripts(files, listed):
            is_skipped = not _SKIPPED_FOLDERS.isdisjoint(path.lower().split("/")[:-1])
            if not (is_skipped or path.startswith(tuple(python_folders)) or path in files.project.listing.linked):
                yield path
        root = files.project.root
        yield from _walk(root, (root / max(self._context.selection.outer_folders, key=len, default=".")).resolve())


def has_own_trainer_files(context: Context) -> bool:
    """Tells whether a trainer file lies in the project, or beside it in a folder that holds no other project."""
    root, paths = context.files.project.root, [file.path for file in TrainingFiles(context).files]
    outer = (root / max(context.selection.outer_folders, key=len, default=".")).resolve()
    is_alone = all(other == root.resolve() for other in roots_below(outer))
    return any(is_alone or not path.startswith("../") for path in paths)


def _walk(root: Path, top: Path) -> Iterator[str]:
    """Yields the files under `top` that may be the trainer's, except in Unity's own folders and third-party ones."""
    for parent, folders, names in os.walk(top):
        folder = Path(parent)
        is_third_party = not set(_THIRD_PARTY_MARKS).isdisjoint((*folders, *names)) or (
            "Assets" in folders and has_settings(folder)
        )
        if is_third_party and not root.is_relative_to(folder):
            folders.clear()
            continue
        skipped = set(_SKIPPED_FOLDERS)
        if folder == root:
            skipped |= {"assets", "packages", "projectsettings"}
        folders[:] = [
            name
            for name in folders
            if root.is_relative_to(folder / name) or not (is_hidden(name) or name.lower() in skipped)
        ]
        prefix = Path(os.path.relpath(folder, root))
        files = (name for name in names if has_suffix(name, *_YAML_SUFFIXES, ".json", ".txt", ".toml", "pipfile"))
        yield from ((prefix / name).as_posix() for name in files if (folder / name).is_file() and not is_hidden(name))
