"""Describes the C# API of ML-Agents and its engines: what each release removed, added or moved."""

import functools
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from migrator.mlagents.releases import BARRACUDA, INFERENCE_ENGINE, SENTIS, Release

NAMESPACE, OLD_NAMESPACE = "Unity.MLAgents", "MLAgents"
ASSEMBLY, ASSEMBLY_GUID = "Unity.ML-Agents", "85e0054f8e64b47309646d35f8851f81"
ENGINE_NAMESPACES = {BARRACUDA: "Unity.Barracuda", SENTIS: "Unity.Sentis", INFERENCE_ENGINE: "Unity.InferenceEngine"}
"""Each engine's namespace, which is also the name of its assembly."""
_ENGINE_GUIDS = {
    BARRACUDA: "5c2b5ba89f9e74e418232e154bc5cc7a",
    SENTIS: "c98377141161c7746a178fb5cb1af075",
    INFERENCE_ENGINE: "63a57c8b658089e49a173b0f0c4870a7",
}
MASK_TYPES = ("DiscreteActionMasker", "IDiscreteActionMask")
_RARELY_NAMED = ("AgentInfo", "SensorExtensions")
"""The types from before 1.0 that are still public, and that api_types.toml leaves out."""
MODEL_TYPES = ("NNModel", "ModelAsset")
MODEL_BRAINS = ("Brain", "LearningBrain")
"""The types of brain that a model can stand in for."""
ENGINE_TYPES = {
    *(*MODEL_TYPES, "NNModelData", "ModelAssetData", "Model", "ModelLoader", "ModelWriter", "ModelBuilder"),
    *("IWorker", "Worker", "WorkerFactory", "BarracudaWorkerFactory", "BackendType", "ONNXModelConverter", "Layer"),
    *("Tensor", "TensorFloat", "TensorInt", "TensorShape", "TextureConverter", "TextureTransform", "Functional"),
    *("FunctionalGraph", "FunctionalTensor", "ModelQuantizer", "ComputeInfo", "ComputeTensorData", "IOps"),
}
CLASHING_ENGINE_TYPES = ("Random", "DeviceType", "Worker", "Channel", "Constant", "Functional")
"""Names of types that Sentis and Inference Engine have and Barracuda did not, so they can become ambiguous."""
REQUIRED_METHODS = (
    ("ISensor", "Reset", "1.0"),
    ("ISensor", "GetObservationSpec", "2.0"),
    ("ISensor", "GetCompressionSpec", "2.0"),
    ("IActuator", "Heuristic", "2.0"),
)
"""Each interface with a method that a class must have to implement it, and the release that added the method."""
RESETS_FIELD = "resetsWhenDone"
"""The field that an upgrade gives an agent class in place of Reset On Done, if its agents differed in that."""

MEMBER_TYPES = {
    "Agent.agentParameters": "AgentParameters",
    "Agent.brain": "Brain",
    "Brain.brainParameters": "BrainParameters",
    "LearningBrain.brainParameters": "BrainParameters",
    "BehaviorParameters.brainParameters": "BrainParameters",
    "BehaviorParameters.BrainParameters": "BrainParameters",
    "Academy.Instance": "Academy",
    "Academy.resetParameters": "ResetParameters",
    "Academy.FloatProperties": "IFloatProperties",
    "Academy.EnvironmentParameters": "EnvironmentParameters",
    "RayPerceptionSensor.Perceive": "RayPerceptionOutput",
    "RayPerceptionOutput.rayOutputs": "RayOutput[]",
    "RayPerceptionSensorComponent2D.GetRayPerceptionInput": "RayPerceptionInput",
    "RayPerceptionSensorComponent3D.GetRayPerceptionInput": "RayPerceptionInput",
    "RayPerceptionSensorComponentBase.GetRayPerceptionInput": "RayPerceptionInput",
    "ModelLoader.Load": "Model",
    "WorkerFactory.CreateWorker": "IWorker",
    "IWorker.Execute": "IWorker",
    "IWorker.PeekOutput": "Tensor",
    "Worker.PeekOutput": "Tensor",
    "Tensor.shape": "TensorShape",
}
"""The members of the SDK through which scripts reach its other types."""


@dataclass(frozen=True)
class ApiChange:
    """One row of api_changes.toml. The comment at the top of that file explains the fields."""

    names: str
    since: str = ""
    added: str = ""
    of: Sequence[str] = ()
    inside: Sequence[str] = ()
    preceded_by: str = ""
    followed_by: str = ""
    is_common: bool = False
    becomes: str = ""
    new: str | dict[str, str] = ""

    @functools.cached_property
    def words(self) -> frozenset[str]:
        return frozenset(self.names.split())

    @functools.cached_property
    def unmistakable_words(self) -> frozenset[str]:
        """Those of its names that are worth a warning in every check, even on an object of unknown type."""
        return self.words - {"Done", "maxStep"} if self.becomes and self.of == ["Agent"] else frozenset()

    @functools.cached_property
    def is_of_engine(self) -> bool:
        """Whether these are members of an inference engine's type. They count only in a script that names an engine."""
        return not ENGINE_TYPES.isdisjoint(self.of)

    def breaks_in(self, release: Release) -> bool:
        return release.since(self.since) if self.since else not release.since(self.added)

    def new_name(self, old: str) -> str:
        return self.becomes.replace("{Name}", old[0].upper() + old[1:])

    def advice(self, old: str, release: Release) -> str:
        if isinstance(self.new, dict):
            return [text for version, text in self.new.items() if release.since(version)][-1]
        return self.new or f"Use {self.new_name(old)}."


