"""Works out what the package's own code makes of old fields when Unity loads a component."""

from collections.abc import Mapping
from typing import Any

from migrator.mlagents.agent_shape import Actions
from migrator.mlagents.components import AGENT, BRAIN_PARAMETERS
from migrator.unity.text.values import Block, as_block, as_int, as_ints, ints_text

BRAIN = "m_BrainParameters"
SPEC, SPEC_FLAG = "m_ActionSpec", "hasUpgradedBrainParametersWithActionSpec"
SIZES, SPACE = "VectorActionSize", "VectorActionSpaceType"
STEP_FLAG = "hasUpgradedFromAgentParameters"
DISCRETE, CONTINUOUS = "0", "1"

Fields = Mapping[str, Any]


def has_spec(brain: Fields) -> bool:
    """Tells whether the package uses the action spec, and ignores the old fields."""
    return SPEC in brain and (brain.get(SPEC_FLAG) == "1" or spec_actions(brain) != Actions())


def spec_actions(brain: Fields) -> Actions:
    spec = as_block(brain.get(SPEC))
    return Actions(as_int(spec.get("m_NumContinuousActions", "0")), tuple(as_ints(spec.get("BranchSizes"))))


def old_actions(brain: Fields) -> Actions:
    """Returns what the fields from before 1.7 say, under either spelling."""
    sizes, space = as_ints(_value_or_default(brain, SIZES)), as_int(_value_or_default(brain, SPACE))
    return Actions(sizes[0] if sizes else 0) if space == int(CONTINUOUS) else Actions(0, tuple(sizes))


def actions_of(brain: Fields) -> Actions:
    return spec_actions(brain) if has_spec(brain) else old_actions(brain)


def spec_fields(actions: Actions) -> Block:
    return Block(m_NumContinuousActions=str(actions.continuous), BranchSizes=ints_text(actions.branches))


def old_fields(actions: Actions) -> Block:
    """Returns the old fields as the package fills them from a spec. They cannot hold both kinds of action at once."""
    if not actions.continuous:
        return Block({SIZES: ints_text(actions.branches), SPACE: DISCRETE})
    if actions.branches:
        return Block({SIZES: "", SPACE: DISCRETE})
    return Block({SIZES: ints_text([actions.continuous]), SPACE: CONTINUOUS})


def _value_or_default(brain: Fields, name: str) -> Any:
    key = BRAIN_PARAMETERS[name].key_in(brain)
    return brain[key] if key else BRAIN_PARAMETERS[name].default


def owns_max_step(agent: Fields) -> bool:
    """Tells whether an agent's top-level `maxStep` is a field of the user's subclass, not the package's."""
    if "maxStep" not in agent:
        return False
    keys = list(agent)
    previous = keys[keys.index("maxStep") - 1]
    is_first = previous in ("m_EditorClassIdentifier", "m_Name", "m_Script") and "agentParameters" not in agent
    return AGENT["MaxStep"].key_in(agent) != "maxStep" or not (previous == STEP_FLAG or is_first)


def step_limit_key(agent: Fields) -> str | None:
    """Returns the key of the agent's own Max Step, or None if it has none at the top level."""
    key = AGENT["MaxStep"].key_in(agent)
    return None if key == "maxStep" and owns_max_step(agent) else key


def takes_nested_limit(agent: Fields) -> bool:
    """Tells whether `agentParameters.maxStep` still decides the step limit."""
    key = step_limit_key(agent)
    return agent.get(STEP_FLAG) != "1" and (key is None or as_int(agent[key]) == 0)
