"""The serialized fields of every ML-Agents component, in the order in which Unity writes them."""

from typing import Any

from migrator.mlagents.layouts import EARLIEST, Field, Layout
from migrator.unity.text.values import Block, Flow, Items


def _capitalised(name: str, default: Any = "0") -> Field:
    """Describes a field such as `Record`, which was `record` before 0.16."""
    return Field(name, default, former_names={name[0].lower() + name[1:]: "0.16"})


def _prefixed(name: str, default: Any = "0", since: str = EARLIEST) -> Field:
    """Describes a field such as `m_Width`, which was `width` before 0.15."""
    return Field(name, default, since, former_names={name[2].lower() + name[3:]: "0.15"})


_NO_OBJECT = Flow(fileID="0")
_EMPTY_LIST = Items()
_TEXTURE_SIZE_ADVICE = "The render texture's own size counts now."

ACTION_SPEC = Layout("ActionSpec", (Field("m_NumContinuousActions"), Field("BranchSizes", "")))
BRAIN_PARAMETERS = Layout(
    "BrainParameters",
    (
        _capitalised("VectorObservationSize", "1"),
        _capitalised("NumStackedVectorObservations", "1"),
        Field("m_ActionSpec", since="1.7", inner=ACTION_SPEC),
        _capitalised("VectorActionSize", "01000000"),
        _capitalised("VectorActionDescriptions", _EMPTY_LIST),
        _capitalised("VectorActionSpaceType"),
        Field("hasUpgradedBrainParametersWithActionSpec", since="1.7"),
    ),
)
BEHAVIOR = Layout(
    "BehaviorParameters",
    (
        Field("m_BrainParameters", inner=BRAIN_PARAMETERS),
        Field("m_Model", _NO_OBJECT),
        Field("m_InferenceDevice"),
        Field("m_BehaviorType", former_names={"m_UseHeuristic": "0.12"}, lacks_formerly_serialized_as=True),
        Field("m_BehaviorName", "My Behavior"),
        Field("TeamId", since="0.13", former_names={"m_TeamID": "0.15"}),
        Field("m_UseChildSensors", "1", "0.13", former_names={"m_useChildSensors": "0.14"}),
        Field("m_UseChildActuators", "1", "1.4"),
        Field("m_DeterministicInference", since="2.2"),
        Field("m_ObservableAttributeHandling", since="1.1"),
    ),
    "5d1c4e0b1822b495aa52bc52839ecb30",
)
AGENT = Layout(
    "Agent",
    (
        Field("agentParameters", inner=Layout("AgentParameters", (Field("maxStep"),))),
        Field("hasUpgradedFromAgentParameters", since="0.14"),
        Field("MaxStep", since="0.14", former_names={"maxStep": "0.16"}),
    ),
    "88b6042bc9a5d4aa58d931eae49442e5",
)
REQUESTER = Layout(
    "DecisionRequester",
    (
        Field("DecisionPeriod", "5"),
        Field("DecisionStep", since="3.0"),
        Field("TakeActionsBetweenDecisions", "1", former_names={"RepeatAction": "0.15"}),
        Field(
            "offsetStep",
            removed_in="0.16",
            advice="All agents now decide on the same step. From 3.0, DecisionStep gives each a fixed offset.",
        ),
    ),
    "3a5c9d521e5ef4759a8246a07d52221e",
)
RECORDER = Layout(
    "DemonstrationRecorder",
    (
        _capitalised("Record"),
        Field("NumStepsToRecord", since="1.4"),
        _capitalised("DemonstrationName", ""),
        _capitalised("DemonstrationDirectory", ""),
    ),
    "f2902496c0120472b90269f94a0aec7e",
    former_guid="50f710d360a49461cad67ff5e6bcefe1",
)

