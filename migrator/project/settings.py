"""Reads and checks a project's `migrate.toml`."""

import functools
import os
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from migrator.explain import finding_codes, has_tag, rule_names, suggest
from migrator.findings import Finding, Location, MigrateError
from migrator.mlagents.agent_shape import Actions, Actuator, AgentShape, Sensor
from migrator.mlagents.release_names import target_release
from migrator.serialization.saved_class import code_name
from migrator.unity.suffixes import has_suffix
from runtime import BACKENDS

SETTINGS_FILE = "migrate.toml"
GUID_PREFIX = "guid_"
"""With a GUID after it, this stands for a script that has no class name in the project."""
BACKEND_CHOICES = (*BACKENDS, "all", "agent")

_KEYS = ("to", "backends", "exclude", "skip", "ignore", "errors", "scripts", "renames", "replace")
_LIKELY_MEANT = {"target": "to", "version": "to", "sensors": "scripts", "actuators": "scripts", "actions": "actuators"}
_TYPE_DESCRIPTIONS = {str: "text in quotes", int: "a whole number", list: "a list in [ ]", dict: "a table"}
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_DECLARED = f"declared in {SETTINGS_FILE}"

T = TypeVar("T")


class Ignore(NamedTuple):
    """An `ignore` entry, which hides all findings under a path, one code everywhere, or one code under a path."""

    code: str | None = None
    path: str | None = None

    def hides(self, finding: Finding) -> bool:
        return self.code in (None, finding.code) and (self.path is None or matches(self.path, finding.path))


class Settings(NamedTuple):
    """The contents of migrate.toml."""

    to: str | None = None
    backends: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    ignore: tuple[Ignore, ...] = ()
    errors: frozenset[str] = frozenset()
    """The codes whose warnings count as errors."""
    sensors: Mapping[str, AgentShape] = {}
    """What each script adds to an agent, by class name. An `[Observable]` member has the kind "observable"."""
    component_counts: Mapping[str, int] = {}
    """For a script that an agent has several times, how many of its components add those sensors together."""
    renames: Mapping[str, Mapping[str, str]] = {}
    """For each class name, a mapping from old field names to new ones."""
    replacements: Mapping[str, str] = {}
    """The `[replace]` table: for each old script, the class of the script that takes its place."""

    def excludes(self, path: str) -> bool:
        return bool(self.exclude) and any(matches(pattern, path) for pattern in self.exclude)

    def ignores(self, finding: Finding) -> bool:
        return bool(self.ignore) and any(entry.hides(finding) for entry in self.ignore)


def load_settings(root: Path) -> Settings:
    """Returns the settings of the project at `root`, or the defaults if it has no settings file."""
    file = root / SETTINGS_FILE
    if not os.path.lexists(file):
        return Settings()
    try:
        text = file.read_text(encoding="utf-8-sig")
        return _settings(tomllib.loads(text), text)
    except OSError as fault:
        raise MigrateError(f"{file}: {fault.strerror}. Make it a readable file, or remove it.") from fault
    except UnicodeDecodeError as fault:
        raise MigrateError(f"{file} is not UTF-8 text. Save it as UTF-8.") from fault
    except (tomllib.TOMLDecodeError, RecursionError) as fault:
        raise MigrateError(f"{file} is not valid TOML: {fault}. Put text in quotes, and write paths with /.") from fault
    except MigrateError as fault:
        raise MigrateError(f"{file}: {fault}") from fault


def entry_location(content: bytes, table: str, key: str) -> Location:
    """Returns the line of a key in the content of migrate.toml. `table` is the last name in its table's header."""
    text, name = content.decode(errors="replace"), re.escape(table.rpartition(".")[2])
    header = re.search(rf"(?m)^[^#=\n]*\b{name}[\"']?[ \t]*(?:[\].]|=[ \t]*\{{)", text)
    start = header.end() if header else 0
    entry = re.compile(rf"(?m)(?:^|(?<=[.{{,]))[ \t\"']*{re.escape(key)}[\"']?[ \t]*=").search(text, start)
    return Location(SETTINGS_FILE, text.count("\n", 0, entry.end() if entry else start) + 1)


def location_under(content: bytes, key: str, name: str) -> Location:
    """Returns the line at which a name or a text first stands under a top-level key of migrate.toml.

    That is the first line up to which the file, read as TOML, has it there. So a comment or another table never counts.
    """
    lines = content.decode("utf-8-sig", "replace").replace("\r\n", "\n").split("\n")
    word = max(re.split(r"\W+", name), key=len)  # Quotes and escapes may change the rest.
    for number in (number for number, line in enumerate(lines, 1) if word in line):
        for closing in ("", "]"):  # The line may be in the middle of a list.
            with suppress(tomllib.TOMLDecodeError):
                if _holds(tomllib.loads("\n".join([*lines[:number], closing])).get(key), name):
                    return Location(SETTINGS_FILE, number)
    return Location(SETTINGS_FILE)


