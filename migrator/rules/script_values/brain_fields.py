"""Puts a brain's model into each field of the team's that held the brain, and that is a model field now."""

from collections import defaultdict

from migrator.agents.brain import Brain, brain_at
from migrator.findings import Location
from migrator.mlagents.api import MODEL_TYPES
from migrator.mlagents.model_meta import MODEL_SUFFIXES, main_object_ids
from migrator.planning.asset_edit import AssetEdit
from migrator.planning.planner import Planner
from migrator.project.context import Context
from migrator.project.converted_models import model_pairs, successors_of_deleted_models
from migrator.project.own_fields import OwnFields
from migrator.unity.files.project_files import guid_in
from migrator.unity.prefabs.as_seen_from import AsSeenFrom, resolved
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.values import IMPORTED_ASSET, Reference, as_reference


def give_fields_their_models(planner: Planner) -> None:
    if planner.context.has_been_before("0.11"):
        _BrainFields(planner).plan()


class _BrainFields:
    def __init__(self, planner: Planner) -> None:
        self._planner, self._files = planner, planner.context.files
        self._fields = OwnFields(planner.context, *MODEL_TYPES)
        self._converted = defaultdict[str, list[tuple[str | None, str]]](list)
        for pair in model_pairs(planner.context, planner.record_entry.converted_models):
            self._converted[pair.entry.original_guid].append((pair.entry.scope, pair.converted))
        for guid, path in successors_of_deleted_models(planner.context).items():
            self._converted[guid].append((None, path))

    def plan(self) -> None:
        if self._fields.may_exist:
            self._planner.edit_assets(self._planner.context.rewritable - self._planner.failed.keys(), self._edit)

    def _edit(self, _context: Context, edit: AssetEdit) -> None:
        for saved in self._fields.saved_in(edit.prefab):
            brain = brain_at(AsSeenFrom(edit.prefab), resolved(edit.prefab, as_reference(saved.value)))
            if brain is None:
                continue
            path = self._model_of(brain)
            if path is None and brain.model:
                continue  # The finding brain-field stays, as its model is missing or could not be converted.
            saved.replace(edit, self._reference_to(path).as_value())
            edit.describe_change(saved.location, f"Replaced the brain {brain.name} with {path or 'no model'}")
            self._planner.withdraw("brain-field", saved.location)
            if path:
                self._planner.add_dependency(edit.asset.path, [path, f"{path}.meta"])
                for where in _model_fields_of(brain):
                    self._planner.withdraw("conversion-unlinked", where)

    def _model_of(self, brain: Brain) -> str | None:
        """Returns the path of the brain's converted model, or else of its own if a model field can hold that."""
        scopes = {brain.name, *(core.document.fields.get("graphScope") for core in brain.cores)}
        converted = (path for scope, path in self._converted[brain.model.guid] if scope is None or scope in scopes)
        own = self._files.path_of(brain.model.guid)
        is_usable = own is not None and has_suffix(own, *MODEL_SUFFIXES) and self._files.exists(own)
        return next(converted, own if is_usable else None)

    def _reference_to(self, path: str | None) -> Reference:
        if path is None:
            return Reference()
        meta = self._files.read(f"{path}.meta")
        return Reference(main_object_ids(meta)[0], guid_in(meta), IMPORTED_ASSET)


def _model_fields_of(brain: Brain) -> list[Location]:
    return [brain.object.document.location("model"), *(core.document.location("graphModel") for core in brain.cores)]
