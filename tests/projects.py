"""Builds small Unity projects for tests. Object text is written as Unity writes it."""

import hashlib
import json
import textwrap
from pathlib import Path

import migrator
from migrator.mlagents.components import BEHAVIOR

HEADER = "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n"
FIXTURES = Path(__file__).parent.parent / "fixtures"
MODEL_FILE_ID = 5022602860645237092


def guid(path):
    """The GUID that `UnityProject.add` gives the file at this path under Assets."""
    return hashlib.md5(path.encode()).hexdigest()


def ints(*numbers):
    return b"".join(number.to_bytes(4, "little", signed=True) for number in numbers).hex()


def indented(fields):
    return textwrap.indent(textwrap.dedent(fields).strip("\n") + "\n", "  ") if fields.strip() else ""


def game_object(file_id, components, name="Agent", active=1):
    listed = "".join(f"  - component: {{fileID: {component}}}\n" for component in components)
    return f"--- !u!1 &{file_id}\nGameObject:\n  m_Component:\n{listed}  m_Name: {name}\n  m_IsActive: {active}\n"


def transform(file_id, owner, father=0):
    return f"--- !u!4 &{file_id}\nTransform:\n  m_GameObject: {{fileID: {owner}}}\n  m_Father: {{fileID: {father}}}\n"


def camera(file_id, owner, enabled=1):
    return f"--- !u!20 &{file_id}\nCamera:\n  m_GameObject: {{fileID: {owner}}}\n  m_Enabled: {enabled}\n"


def behaviour(file_id, owner, script, fields=""):
    return (
        f"--- !u!114 &{file_id}\nMonoBehaviour:\n  m_ObjectHideFlags: 0\n  m_GameObject: {{fileID: {owner}}}\n"
        f"  m_Enabled: 1\n  m_Script: {{fileID: 11500000, guid: {script}, type: 3}}\n  m_Name: \n"
        f"  m_EditorClassIdentifier: \n{indented(fields)}"
    )


def one_object(*scripted):
    """GameObject 1 with Transform 2 and, from ID 10 on, a MonoBehaviour for each (script GUID, fields)."""
    ids = range(10, 10 + len(scripted))
    behaviours = (behaviour(file_id, 1, *pair) for file_id, pair in zip(ids, scripted, strict=True))
    return game_object(1, [2, *ids]) + transform(2, 1) + "".join(behaviours)


def instance(file_id, source, overrides=(), parent=0, removed=()):
    """An instance of the prefab at `source`. An override is (target ID, path, value or "{reference}")."""
    entries = "".join(
        f"    - target: {{fileID: {target}, guid: {guid(source)}, type: 3}}\n      propertyPath: {path}\n"
        f"      value: {'' if str(value).startswith('{') else value}\n"
        f"      objectReference: {value if str(value).startswith('{') else '{fileID: 0}'}\n"
        for target, path, value in overrides
    )
    removals = "".join(f"    - {{fileID: {target}, guid: {guid(source)}, type: 3}}\n" for target in removed)
    return (
        f"--- !u!1001 &{file_id}\nPrefabInstance:\n  m_ObjectHideFlags: 0\n  serializedVersion: 2\n  m_Modification:\n"
        f"    m_TransformParent: {{fileID: {parent}}}\n    m_Modifications:{_listed(entries)}"
        f"    m_RemovedComponents:{_listed(removals)}"
        f"  m_SourcePrefab: {{fileID: 100100000, guid: {guid(source)}, type: 3}}\n"
    )


def _listed(lines):
    return f"\n{lines}" if lines else " []\n"


def stripped(file_id, kind, instance_id, source, source_id):
    class_id = {"GameObject": 1, "Transform": 4, "Camera": 20, "MonoBehaviour": 114}[kind]
    return (
        f"--- !u!{class_id} &{file_id} stripped\n{kind}:\n"
        f"  m_CorrespondingSourceObject: {{fileID: {source_id}, guid: {guid(source)}, type: 3}}\n"
        f"  m_PrefabInstance: {{fileID: {instance_id}}}\n"
    )


def model_reference(path):
    return f"{{fileID: {MODEL_FILE_ID}, guid: {guid(path)}, type: 3}}"


def old_behavior(sizes=(2,), space=1, observations=8, model="{fileID: 0}", device=0):
    """BehaviorParameters as 0.15 writes them, for `one_object`."""
    return BEHAVIOR.guid, (
        f"m_BrainParameters:\n  vectorObservationSize: {observations}\n  numStackedVectorObservations: 1\n"
        f"  vectorActionSize: {ints(*sizes)}\n  vectorActionDescriptions: []\n  vectorActionSpaceType: {space}\n"
        f"m_Model: {model}\nm_InferenceDevice: {device}\nm_BehaviorType: 0\nm_BehaviorName: Walker\nTeamId: 0\n"
        "m_UseChildSensors: 1"
    )


