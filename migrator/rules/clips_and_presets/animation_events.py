"""Renames the methods of Agent in animation events, in clips of their own and in those of imported 3D models."""

import re
from functools import cache

from migrator.csharp.expressions import is_declared_here
from migrator.findings import Location, warning
from migrator.mlagents.api import renamed_agent_methods
from migrator.planning.planner import Planner
from migrator.project.sdk_copy import sdk_files
from migrator.unity.text.search import Search

_CLIP_HOLDERS = (".anim", *(f".{model}.meta" for model in ("fbx", "blend", "dae", "ma", "mb", "max")))
_EVENT = Search(b" functionName: ", rf"({'|'.join(renamed_agent_methods())})(?=\r?\n|\Z)".encode())


def rename_animation_events(planner: Planner) -> None:
    """An event calls every component that has its method, so one that a script of the team's declares keeps it."""
    context, files = planner.context, planner.context.files

    @cache
    def declaring_script(method: str) -> str | None:
        names = filter(is_declared_here, context.script_types.scripts.identifiers(method))
        paths = {name.script.path for name in names if name.parent.kind == "method_declaration"}
        return min(paths - sdk_files(files), default=None)

    def rename(path: str, content: bytes, event: re.Match[bytes], changes: list[tuple[int, str]]) -> bytes:
        old, line = event[1].decode(), content.count(b"\n", 0, event.start()) + 1
        new = renamed_agent_methods()[old]
        if script := declaring_script(old):
            if context.target.origin is None or not context.target.origin.since("1.0"):
                message = f"This animation event calls {old}, which Agent no longer has. {script} has such a method."
                help = f"If the event is meant for an agent without that method, change its function to {new}."
                planner.report(warning("animation-event", Location(path, line), message, help, old))
            return event[1]
        changes.append((line, f"Let an animation event call {new} in place of {old}"))
        return new.encode()

    for path in files.with_suffix(*_CLIP_HOLDERS):
        if planner.may_write(path) and not context.is_left_out(path) and files.fact(path, _calls_old_method):
            content, changes, pieces, position = files.read(path), list[tuple[int, str]](), [], 0
            for event in _EVENT.finditer(content):
                pieces += [content[position : event.start(1)], rename(path, content, event, changes)]
                position = event.end(1)
            if changes:
                planner.edit_file(path, b"".join([*pieces, content[position:]]), changes)


def _calls_old_method(content: bytes) -> bool:
    return _EVENT.search(content) is not None
