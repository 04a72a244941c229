"""Puts counts, sizes, actions and places into words, in the same way for every message."""

import os
import shlex
import subprocess
import sys
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from migrator.findings import Location


def counted(number: int, noun: str) -> str:
    """Returns a number with its noun, as in "1 file" or "2 files"."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listed(words: Iterable[str], most: int | None = None) -> str:
    """Joins words as a sentence does: "a, b and c", or with `most` set to 2, "a, b and 3 more"."""
    items = list(words)
    if most is not None and len(items) > most:
        items[most:] = [f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def dimensions(shape: Iterable[int]) -> str:
    return " x ".join("any" if size == -1 else str(size) for size in shape)


def origins(parts: Iterable[tuple[str, tuple[Location, ...]]], overridden: Collection[Location]) -> str:
    """Says where values were set, as in "Rays: set at Walker.prefab:40, 45, overridden at Arena.unity:412."."""
    sentences = []
    for name, places in parts:
        groups = {
            "set": [place for place in places if place not in overridden],
            "overridden": [place for place in places if place in overridden],
        }
        if phrases := [f"{verb} at {_places(group)}" for verb, group in groups.items() if group]:
            sentences.append(f"{name}: {', '.join(phrases)}.")
    return " ".join(sentences)


def _places(places: list[Location]) -> str:
    """Lists locations and names each path only once, as in "Walker.prefab:40, 45"."""
    ordered = sorted(set(places))
    return ", ".join(
        str(place.line) if previous and previous.path == place.path else str(place)
        for previous, place in zip([None, *ordered], ordered, strict=False)
    )


def actions_text(continuous: int, branches: tuple[int, ...], choices: int = 0) -> str:
    """Describes an agent's actions, as in "2 continuous actions and branches of 3, 2".

    `choices` is the sum of the branch sizes. It is used if they are not known one by one.
    """
    parts = [counted(continuous, "continuous action")] if continuous else []
    if branches:
        parts.append(f"{'a branch' if len(branches) == 1 else 'branches'} of {', '.join(map(str, branches))}")
    elif choices:
        parts.append(f"branches that add up to {choices}")
    return " and ".join(parts) or "no actions"


def command_for(root: Path, *options: str) -> str:
    """Returns a `migrate` command on a project, as the user can type it in the current folder."""
    return command_line(["migrate", typed_path(root), *options])


def model_command(name: str, *words: str | Path) -> str:
    """Returns a `migrate-model` command, as the user can type it in the current folder."""
    typed = (typed_path(word) if isinstance(word, Path) else word for word in words)
    return command_line(["migrate-model", name, *typed])


def typed_path(path: Path) -> str:
    """Returns a path for a command line. It counts from the current folder if one of the two holds the other."""
    path, current = path.resolve(), Path.cwd().resolve()
    is_near = path.is_relative_to(current) or current.is_relative_to(path)
    text = os.path.relpath(path, current) if is_near else str(path)
    return f"./{text}" if text.startswith("-") else text


def command_line(words: Sequence[str]) -> str:
    """Joins a command's words, with the quotes that this system's shell needs."""
    if sys.platform != "win32":
        return shlex.join(words)
    return subprocess.list2cmdline(words)
