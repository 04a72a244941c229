"""Scripts that the project does not hold, such as those of downloaded packages: could one be a sensor?"""

import re

from migrator.unity.asset import Document
from migrator.unity.scripts import Lineage

_SENSOR_LIKE = re.compile(r"sensor|actuator|perception|observ", re.IGNORECASE)
_PLAIN_BASE = re.compile(r"Behaviou?r|Singleton")
_CLASS_IDENTIFIER = re.compile(rb"\n  m_EditorClassIdentifier: ([\w.]+)::?([\w.:]+)")
_UNITY_ASSEMBLIES = ("Unity.", "UnityEngine.", "Cinemachine")
_UI_LIBRARIES = ("f70555f144d8491a825f0804e09c671c", "f5f67c52d1564df4a8936ccd202a3bd8")
# For each of Unity's own packages, fields of which its common components have at least one.
_TELLING_FIELDS = {
    "UI": "m_RaycastTarget m_Navigation m_UiScaleMode m_IgnoreReversedGraphics m_ChildAlignment m_HorizontalFit "
    "m_IgnoreLayout m_ShowMaskGraphic m_EffectDistance m_AspectMode m_MovementType m_Softness m_FirstSelected "
    "m_InputActionsPerSecond m_MoveRepeatDelay m_MaxRayIntersections m_Delegates",
    "TextMeshPro": "m_fontAsset",
    "Cinemachine": "m_StandbyUpdate StandbyUpdate m_DefaultBlend DefaultBlend m_ImpulseDefinition ImpulseDefinition "
    "m_TrackedObjectOffset m_BindingMode m_NoiseProfile NoiseProfile m_ChannelMask m_CollideAgainst TrackerSettings",
    "render pipelines": "m_RequiresDepthTextureOption m_UsePipelineSettings m_ShadowResolution clearColorMode "
    "sharedProfile volumeTrigger m_LightType m_DrawDistance m_HasRenderer",
    "Input System": "m_NotificationBehavior m_TrackingType",
    "navigation": "m_AgentTypeID m_AffectedAgents",
    "ProBuilder": "m_SharedVertices _quads",
    "rigging": "m_RigLayers m_Effectors m_ConstrainedObject m_RootBone",
    "Netcode": "GlobalObjectIdHash SyncPositionX",
}
_KEY = re.compile(rb"\n  (\w+):")
_TELLING = {name.encode() for names in _TELLING_FIELDS.values() for name in names.split()}


def could_be_sensor(component: Document, lineage: Lineage) -> bool:
    """Or an actuator. `lineage` is what the project holds of the script: nothing, or classes without their base."""
    if lineage.classes and looks_like_sensor(component, lineage):
        return True
    if _PLAIN_BASE.search(lineage.beyond or ""):
        return False
    content, start, end = component.asset.content, component.start, component.end
    identifier = _CLASS_IDENTIFIER.search(content, start, end)
    if identifier and identifier[1].decode().startswith(_UNITY_ASSEMBLIES) and b"MLAgents" not in identifier[2]:
        return False
    return component.script not in _UI_LIBRARIES and _TELLING.isdisjoint(_KEY.findall(content, start, end))


def looks_like_sensor(component: Document, lineage: Lineage) -> bool:
    """Whether the name of one of its classes or fields says so."""
    content, start, end = component.asset.content, component.start, component.end
    identifier = _CLASS_IDENTIFIER.search(content, start, end)
    written = [*_KEY.findall(content, start, end), identifier[2] if identifier else b""]
    names = (
        [lineage.beyond or "", *(one.name for one in lineage.classes)]
        if lineage.classes
        else map(bytes.decode, written)
    )
    return any(map(_SENSOR_LIKE.search, names))
