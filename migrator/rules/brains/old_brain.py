"""The rule `brains` turns a Brain, a component up to 0.5 and an asset up to 0.10, into Behavior Parameters."""

from typing import Any

from migrator.agents.assembly import DEFAULT, HEURISTIC_ONLY, INFERENCE_ONLY
from migrator.agents.brain import Brain, brain_at, latest_sizes
from migrator.findings import Finding, Location, error, note, warning
from migrator.mlagents.components import BEHAVIOR
from migrator.mlagents.layouts import defaults
from migrator.mlagents.on_deserialize import BRAIN as BRAIN_BLOCK
from migrator.mlagents.on_deserialize import SIZES, SPACE, SPEC, SPEC_FLAG, old_actions, old_fields, spec_fields
from migrator.project.context import Context
from migrator.project.converted_models import successors_of_deleted_models
from migrator.rules.brains.training import training_in
from migrator.unity.prefabs.as_seen_from import AsSeenFrom, Referent
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.text.asset import AssetError
from migrator.unity.text.values import (
    BadValueError,
    Block,
    Flow,
    Reference,
    as_int,
    as_list,
)

RULE = "brains"
KEY, TYPE = "brain", "m_BehaviorType"
ASSET_FILE_ID = 11400000
_SIZE_KEYS = ("VectorObservationSize", "NumStackedVectorObservations", SPEC, SIZES, SPACE)
FIELDS_FROM_BRAIN = (
    *(f"{BRAIN_BLOCK}.{key}" for key in _SIZE_KEYS),
    *("m_Model", TYPE, "m_BehaviorName"),
)
"""The fields of Behavior Parameters that stand for a brain. The device is not among them, as it changes no action."""


def read_brain(context: Context, seen_from: AsSeenFrom, referent: Referent, where: Location) -> Brain | Finding | None:
    """Reads a brain. Returns None for an agent without one, and a finding at `where` for one that cannot be read."""
    if not referent:
        return None
    try:
        brain = brain_at(seen_from, referent)
        if brain is None:
            return _unreadable(where, f"it is missing ({_referent_text(context, referent)})")
        if "stateSize" in brain.parameters or is_project_too_old(context):
            return too_old(context, where)
        behavior_fields(context, seen_from, brain, brain)  # raises on a damaged value
    except AssetError as failure:
        return _unreadable(where, f"{failure.finding.path} gives {failure.finding.code}")
    except BadValueError as failure:
        return _unreadable(where, f"in {_referent_text(context, referent)}, {failure}")
    return brain


def behavior_fields(context: Context, seen_from: AsSeenFrom, brain: Brain | None, sized_by: Brain | None) -> Block:
    """Returns Behavior Parameters as the target writes them."""
    fields = defaults(BEHAVIOR, context.target.release)
    old = sized_by.parameters if sized_by else Block()
    parameters = _upgraded_parameters(old)
    fields[BRAIN_BLOCK] = Block({key: parameters[key] for key in fields[BRAIN_BLOCK]})
    fields["m_Model"] = brain.model if brain else Reference()
    if brain:
        fields[TYPE] = str(_behavior_type(context, seen_from, brain))
        fields["m_InferenceDevice"] = str(as_int(brain.fields.get("inferenceDevice", "0")))
        fields["m_BehaviorName"] = brain.name
    return fields


def _behavior_type(context: Context, seen_from: AsSeenFrom, brain: Brain) -> int:
    if brain.is_heuristic:
        return HEURISTIC_ONLY
    # Inference Only throws where there is no model.
    is_fixed = _is_model_at_hand(context, brain.model) and training_in(context).leaves_out(brain, seen_from)
    return INFERENCE_ONLY if is_fixed else DEFAULT


def left_out_of_training(brain: Brain, path: str) -> Finding:
    message = f"The agents of {brain.name} are Inference Only, as that brain only played while others were trained."
    help = "To train them too, set their Behavior Type to Default."
    return note("left-out-of-training", Location(path), message, help, brain.name)


def held_brain(context: Context, seen_from: AsSeenFrom, agent: UnityObject) -> Brain | None:
    """Returns a brain that the agent's script may give it from a field, if all such brains have the same sizes."""
    keys = [key for key, value in agent.document.fields.items() if isinstance(value, Flow) and "fileID" in value]
    referents = [seen_from.referent(agent, key) for key in keys if not key.startswith("m_")]
    candidates = [
        referent for referent in referents if isinstance(referent, UnityObject) or referent.file_id == ASSET_FILE_ID
    ]
    read = (read_brain(context, seen_from, referent, agent.document.location()) for referent in candidates)
    held = [brain for brain in read if isinstance(brain, Brain)]
    return held[0] if held and all(brain.parameters == held[0].parameters for brain in held) else None


def is_project_too_old(context: Context) -> bool:
    return context.target.origin is not None and not context.target.origin.since("0.4")


def too_old(context: Context, where: Location) -> Finding:
    """Returns the finding for an agent or brain from before 0.4.

    In a newer project it is only a warning, because such an object is a leftover that has not worked for years.
    """
    severity = error if is_project_too_old(context) else warning
    message = "This agent or its brain was saved with ML-Agents before 0.4, so it got no Behavior Parameters."
    help = "Bring it to 0.4 with that release's own guide and run again, or add Behavior Parameters after the upgrade."
    return severity("project-too-old", where, message, help)


def _is_model_at_hand(context: Context, model: Reference) -> bool:
    """Tells whether the project has the model, or the file that an earlier upgrade converted it to."""
    if not model:
        return False
    path = context.files.path_of(model.guid)
    return (path is not None and context.files.exists(path)) or model.guid in successors_of_deleted_models(context)


def _upgraded_parameters(old: Block) -> dict[str, Any]:
    parameters = latest_sizes(old)
    for key in ("VectorObservationSize", "NumStackedVectorObservations"):
        as_int(parameters[key])  # raises on a damaged value
    parameters["VectorActionDescriptions"] = list(map(str, as_list(parameters["VectorActionDescriptions"])))
    actions = old_actions(parameters)
    return {**parameters, **old_fields(actions), SPEC: spec_fields(actions), SPEC_FLAG: "1"}


def _referent_text(context: Context, referent: Referent) -> str:
    if isinstance(referent, UnityObject):
        return f"object {referent.document.file_id} of {referent.prefab.asset.path}"
    return context.files.path_of(referent.guid) or f"GUID {referent.guid}"


def _unreadable(where: Location, cause: str) -> Finding:
    message = (
        f"This agent has no Behavior Parameters yet, as its brain cannot be read: {cause}. The reference was kept."
    )
    help = (
        "Restore or repair the brain, then run again. If it is gone for good, clear the agent's Brain field: it then "
        "gets Behavior Parameters for you to fill in."
    )
    return error("brain-unreadable", where, message, help)