@functools.cache
def api_changes() -> list[ApiChange]:
    """Returns the changes in the order of their releases, and then the added types."""
    types = _table("api_types.toml").values()
    added = [ApiChange(names, added=version) for table in types for version, names in table.items() if version != "1.0"]
    return [
        *(ApiChange(**row) for row in _table("api_changes.toml")["change"]),
        *added,
        ApiChange("ModelAsset", added="3.0"),
    ]


@functools.cache
def renamed_agent_methods() -> dict[str, str]:
    changes = (change for change in api_changes() if change.of == ["Agent"] and change.since == "1.0")
    return {change.names: change.becomes for change in changes if change.becomes.isalpha()}


@functools.cache
def type_namespaces() -> dict[str, str]:
    """Returns the namespace of each public type from 1.0 on."""
    tables = _table("api_types.toml").items()
    return {name: namespace for namespace, table in tables for names in table.values() for name in names.split()}


@functools.cache
def package_members() -> dict[str, frozenset[str]]:
    """Returns the members that scripts can use of each public type, in any release from 1.0 on."""
    return {name: frozenset(members.split()) for name, members in _table("api_members.toml").items()}


@functools.cache
def removed_types(release: Release) -> frozenset[str]:
    """Returns the types of earlier releases that this one no longer has in any form."""
    gone = (change for change in api_changes() if change.since and change.breaks_in(release))
    types = (change for change in gone if not (change.of or change.inside or change.preceded_by))
    return frozenset(name for change in types for name in change.words)


def moved_namespace(namespace: str, release: Release) -> str | None:
    """Returns the name that a namespace of ML-Agents or an engine has in a release, if that is another one."""
    engine = ENGINE_NAMESPACES.get(release.engine, "")
    moves = []
    if release.since("1.0"):
        moves.append((r"MLAgents\.Sensor\b", f"{NAMESPACE}.Sensors"))
        moves.append((r"MLAgents\b", NAMESPACE))
        if release.engine == INFERENCE_ENGINE:  # It has no namespace for importing, as the engines before it had.
            moves.append((r"Unity\.(?:Barracuda|Sentis)\.ONNX\b", engine))
        moves.append((r"(?:Barracuda|Unity\.(?:Barracuda|Sentis|InferenceEngine))\b", engine))
    if release.since("2.0"):
        moves.append((r"Unity\.MLAgents\.Extensions\.Match3\b", f"{NAMESPACE}.Integrations.Match3"))
    if release.since("4.0"):
        moves.append((r"Unity\.MLAgents\.Extensions(?=\.(?:Sensors|Input)\b)", NAMESPACE))
    moved = (re.sub(rf"\A{pattern}", new, namespace) for pattern, new in moves)
    return next((name for name in moved if name != namespace), None)


def has_no_successor(dotted: str, release: Release) -> bool:
    """Tells whether a name in the old namespace, such as `MLAgents.Resolution`, means something that is gone."""
    first, *others = dotted.split(".")
    inner = {namespace.rpartition(".")[2] for namespace in type_namespaces().values()} | {"Sensor"}
    name = next((part for part in others if part not in inner), None)
    is_gone = name is not None and (name not in (*type_namespaces(), *_RARELY_NAMED) or name in removed_types(release))
    return first == OLD_NAMESPACE and release.since("1.0") and is_gone


def namespace_removed_in(name: str) -> str | None:
    """Returns the first release without the namespace that a dotted name starts with, if there is one."""
    removals = {OLD_NAMESPACE: "1.0", "Barracuda": "1.0", "Unity.Barracuda": "3.0", "Unity.Sentis": "4.0"}
    dotted = f"{name.removeprefix('global::')}."
    return next((version for namespace, version in removals.items() if dotted.startswith(f"{namespace}.")), None)


def moved_assembly(reference: str, release: Release) -> str | None:
    """Returns what takes the place of a reference in an assembly definition, if the release needs another one."""
    by_name = dict.fromkeys(("Barracuda", *ENGINE_NAMESPACES.values()), ENGINE_NAMESPACES[release.engine])
    by_name |= {f"{name}.ONNX": f"{ENGINE_NAMESPACES[release.engine]}.ONNX" for name in ENGINE_NAMESPACES.values()}
    by_name |= dict.fromkeys(("UnitySDK", "Unity.MLAgents"), ASSEMBLY)
    by_guid = dict.fromkeys(_ENGINE_GUIDS.values(), _ENGINE_GUIDS[release.engine])
    if release.since("4.0"):
        by_name |= {f"{ASSEMBLY}.Extensions": ASSEMBLY, f"{ASSEMBLY}.Extensions.Input": f"{ASSEMBLY}.Input"}
        by_guid["0234213bbb9574f66bb4d93920cc6bb7"] = ASSEMBLY_GUID
        by_guid["a7b0d999fb2a7493a85c4c7017412530"] = "49852c668e604b83a3b4b39e4a7609ed"
    moved = (by_name | {f"GUID:{old}": f"GUID:{new}" for old, new in by_guid.items()}).get(reference)
    return None if moved == reference else moved


def assembly_references(release: Release) -> tuple[tuple[str, str], tuple[str, str]]:
    """Returns the two ways to refer to the assembly of ML-Agents, and the two for its engine's."""
    engine = ENGINE_NAMESPACES[release.engine], f"GUID:{_ENGINE_GUIDS[release.engine]}"
    return (ASSEMBLY, f"GUID:{ASSEMBLY_GUID}"), engine


@functools.cache
def _table(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / name).read_text(encoding="utf-8"))
