"""The team's scripts while they are rewritten: what their names refer to, and the edits made so far."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from migrator.csharp.calls import CallGraph
from migrator.csharp.classes import WordIndex
from migrator.csharp.edits import TO_FIX, TO_REVIEW, LineMap, Lines, ScriptEdit, UnsafeEditError
from migrator.csharp.effects import Effects
from migrator.csharp.expressions import access_of, call_of, free_name, is_declared_here
from migrator.csharp.syntax import TYPE_DECLARATIONS, Node, Script, as_bytes
from migrator.csharp.uses import Type
from migrator.findings import Location, warning
from migrator.mlagents.releases import Release
from migrator.planning.planner import Planner
from migrator.project.api_uses import ApiUses
from migrator.project.late_files import first_missed_upgrade
from migrator.project.manifest import PACKAGE
from migrator.project.sdk_copy import kept_scripts, own_scripts
from migrator.project.unreadable_scripts import could_use_api, unreadable_script
from migrator.rules.csharp_api.old_settings import OldSettings
from migrator.rules.csharp_api.origins import ScriptOrigins, old_names
from migrator.rules.csharp_api.saved_values import SavedValues
from migrator.rules.csharp_api.scene_counts import SceneCounts
from migrator.unity.text.asset import AssetError

AGENT, ACADEMY = ("Agent",), ("Academy",)


class Rewrite:
    def __init__(self, planner: Planner) -> None:
        self._planner, context = planner, planner.context
        self.release, self.record_entry = context.target.release, planner.record_entry
        self._academies = context.record.academies
        self.saved = SavedValues(context)
        self.scene_counts = SceneCounts(context)
        self.old_settings = OldSettings(planner.original_context)
        self._original_files = self._files = context.files
        self._own = sorted(
            {*own_scripts(context.files, context.files.with_suffix(".cs")), *kept_scripts(context.script_types.scripts)}
        )
        self._word_index = WordIndex(self._files, self._own)
        self._start_step()
        writable = [path for path in self._own if planner.may_write(path) and not context.is_left_out(path)]
        unreadable = {path: found for path in writable if (found := unreadable_script(self.uses, path, self.release))}
        planner.block(
            *(
                replace(found, severity="error")
                for path, found in unreadable.items()
                if could_use_api(self._files, path)
            )
        )
        self._writable = set(writable) - unreadable.keys()
        self._paths = dict.fromkeys(
            path
            for path in writable
            if path in self._writable and (self.uses.may_use_api(path) or first_missed_upgrade(context, path))
        )
        self._words: list[bytes] = []
        self._origins = ScriptOrigins(context, self.uses, list(self._paths))
        self.contents: dict[str, bytes] = {}
        """The scripts that have changed, as they are now."""
        self.namespaces = defaultdict[str, set[str]](set)
        """The namespaces other than ML-Agents' that the new code in each script needs."""
        self._changes = defaultdict[str, list[tuple[int, str]]](list)

    def _start_step(self) -> None:
        self.uses = ApiUses(self._files, self._own, self._academies)
        self.uses.scripts.word_index = self._word_index
        self.calls = CallGraph(self.uses)
        self.effects = Effects(self.uses, self.calls)
        self._new_members = defaultdict[Node, list[str]](list)
        self._helpers: dict[tuple[Node, str], str] = {}
        self._edits: dict[str, ScriptEdit] = {}

    @property
    def scripts(self) -> list[Script]:
        """The scripts that this step sees. All of them may be written."""
        if self._words:
            candidates = map(self.uses.scripts.script, sorted(self._writable))
            return [script for script in candidates if any(word in script.source for word in self._words)]
        return [self.uses.scripts.script(path) for path in self._paths]

    def origin_of(self, node: Node) -> Release | None:
        """Returns the release that the node's script was written for, or None if that cannot be told."""
        return self._origins.of(node.script.path)

    def may_mix_releases(self, node: Node) -> bool:
        return self._origins.may_mix_releases(node.script.path)

    def comes_from_before(self, node: Node, version: str) -> bool:
        origin = self.origin_of(node)
        return origin is not None and not origin.since(version)

    def crosses(self, version: str) -> bool:
        """Tells whether any script may be from before this release, and the target is not."""
        return self.release.since(version) and any(
            not (origin and origin.since(version)) for origin in self._all_origins
        )

    @cached_property
    def _all_origins(self) -> set[Release | None]:
        return set(map(self._origins.of, self._paths))

    @property
    def has_package_of_unknown_version(self) -> bool:
        context = self._planner.context
        return context.target.origin is None and PACKAGE in context.packages.wanted

    @property
    def follows_an_upgrade(self) -> bool:
        """Whether old scripts may stand beside ones that an earlier run has rewritten."""
        return bool(self._planner.context.record.upgrades)

    def is_unity_object(self, node: Node) -> bool:
        """Tells whether the class around the node has Unity's own methods, such as `Destroy`."""
        return self.uses.is_a(self.uses.class_around(node), ("MonoBehaviour", "ScriptableObject", *AGENT, *ACADEMY))

    def meta_of(self, node: Node) -> bytes:
        """Returns the `.meta` file of the node's script. One that is missing or unreadable is reported elsewhere."""
        try:
            return self._files.read(f"{node.script.path}.meta")
        except AssetError:
            return b""

    def is_called_by_name(self, method: Node) -> bool:
        """Tells whether a UnityEvent, or a call such as `Invoke("Lose")`, may start the method."""
        return as_bytes(f'"{method.name}"') in method.script.source or method.name in self.saved.event_methods

    def settings(self, own: Type | None, key: str, with_subclasses: bool = True) -> list[str]:
        """Returns the values that the objects of this class and its subclasses had saved for an old setting."""
        if own is None or own.declared is None:
            return []
        is_old = self.comes_from_before(self.uses.declaration_of(own), "0.14")
        return self.old_settings.of(own.declared.full_name, key, with_subclasses, with_recorded=is_old)

    def named(self, *names: str) -> list[Node]:
        return [name for script in self.scripts for name in script.identifiers(*names)]

    def members(self, owners: Collection[str], *names: str) -> list[Node]:
        """Returns each name that refers to one of these members of an ML-Agents class."""
        named = (name for name in self.named(*names) if not is_declared_here(name))
        return [name for name in named if self.uses.is_member_of(name, owners)]

    def calls_of(self, owners: Collection[str], *names: str) -> Iterator[tuple[Node, Node]]:
        """Yields those of the names that are called, each with its call."""
        return ((name, call) for name in self.members(owners, *names) if (call := call_of(name)))

    def overrides(self, owners: Collection[str], *names: str) -> list[Node]:
        """Returns the methods that override one of these methods of an ML-Agents class."""
        declared = (name for name in self.named(*names) if name.parent.kind == "method_declaration")
        return [name.parent for name in declared if is_declared_here(name) and self.uses.is_member_of(name, owners)]

    def may_write(self, node: Node) -> bool:
        return node.script.path in self._writable

    def edit(self, node: Node, message: str = "") -> ScriptEdit:
        """Returns this step's edit of the node's script. The message describes a change at the node."""
        if node.script.path not in self._edits:
            self._edits[node.script.path] = ScriptEdit(node.script)
        edit = self._edits[node.script.path]
        if message:
            edit.describe(node, message)
        return edit

    def replace(self, node: Node, text: str) -> None:
        self.edit(node, f"Replaced {' '.join(node.text.split())} with {text}").replace(node, text)

    def replace_member(self, name: Node, text: str) -> None:
        """Replaces a member together with the object that it is taken from."""
        access = access_of(name)
        if access.kind == "member_binding_expression":  # the `.Member` of `owner?.Member`
            access = access.enclosing("conditional_access_expression") or access
        self.replace(access, text)

    def new_member(self, class_body: Node, name: str) -> str:
        """Returns a name that the class does not use, and that this step has not given out for it yet."""
        taken = self._new_members[class_body]
        taken.append(free_name(class_body, f"{name}{len(taken) + 1}" if taken else name))
        return taken[-1]

    def helper(self, node: Node, name: str, lines: Lines) -> str:
        """Adds a method to the class around the node, once in a step. Returns its name, which may differ from this."""
        declaration = node.enclosing(*TYPE_DECLARATIONS) or node
        if (declaration, name) not in self._helpers:
            free = self._helpers[declaration, name] = free_name(declaration, name)
            self.edit(node).append_members(declaration, [line.replace(f" {name}(", f" {free}(") for line in lines])
        return self._helpers[declaration, name]

    def to_review(self, node: Node, text: str) -> None:
        self.edit(node).mark(node, text, TO_REVIEW)

    def mark_change(self, version: str, node: Node, text: str) -> None:
        """Marks code that acts differently from this release on, unless its script was written for that already."""
        origin = self.origin_of(node)
        if origin is None or not origin.since(version):
            self.to_review(node, text)

    def to_fix(self, node: Node, text: str) -> None:
        self.edit(node).mark(node, text, TO_FIX)

    def needs(self, node: Node, namespace: str) -> None:
        self.namespaces[node.script.path].add(namespace)

    def run_step(self, step: Callable[["Rewrite"], None], words: Iterable[str] = ()) -> None:
        """Runs a step on the scripts with one of these words, or else on those that may use ML-Agents."""
        self._words = [word.encode() for word in words]
        step(self)
        edits = [edit for edit in self._edits.values() if self.may_write(edit.script.root)]
        for edit in edits:
            self._apply_edit(edit)
        if self._edits:
            self._files = self._files.with_contents(
                {path: self.contents[path] for path in self._edits.keys() & self.contents}
            )
            self._word_index.update(self._files, self._edits)
            self._start_step()

    def _apply_edit(self, edit: ScriptEdit) -> None:
        path = edit.script.path
        lines = LineMap(self._original_files.read(path), edit.script.source)
        changes = [(lines.earlier_line(line), message) for line, message in edit.changes]
        try:
            self.contents[path] = edit.result()
        except UnsafeEditError:
            where = Location(path, changes[0][0] if changes else 1)
            message = "Some of this script could not be rewritten safely, so those lines were left as they are."
            self._planner.report(warning("unproved-edit", where, message, "Change them as the other findings say."))
            return
        self._changes[path] += changes
        self._paths[path] = None

    def plan(self) -> None:
        if self._academies or self.record_entry.academies:
            self.record_entry.reset_parameters.extend(self.saved.reset_parameters)
        self.record_entry.script_settings.extend(self.old_settings.unrecorded)
        for path, content in self.contents.items():
            if content != self._original_files.read(path):
                self._planner.edit_file(path, content, sorted(set(self._changes[path])))
                if left := {name.name for name, _ in old_names(self.uses, path, self.release)}:
                    self.record_entry.names_left[path] = sorted(left)
