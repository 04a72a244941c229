"""Lists the files of the SDK as it was copied into projects before 0.14, and the folders of Unity's examples."""

SDK_SCRIPTS = frozenset(
    """
    Academy ActionMasker Agent AgentEditor ApplierImpl BCTeacherHelper BarracudaModelParamLoader BarracudaPolicy Batcher
    BehaviorParameters BehaviorParametersEditor Brain BrainEditor BrainParameters BrainParametersDrawer BroadcastHub
    BroadcastHubDrawer Builder BuilderUtils CameraSensor CameraSensorComponent Communicator CompressedObservation
    CoreBrain CoreBrainExternal CoreBrainHeuristic CoreBrainInternal CoreBrainPlayer Decision Demonstration
    DemonstrationDrawer DemonstrationImporter DemonstrationRecorder DemonstrationStore DemonstrationTests
    DiscreteActionOutputApplierTest EditModeTestActionMasker EditModeTestInternalBrainTensorApplier
    EditModeTestInternalBrainTensorGenerator EngineConfigurationChannel ExternalCommunicator FloatPropertiesChannel
    FloatVisualSensorTests GeneratorImpl GrpcExtensions HeuristicBrain HeuristicBrainEditor HeuristicPolicy
    ICommunicator IPolicy ISensor LearningBrain LearningBrainEditor MLAgentsEditModeTest ModelParamLoader ModelRunner
    Monitor Multinomial MultinomialTest NNModel NNModelImporter Observation PlayerBrain PlayerBrainEditor RandomNormal
    RandomNormalTest RawBytesChannel RayPerceptionSensor RayPerceptionSensorComponent2D RayPerceptionSensorComponent3D
    RayPerceptionSensorComponentBase RayPerceptionSensorTests RayPerceptionTests RemotePolicy RenderTextureSensor
    RenderTextureSensorComponent ResetParameterDrawer ResetParameters RpcCommunicator SensorBase SensorComponent
    SideChannel SideChannelTests SocketCommunicator StackingSensor StackingSensorTests StandaloneBuildTest Startup
    TFSharpInferenceEngine Tensor TensorApplier TensorGenerator TensorNames TensorProxy TensorUtilsTest Timer TimerTest
    UnityAgentsException Utilities UtilitiesTests VectorSensor VectorSensorTests WriteAdapter WriterAdapterTests
    """.lower().split()
)
"""These are the scripts' names in lower case. The generated ones in CommunicatorObjects are told by their folder."""

SELF_CONTAINED_SCRIPTS = ("Monitor.cs", "Startup.cs")
"""These need nothing else of the SDK, and the package has no successor for them."""

_EXAMPLE_FOLDERS = """
    3DBall Banana BananaCollectors Basic Bouncer Crawler DungeonEscape FoodCollector GridWorld Hallway Match3 PushBlock
    PushBlockWithInput Pyramids Reacher SharedAssets Soccer Sorter Startup Template Tennis Walker WallJump Worm
"""
EXAMPLES = frozenset(_EXAMPLE_FOLDERS.split())