_RAY_FIELDS = (
    _prefixed("m_SensorName", "RayPerceptionSensor"),
    _prefixed("m_DetectableTags", _EMPTY_LIST),
    _prefixed("m_RaysPerDirection", "3"),
    _prefixed("m_MaxRayDegrees", "70"),
    _prefixed("m_SphereCastRadius", "0.5"),
    _prefixed("m_RayLength", "20"),
    _prefixed("m_RayLayerMask", Block(serializedVersion="2", m_Bits="4294967291"), "0.13"),
    _prefixed("m_ObservationStacks", "1"),
    Field("m_AlternatingRayOrder", "1", "2.3.0-exp.3"),
    Field("m_UseBatchedRaycasts", since="3.0"),
    Field("rayHitColor", Flow(r="1", g="0", b="0", a="1")),
    Field("rayMissColor", Flow(r="1", g="1", b="1", a="1")),
    Field(
        "useWorldPositions",
        "1",
        removed_in="0.15",
        advice="Nothing to do: it only changed how the editor draws the rays.",
    ),
)
RAY_2D = Layout("RayPerceptionSensorComponent2D", _RAY_FIELDS, "f67c7e722ba14acd9153bb4488bff6e4")
RAY_3D = Layout(
    "RayPerceptionSensorComponent3D",
    (*_RAY_FIELDS, _prefixed("m_StartVerticalOffset"), _prefixed("m_EndVerticalOffset")),
    "6bb6b867a41448888c1cd4f99643ad71",
)
CAMERA = Layout(
    "CameraSensorComponent",
    (
        _prefixed("m_Camera", _NO_OBJECT),
        _prefixed("m_SensorName", "CameraSensor"),
        _prefixed("m_Width", "84"),
        _prefixed("m_Height", "84"),
        _prefixed("m_Grayscale"),
        Field("m_ObservationType", since="2.0"),
        Field("m_RuntimeCameraEnable", since="2.3.0-exp.3"),
        Field("m_ObservationStacks", "1", "1.5"),
        _prefixed("m_Compression", "1", "0.14"),
    ),
    "282f342c2ab144bf38be65d4d0c4e07d",
)
RENDER_TEXTURE = Layout(
    "RenderTextureSensorComponent",
    (
        _prefixed("m_RenderTexture", _NO_OBJECT),
        _prefixed("m_SensorName", "RenderTextureSensor"),
        Field("width", None, removed_in="0.12", advice=_TEXTURE_SIZE_ADVICE),
        Field("height", None, removed_in="0.12", advice=_TEXTURE_SIZE_ADVICE),
        _prefixed("m_Grayscale"),
        Field("m_ObservationStacks", "1", "1.5"),
        _prefixed("m_Compression", "1", "0.14"),
    ),
    "132e1194facb64429b007ea1edf562d0",
)
BUFFER = Layout(
    "BufferSensorComponent",
    (
        Field("m_SensorName", "BufferSensor", "1.9"),
        Field("m_ObservableSize", former_names={"ObservableSize": "1.9"}, lacks_formerly_serialized_as=True),
        Field("m_MaxNumObservables", former_names={"MaxNumObservables": "1.9"}, lacks_formerly_serialized_as=True),
    ),
    "dd8012d5925524537b27131fef517017",
    "1.8",
)
VECTOR = Layout(
    "VectorSensorComponent",
    (
        Field("m_SensorName", "VectorSensor"),
        Field("m_ObservationSize"),
        Field("m_ObservationType"),
        Field("m_ObservationStacks", "1", "2.1"),
    ),
    "38b7cc1f5819445aa85e9a9b054552dc",
    "2.0",
)

_NO_LAYERS = Block(serializedVersion="2", m_Bits="0")
GRID = Layout(
    "GridSensorComponent",
    (
        Field("m_SensorName", "GridSensor"),
        Field("m_CellScale", Flow(x="1", y="0.01", z="1")),
        Field("m_GridSize", Flow(x="16", y="1", z="16")),
        Field("m_RotateWithAgent", "1"),
        Field("m_AgentGameObject", _NO_OBJECT),
        Field("m_DetectableTags", _EMPTY_LIST),
        Field("m_ColliderMask", _NO_LAYERS),
        Field("m_MaxColliderBufferSize", "500"),
        Field("m_InitialColliderBufferSize", "4"),
        Field("m_DebugColors", _EMPTY_LIST),
        Field("m_GizmoYOffset"),
        Field("m_ShowGizmos"),
        Field("m_CompressionType", "1"),
        Field("m_ObservationStacks", "1"),
    ),
    "2a501962d056745d1a30e99146ee39fe",
    "2.0",
)
_EXTENSIONS_GRID_FIELDS = (
    Field("Name", ""),
    Field("CellScaleX", "1"),
    Field("CellScaleZ", "1"),
    Field("GridNumSideX", "16"),
    Field("GridNumSideZ", "16"),
    Field("CellScaleY", "0.01"),
    Field("RotateToAgent"),
    Field("ChannelDepth", ""),
    Field("DetectableObjects", _EMPTY_LIST),
    Field("ObserveMask", _NO_LAYERS),
    Field("gridDepthType"),
    Field("rootReference", _NO_OBJECT),
    Field("MaxColliderBufferSize", "500", "1.9"),
    Field("InitialColliderBufferSize", "4", "1.9"),
    Field("ObservationPerCell"),
    Field("NumberOfObservations"),
    Field("ChannelOffsets", ""),
    Field("DebugColors", _EMPTY_LIST),
    Field("GizmoYOffset"),
    Field("ShowGizmos"),
    Field("CompressionType", "1", "1.6"),
)
EXTENSIONS_GRID = Layout("GridSensor", _EXTENSIONS_GRID_FIELDS, "801669c0cdece6b40b2e741ad0b119ac", "1.4")
COUNTING_GRID = Layout("CountingGridSensor", _EXTENSIONS_GRID_FIELDS, "bf4578dd22673114ebe87bd08bd84c94", "1.4")

