"""Reads a Brain, which was a component up to ML-Agents 0.5 and an asset up to 0.10."""

from dataclasses import dataclass
from functools import cached_property

from migrator.agents.assembly import DEFAULT, HEURISTIC_ONLY, INFERENCE_ONLY
from migrator.unity.prefabs.as_seen_from import AsSeenFrom, Referent
from migrator.unity.prefabs.hierarchy import UnityObject
from migrator.unity.text.values import (
    Block,
    Reference,
    as_block,
    as_list,
    as_reference,
)

_LEARNING_BRAIN = "8b23992c8eb17439887f5e944bf04a40"
_BY_BRAIN_TYPE = {"0": HEURISTIC_ONLY, "1": HEURISTIC_ONLY, "2": DEFAULT, "3": INFERENCE_ONLY}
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

    def behavior_type(self, controlled: list[Referent]) -> int:
        if "brainType" in self.fields:
            return _BY_BRAIN_TYPE.get(str(self.fields["brainType"]), DEFAULT)
        if "model" not in self.fields and self.object.document.script != _LEARNING_BRAIN:
            return HEURISTIC_ONLY
        return DEFAULT if self.reference in controlled else INFERENCE_ONLY


def renamed_nodes(core: Block) -> tuple[tuple[str, str], ...]:
    """Returns the graph's own name and the standard one, for each node that a CoreBrainInternal named otherwise."""
    images = enumerate(as_list(core.get("VisualObservationPlaceholderName")))
    pairs = [(core.get(key), usual) for key, usual in _NODE_KEYS.items()]
    pairs += [(own, f"visual_observation_{index}") for index, own in images]
    return tuple((str(own), usual) for own, usual in pairs if own and own != usual)
