"""A project in the form of ML-Agents 1.0: one prefab, and a scene that overrides its action size."""

import shutil
from pathlib import Path

PREFAB, SCENE, MODEL = "Assets/Walker.prefab", "Assets/Arena.unity", "Assets/Walker.onnx"
MODELS = Path(__file__).parents[2] / "fixtures" / "models"

_HEADER = "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n"
_PREFAB_GUID, _MODEL_GUID, _SCRIPT_GUID, _SCENE_GUID = (letter * 32 for letter in "abcd")
_PREFAB = """\
--- !u!1 &1
GameObject:
  m_Component:
  - component: {{fileID: 4}}
  - component: {{fileID: 114}}
  - component: {{fileID: 115}}
  m_Name: Walker
  m_IsActive: 1
--- !u!4 &4
Transform:
  m_GameObject: {{fileID: 1}}
  m_Children: []
  m_Father: {{fileID: 0}}
--- !u!114 &114
MonoBehaviour:
  m_GameObject: {{fileID: 1}}
  m_Enabled: 1
  m_Script: {{fileID: 11500000, guid: 5d1c4e0b1822b495aa52bc52839ecb30, type: 3}}
  m_EditorClassIdentifier:
  m_BrainParameters:
    VectorObservationSize: 8
    NumStackedVectorObservations: 1
    VectorActionSize: 02000000
    VectorActionDescriptions: []
    VectorActionSpaceType: 1
  m_Model: {model}
  m_InferenceDevice: 0
  m_BehaviorType: 0
  m_BehaviorName: Walk
  TeamId: 0
  m_UseChildSensors: 1
--- !u!114 &115
MonoBehaviour:
  m_GameObject: {{fileID: 1}}
  m_Enabled: 1
  m_Script: {{fileID: 11500000, guid: {script}, type: 3}}
  m_EditorClassIdentifier:
  maxStep: 100
"""
_OVERRIDE = """\
    - target: {{fileID: {}, guid: {guid}, type: 3}}
      propertyPath: {}
      value: {}
      objectReference: {{fileID: 0}}
"""
_SCENE = """\
--- !u!1001 &1001
PrefabInstance:
  m_Modification:
    m_TransformParent: {{fileID: 0}}
    m_Modifications:
{overrides}    m_RemovedComponents: []
  m_SourcePrefab: {{fileID: 100100000, guid: {guid}, type: 3}}
"""


def walker_project(root, installed="2.0.1", model=None):
    """`model` names a fixture model that takes 8 observations and gives 2 continuous actions."""
    (root / "Assets").mkdir(parents=True)
    (root / "Packages").mkdir()
    _write(root / "Packages/manifest.json", f'{{"dependencies": {{"com.unity.ml-agents": "{installed}"}}}}\n')
    reference = "{fileID: 0}"
    if model:
        file = Path(shutil.copy(MODELS / model, (root / MODEL).with_suffix(Path(model).suffix)))
        _write_meta(file, _MODEL_GUID)
        file_id = 5022602860645237092 if file.suffix == ".onnx" else 11400000
        reference = f"{{fileID: {file_id}, guid: {_MODEL_GUID}, type: 3}}"
    overrides = [(114, "m_BrainParameters.VectorActionSize.Array.data[0]", 2 if model else 5), (115, "maxStep", 250)]
    modifications = "".join(_OVERRIDE.format(*override, guid=_PREFAB_GUID) for override in overrides)
    for path, guid, text in (
        (PREFAB, _PREFAB_GUID, _HEADER + _PREFAB.format(model=reference, script=_SCRIPT_GUID)),
        (SCENE, _SCENE_GUID, _HEADER + _SCENE.format(overrides=modifications, guid=_PREFAB_GUID)),
        ("Assets/Walker.cs", _SCRIPT_GUID, "public class Walker : Unity.MLAgents.Agent {}\n"),
    ):
        _write(root / path, text)
        _write_meta(root / path, guid)
    return root


def _write_meta(file, guid):
    _write(file.with_name(f"{file.name}.meta"), f"fileFormatVersion: 2\nguid: {guid}\n")


def _write(file, text):
    file.write_bytes(text.encode())