MATCH3_SENSOR = Layout(
    "Match3SensorComponent",
    (
        Field("m_SensorName", "Match3 Sensor", former_names={"SensorName": "2.0"}),
        Field("m_ObservationType", former_names={"ObservationType": "2.0"}),
    ),
    "530d2f105aa145bd8a00e021bdd925fd",
    "1.6",
)
MATCH3_ACTUATOR = Layout(
    "Match3ActuatorComponent",
    (
        Field("m_ActuatorName", "Match3 Actuator", former_names={"ActuatorName": "2.0"}),
        Field("m_RandomSeed", "-1", "1.8", former_names={"RandomSeed": "2.0"}),
        Field("m_ForceHeuristic", former_names={"ForceRandom": "1.6", "ForceHeuristic": "2.0"}),
    ),
    "08e4b0da54cb4d56bfcbae22dd49ab8d",
    "1.6",
)

_PHYSICS_SETTINGS = Field(
    "Settings",
    inner=Layout(
        "PhysicsSensorSettings",
        (
            Field("UseModelSpaceTranslations", "1"),
            Field("UseModelSpaceRotations", "1"),
            Field("UseLocalSpaceTranslations"),
            Field("UseLocalSpaceRotations"),
            Field("UseModelSpaceLinearVelocity"),
            Field("UseLocalSpaceLinearVelocity"),
            Field("UseJointPositionsAndAngles"),
            Field("UseJointForces"),
        ),
    ),
)
RIGID_BODY = Layout(
    "RigidBodySensorComponent",
    (Field("RootBody", _NO_OBJECT), Field("VirtualRoot", _NO_OBJECT), _PHYSICS_SETTINGS, Field("sensorName", "")),
    "df0f8be9a37d6486498061e2cbc4cd94",
    "1.3",
)
ARTICULATION_BODY = Layout(
    "ArticulationBodySensorComponent",
    (Field("RootBody", _NO_OBJECT), _PHYSICS_SETTINGS, Field("sensorName", "")),
    "e57a788acd5e049c6aa9642b450ca318",
    "1.3",
)
INPUT_ACTUATOR = Layout(
    "InputActuatorComponent", (Field("m_ActionSpec", inner=ACTION_SPEC),), "33005b124d7f841a191249baf2bacb2a", "1.8"
)
REPLICATOR = Layout(
    "TrainingAreaReplicator",
    (Field("baseArea", _NO_OBJECT), Field("numAreas", "1"), Field("separation", "10"), Field("buildOnly", "1", "3.0")),
    "7fc26c3bda6fe4937b2264ffe43190b7",
    "2.2",
)

COMPONENTS = (
    *(BEHAVIOR, AGENT, REQUESTER, RECORDER, REPLICATOR),
    *(RAY_2D, RAY_3D, CAMERA, RENDER_TEXTURE, BUFFER, VECTOR, RIGID_BODY, ARTICULATION_BODY),
    *(GRID, EXTENSIONS_GRID, COUNTING_GRID, MATCH3_SENSOR, MATCH3_ACTUATOR, INPUT_ACTUATOR),
)
BY_GUID = {guid: layout for layout in COMPONENTS for guid in (layout.guid, layout.former_guid) if guid}
BY_NAME = {layout.name: layout for layout in COMPONENTS}