def _holds(value: object, name: str) -> bool:
    """Tells whether a list has the text in one of its items, or a table has the name, which may be dotted."""
    if isinstance(value, list):
        return any(name in item.values() if isinstance(item, dict) else name == item for item in value)
    first, _, rest = name.partition(".")
    return isinstance(value, dict) and (name in value or _holds(value.get(first), rest))


def later_names(name: str, entries: Mapping[str, str]) -> list[str]:
    """Returns the name that an entry leads to, followed by those that further entries give it in turn."""
    names = [entries[name]]
    while entries.get(names[-1], names[-1]) not in names:
        names.append(entries[names[-1]])
    return names


def matches(pattern: str, path: str) -> bool:
    return _compile_glob(pattern).match(path) is not None


@functools.cache
def _compile_glob(pattern: str) -> re.Pattern[str]:
    """Returns a regular expression that matches the paths of a glob pattern and everything below them.

    Brackets are taken literally, since folders such as `[Old]` are common in Unity.
    """
    pattern = pattern.replace("\\", "/").rstrip("/")
    start = "" if "/" in pattern else _WILDCARDS["**/"]
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", pattern.removeprefix("./").lstrip("/"))
    return re.compile(start + "".join(_WILDCARDS.get(part, re.escape(part)) for part in parts) + r"(?:/|\Z)")


def _settings(table: dict[str, Any], text: str) -> Settings:
    _table(table, "", _KEYS)
    scripts = _typed(table.get("scripts", {}), dict, "scripts")
    renames = _typed(table.get("renames", {}), dict, "renames")
    return Settings(
        to=_target(table["to"]) if "to" in table else None,
        backends=tuple(_choice(name, BACKEND_CHOICES, "backend") for name in _items(table, "backends", str)),
        exclude=tuple(_pattern(pattern, "exclude") for pattern in _items(table, "exclude", str)),
        skip=tuple(_choice(name, rule_names(), "rule") for name in _items(table, "skip", str)),
        ignore=tuple(_ignore(entry) for entry in _items(table, "ignore", dict)),
        errors=frozenset(_choice(code, finding_codes(), "finding") for code in _items(table, "errors", str)),
        sensors={_name(name, "scripts"): _script(name, entry, text) for name, entry in scripts.items()},
        component_counts={
            name: _component_count(name, entry) for name, entry in scripts.items() if "components" in entry
        },
        renames=dict(pair for name, entry in renames.items() for pair in _rename_tables(name, entry)),
        replacements=_replacements(table.get("replace", {})),
    )


def _target(value: object) -> str:
    version = _typed(value, str, "to")
    target_release(version)
    return version


def _pattern(value: object, where: str) -> str:
    pattern = _typed(value, str, where)
    if not pattern.strip("./\\ ") or re.match(r"[A-Za-z]:|\.\.[/\\]|!", pattern):
        raise MigrateError(
            f"{pattern!r} in `{where}` is not a path inside the project. Write one such as 'Assets/Old'."
        )
    return pattern


def _ignore(entry: dict[str, Any]) -> Ignore:
    if not _table(entry, "ignore", ("code", "path")):
        raise MigrateError("an `ignore` entry is empty. Give it a `code`, a `path` or both.")
    code = _choice(_typed(entry["code"], str, "ignore.code"), finding_codes(), "finding") if "code" in entry else None
    if code and has_tag(code, "cannot-be-ignored"):
        raise MigrateError(f"{code!r} cannot be ignored. Remove the entry, or list the files under `exclude`.")
    return Ignore(code, _pattern(entry["path"], "ignore.path") if "path" in entry else None)


def _script(name: str, entry: object, text: str) -> AgentShape:
    where = f"scripts.{name}"
    table = _table(entry, where, ("sensors", "observables", "actuators", "components"))
    header = re.search(rf"(?m)^[ \t\[]*(?:scripts\.)?[\"']?{re.escape(name)}\b", text)
    set_at = (Location(SETTINGS_FILE, text.count("\n", 0, header.start()) + 1 if header else 1),)
    sensors = [
        _sensor(item, kind, f"{where}.{key}", set_at)
        for key, kind in (("sensors", "custom"), ("observables", "observable"))
        for item in _items(table, key, dict, where)
    ]
    actuators = [_actuator(item, f"{where}.actuators", set_at) for item in _items(table, "actuators", dict, where)]
    return AgentShape(tuple(sensors), tuple(actuators))


def _component_count(name: str, table: dict[str, Any]) -> int:
    count = _typed(table["components"], int, f"scripts.{name}.components")
    if count < 1:
        raise MigrateError(f"`scripts.{name}.components` must be 1 or more, not {count}.")
    return count


def _sensor(entry: dict[str, Any], kind: str, where: str, set_at: tuple[Location, ...]) -> Sensor:
    _table(entry, where, ("name", "shape"), required=("name", "shape"))
    shape = _sizes(entry, "shape", where)
    if not 1 <= len(shape) <= 3:
        raise MigrateError(f"`{where}.shape` must be [size], [rows, size] or [height, width, channels].")
    arithmetic = f"{' x '.join(map(str, shape))} ({_DECLARED})"
    return Sensor(_typed(entry["name"], str, f"{where}.name"), kind, shape, arithmetic, set_at)


