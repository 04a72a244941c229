"""1.7 replaced `VectorActionSize` and `VectorActionSpaceType` with `m_ActionSpec`.

1.8 and 1.9 never derive the spec from the old fields, so an agent that is first opened there loses its actions.
"""

from migrator.mlagents.components import BEHAVIOR, BRAIN_PARAMETERS
from migrator.mlagents.hooks import SIZES, SPACE, SPEC, SPEC_FLAG, has_spec, old_actions, spec_fields
from migrator.rules.component import Component
from migrator.unity.values import as_block

RULE = "action-spec"
BRAIN = "m_BrainParameters"
OLD_PATHS = (f"{BRAIN}.{SIZES}", f"{BRAIN}.{SPACE}")


def apply(component: Component) -> None:
    if component.layout is not BEHAVIOR or BRAIN not in component.fields:
        return
    if not component.context.runs(RULE) or not component.release.since("1.7"):
        return
    brain = component.fields[BRAIN] = as_block(component.fields[BRAIN])
    if not has_spec(brain):
        _set(component, SPEC, spec_fields(old_actions(brain)))
        component.rewrite.retires.update(OLD_PATHS)
        component.changed(RULE, "Wrote m_ActionSpec from the old action size and space type", BRAIN, SIZES)
    elif brain.get(SPEC_FLAG) != "1":
        component.changed(RULE, "Marked the existing m_ActionSpec as upgraded", BRAIN, SPEC)
    _set(component, SPEC_FLAG, "1")


def _set(component: Component, key: str, value: object) -> None:
    brain = component.fields[BRAIN]
    if key in brain:
        brain[key] = value
    else:
        component.insert(brain, BRAIN_PARAMETERS, BRAIN_PARAMETERS[key], value)
