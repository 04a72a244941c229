"""Reads a Brain, which was a component up to ML-Agents 0.5 and an asset up to 0.10."""

from dataclasses import dataclass
from functools import cached_property

from migrator.mlagents.components import BRAIN_PARAMETERS
from migrator.mlagents.model_meta import MODEL_SUFFIXES
from migrator.mlagents.on_deserialize import SIZES
from migrator.project.components import latest_fields
from migrator.unity.prefabs.as_seen_from import AsSeenFrom, Referent
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.values import (
    Block,
    Reference,
    as_block,
    as_int,
    as_list,
    as_reference,
    ints_text,
)

KEY_MAPS = (
    "keyContinuousPlayerActions",
    "axisContinuousPlayerActions",
    "continuousPlayerActions",
    "discretePlayerActions",
)
"""The fields in which a player brain lists its keys and axes."""
_LEARNING_BRAIN = "8b23992c8eb17439887f5e944bf04a40"
_PLAYER, _HEURISTIC, _EXTERNAL = "0", "1", "2"
_NODE_KEYS = {
    "BatchSizePlaceholderName": "batch_size",
    "VectorObservationPlacholderName": "vector_observation",
    "RecurrentInPlaceholderName": "recurrent_in",
    "RecurrentOutPlaceholderName": "recurrent_out",
    "ActionPlaceholderName": "action",
    "PreviousActionPlaceholderName": "prev_action",
}


@dataclass(frozen=True)
class Brain:
    object: UnityObject
    seen_from: AsSeenFrom
    reference: Reference
    """How other files refer to it; empty for a component of the agent's own hierarchy."""

    @cached_property
    def fields(self) -> Block:
        return self.seen_from.fields(self.object)

    @property
    def parameters(self) -> Block:
        return as_block(self.fields["brainParameters"])

    @property
    def resolutions(self) -> list[Block]:
        return list(map(as_block, as_list(self.parameters.get("cameraResolutions"))))

    @cached_property
    def name(self) -> str:
        """Returns the name that the trainer saw."""
        return str(self.seen_from.fields(self.object.game_object or self.object).get("m_Name", ""))

    @cached_property
    def cores(self) -> list[UnityObject]:
        """The `CoreBrains`: up to 0.5, a Brain keeps an object for each brain type, whichever is in use."""
        return [core for core in self.seen_from.referents(self.object, "CoreBrains") if isinstance(core, UnityObject)]

    @cached_property
    def model(self) -> Reference:
        graphs = (core.document.fields.get("graphModel") for core in self.cores)
        return as_reference(self.fields.get("model") or next(filter(None, graphs), None))

    @property
    def is_heuristic(self) -> bool:
        """Whether a player or a Decision script chose the actions."""
        if "brainType" in self.fields:
            return self.fields["brainType"] in (_PLAYER, _HEURISTIC)
        return "model" not in self.fields and self.object.document.script != _LEARNING_BRAIN

    @property
    def is_external(self) -> bool:
        """Whether it is a Brain component that belongs to the trainer. From 0.6 on, the Academy lists those."""
        return self.fields.get("brainType") == _EXTERNAL


def latest_sizes(parameters: Block) -> Block:
    """Returns a brain's parameters under their latest names, with the action sizes as an array."""
    sizes = latest_fields(parameters, BRAIN_PARAMETERS)
    if isinstance(size := sizes[SIZES], str) and 0 < len(size) < len("00000000"):  # one plain number, up to 0.4
        sizes[SIZES] = ints_text([as_int(size)])
    return sizes


def brain_at(seen_from: AsSeenFrom, referent: Referent) -> Brain | None:
    """Returns the brain that a field refers to, if it does refer to one. Raises `AssetError` for an unreadable file."""
    files = seen_from.prefab.files
    if isinstance(referent, UnityObject):
        brain = Brain(referent, seen_from, Reference())
    elif (path := files.path_of(referent.guid)) and files.exists(path) and not has_suffix(path, *MODEL_SUFFIXES):
        prefab = LoadedPrefab(files, files.asset(path))
        if (found := prefab.find(referent.file_id)) is None:
            return None
        brain = Brain(found, AsSeenFrom(prefab), referent)
    else:
        return None
    return brain if "brainParameters" in brain.fields else None


def renamed_nodes(core: Block) -> tuple[tuple[str, str], ...]:
    """Returns the graph's own name and the standard one, for each node that a CoreBrainInternal named otherwise."""
    images = enumerate(as_list(core.get("VisualObservationPlaceholderName")))
    pairs = [(core.get(key), usual) for key, usual in _NODE_KEYS.items()]
    pairs += [(own, f"visual_observation_{index}") for index, own in images]
    return tuple((str(own), usual) for own, usual in pairs if own and own != usual)