def _actuator(entry: dict[str, Any], where: str, set_at: tuple[Location, ...]) -> Actuator:
    _table(entry, where, ("name", "continuous", "branches"), required=("name",))
    continuous = _typed(entry.get("continuous", 0), int, f"{where}.continuous")
    if continuous < 0:
        raise MigrateError(f"`{where}.continuous` must be 0 or more, not {continuous}.")
    actions = Actions(continuous, _sizes(entry, "branches", where))
    return Actuator(_typed(entry["name"], str, f"{where}.name"), actions, set_at)


def _sizes(table: dict[str, Any], key: str, where: str) -> tuple[int, ...]:
    sizes = _items(table, key, int, where)
    if any(size < 1 for size in sizes):
        raise MigrateError(f"each size in `{where}.{key}` must be 1 or more, not {min(sizes)}.")
    return tuple(sizes)


def _rename_tables(name: str, entry: object) -> Iterator[tuple[str, dict[str, str]]]:
    """Yields a class's table. TOML reads `[renames.Game.Loot]` as a table inside a table."""
    where = f"renames.{name}"
    table = _typed(entry, dict, where)
    inner = {key: value for key, value in table.items() if isinstance(value, dict)}
    for key, value in inner.items():
        yield from _rename_tables(f"{name}.{key}", value)
    if not inner or table.keys() - inner.keys():
        renames = {
            _field_name(old, where): _field_name(_typed(new, str, f"{where}.{old}"), where)
            for old, new in table.items()
            if old not in inner
        }
        yield _class_name(name, "renames"), _without_circles(renames, where)


def _replacements(entry: object) -> dict[str, str]:
    replacements = {}
    for old, new in _typed(entry, dict, "replace").items():
        if old.startswith(GUID_PREFIX) and not re.fullmatch("[0-9a-fA-F]{32}", old.removeprefix(GUID_PREFIX)):
            raise MigrateError(f"{old!r} in `replace` needs the 32 digits of a GUID after {GUID_PREFIX!r}.")
        if isinstance(new, dict):
            raise MigrateError(f"a name in `replace` that starts with '{old}.' needs quotes around it.")
        replacements[_class_name(old, "replace")] = _class_name(_typed(new, str, f"replace.{old}"), "replace")
    return _without_circles(replacements, "replace")


def _without_circles(entries: dict[str, str], where: str) -> dict[str, str]:
    for old, new in entries.items():
        if old != new and old in later_names(old, entries):
            raise MigrateError(
                f"the entries in `{where}` lead from {old!r} back to {old!r}, so every run would rename it again. "
                "Remove the older entry. To exchange two names, go through a third one, in separate runs."
            )
    return entries


def _field_name(name: str, where: str) -> str:
    _name(code_name(name), where)
    return name


def _class_name(name: str, where: str) -> str:
    if has_suffix(name, ".cs") or not all(map(str.isidentifier, name.split("."))):
        raise MigrateError(f"{name!r} in `{where}` is not a C# class name. Give it without a file suffix or `<T>`.")
    return name


def _name(name: str, where: str) -> str:
    if not name.isidentifier():
        raise MigrateError(
            f"{name!r} in `{where}` is not a plain C# name. Give it without a namespace or a file suffix."
        )
    return name


def _table(value: object, where: str, keys: Collection[str], required: Collection[str] = ()) -> dict[str, Any]:
    """Returns the value as a table. Raises `MigrateError` if it has an unknown key or lacks a required one."""
    table = _typed(value, dict, where)
    inside = f" in `{where}`" if where else ""
    for key in table:
        if key in keys:
            continue
        if key in _KEYS:
            raise MigrateError(f"unknown key {key!r}{inside}. It belongs at the top of the file, before any [table].")
        meant = _LIKELY_MEANT[key] if _LIKELY_MEANT.get(key) in keys else key
        raise MigrateError(f"unknown key {key!r}{inside}. {suggest(meant, keys)}")
    if missing := [key for key in required if key not in table]:
        raise MigrateError(f"an entry{inside} has no `{missing[0]}`. Each one needs: {', '.join(required)}.")
    return table


def _items(table: dict[str, Any], key: str, kind: type[T], inside: str = "") -> list[T]:
    where = f"{inside}.{key}" if inside else key
    return [_typed(item, kind, f"{where}[{n}]") for n, item in enumerate(_typed(table.get(key, []), list, where))]


def _typed(value: object, kind: type[T], where: str) -> T:
    if isinstance(value, bool) or not isinstance(value, kind):
        raise MigrateError(f"`{where}` must be {_TYPE_DESCRIPTIONS[kind]}, not {value!r:.60}.")
    return value


def _choice(name: str, known: Collection[str], what: str) -> str:
    if name not in known:
        raise MigrateError(f"there is no {what} named {name!r}. {suggest(name, known)}")
    return name