def behavior(continuous=2, branches=(), observations=8, model="{fileID: 0}", device=2, behavior_type=0):
    """BehaviorParameters as 1.8 to 2.1 write them, for `one_object`."""
    sizes = () if continuous and branches else (continuous,) if continuous else branches
    return BEHAVIOR.guid, (
        f"m_BrainParameters:\n  VectorObservationSize: {observations}\n  NumStackedVectorObservations: 1\n"
        f"  m_ActionSpec:\n    m_NumContinuousActions: {continuous}\n    BranchSizes: {ints(*branches)}\n"
        f"  VectorActionSize: {ints(*sizes)}\n  VectorActionDescriptions: []\n"
        f"  VectorActionSpaceType: {int(bool(continuous) and not branches)}\n"
        f"  hasUpgradedBrainParametersWithActionSpec: 1\nm_Model: {model}\nm_InferenceDevice: {device}\n"
        f"m_BehaviorType: {behavior_type}\nm_BehaviorName: Walker\nTeamId: 0\nm_UseChildSensors: 1\n"
        "m_UseChildActuators: 1\nm_ObservableAttributeHandling: 0"
    )


class UnityProject:
    """Paths are relative to Assets."""

    def __init__(self, root, installed=None):
        self.root, self.assets = root, root / "Assets"
        self.assets.mkdir(parents=True)
        (root / "ProjectSettings").mkdir()
        if installed:
            self.add_json("Packages/manifest.json", {"dependencies": {"com.unity.ml-agents": installed}})

    def write(self, path_from_root, content):
        """Writes a file without a .meta. Text that starts with an object gets Unity's header."""
        if isinstance(content, str):
            content = (HEADER + content if content.startswith("--- !u!") else content).encode()
        file = self.root / path_from_root
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        return file

    def add_json(self, path_from_root, value):
        self.write(path_from_root, json.dumps(value, indent=2) + "\n")

    def add(self, path, content, meta=""):
        """Writes a file under Assets with its .meta, and returns its GUID."""
        file = self.write(f"Assets/{path}", content)
        Path(f"{file}.meta").write_bytes(f"fileFormatVersion: 2\nguid: {guid(path)}\n{meta}".encode())
        return guid(path)

    def add_model(self, name, path=None):
        """Copies a model from fixtures/models, and returns a reference to it."""
        path = path or name
        self.add(path, (FIXTURES / "models" / name).read_bytes(), "ScriptedImporter:\n  internalIDToNameTable: []\n")
        return model_reference(path)

    def add_script(self, name, base="Agent", body=""):
        return self.add(f"{name}.cs", f"public class {name} : {base}\n{{\n{body}\n}}\n")

    def text(self, path):
        return (self.assets / path).read_bytes().decode()

    def snapshot(self):
        return {
            file.relative_to(self.root).as_posix(): file.read_bytes() for file in self.root.rglob("*") if file.is_file()
        }

    def plan(self, *paths, validate=False, **options):
        return migrator.plan(
            [self.assets / path for path in paths or [""]], migrator.Options(validate=validate, **options)
        )

    def migrate(self, *paths, **options):
        plan = self.plan(*paths, **options)
        assert not migrator.apply(plan).failed, plan.obstacles
        return plan


def codes(plan):
    return [finding.code for finding in plan.findings]


PREFAB, SCENE, MODEL = "Assets/Walker.prefab", "Assets/Arena.unity", "Assets/Walker.onnx"


def walker_project(root, installed="2.0.1", model=None):
    """Builds a prefab in an old form, and a scene that overrides its action size and its step limit.

    `model` names a fixture model that takes 8 observations and gives 2 continuous actions.
    """
    project = UnityProject(root, installed)
    reference = project.add_model(model, f"Walker{Path(model).suffix}") if model else "{fileID: 0}"
    agent = project.add_script("Walker", "Unity.MLAgents.Agent"), "maxStep: 100"
    project.add("Walker.prefab", one_object(old_behavior(model=reference), agent))
    overrides = [(10, "m_BrainParameters.VectorActionSize.Array.data[0]", 2 if model else 5), (11, "maxStep", 250)]
    project.add("Arena.unity", instance(1001, "Walker.prefab", overrides))
    return root
