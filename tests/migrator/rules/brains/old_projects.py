"""Builds projects from before 0.14, and reads back what their agents end with."""

from migrator.mlagents.components import BY_GUID
from migrator.mlagents.releases import RELEASES
from migrator.project.components import ComponentValues
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.files.project_files import Project
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from tests.projects import UnityProject, behaviour, camera, game_object, guid, ints, transform

LEARNING, PLAYER = "8b23992c8eb17439887f5e944bf04a40", "41e9bda8f3cf1492fa74926a530f6f70"
BRAIN_COMPONENT = "c676a8ddf5a5f4f64b35e9ed5028679d"
NONE = "{fileID: 0}"
SCRIPT = guid("Walker.cs")
OWNER, AGENT, EYE = 1000, 1010, 1020
CAMERAS = "agentParameters.agentCameras"
INTERVAL = "agentParameters.numberOfActionsBetweenDecisions"
ON_DEMAND = "agentParameters.onDemandDecision"


def old_project(root):
    project = UnityProject(root)
    project.add_script("Walker")
    return project


def listed(items, indent="  "):
    return "".join(f"\n{indent}- {item}" for item in items) or " []"


def brain_parameters(observations=8, sizes=ints(2), space=1, resolutions=()):  # noqa: B008
    entries = [
        f"width: {width}\n    height: {height}\n    blackAndWhite: {gray}" for width, height, gray in resolutions
    ]
    return (
        f"brainParameters:\n  vectorObservationSize: {observations}\n  numStackedVectorObservations: 1\n"
        f"  vectorActionSize: {sizes}\n  cameraResolutions:{listed(entries)}\n  vectorActionDescriptions: []\n"
        f"  vectorActionSpaceType: {space}\n"
    )


def add_brain(project, name, fields=f"model: {NONE}", script=LEARNING, **parameters):
    text = behaviour(11400000, 0, script, brain_parameters(**parameters) + fields)
    project.add(f"{name}.asset", text.replace("m_Name: ", f"m_Name: {name}"))
    return brain_reference(name)


def brain_reference(name):
    return f"{{fileID: 11400000, guid: {guid(f'{name}.asset')}, type: 2}}"


def brain_component(file_id, name, brain_type, graph=NONE, core="", **parameters):
    """A Brain as 0.5 writes it, with its GameObject and its CoreBrainInternal at the next two IDs."""
    fields = f"{brain_parameters(**parameters)}brainType: {brain_type}\nCoreBrains:\n- {{fileID: {file_id + 2}}}"
    return (
        game_object(file_id + 1, [file_id], name)
        + behaviour(file_id, file_id + 1, BRAIN_COMPONENT, fields)
        + behaviour(file_id + 2, 0, LEARNING, f"graphModel: {graph}\n{core}brain: {{fileID: {file_id}}}")
    )


def old_agent(brain=NONE, cameras=(), textures=(), interval=4, on_demand=0, reset=1, own=""):
    return (
        f"brain: {brain}\nagentParameters:\n  agentCameras:{listed(cameras)}\n  agentRenderTextures:{listed(textures)}"
        f"\n  maxStep: 500\n  resetOnDone: {reset}\n  onDemandDecision: {on_demand}\n"
        f"  numberOfActionsBetweenDecisions: {interval}\n{own}"
    )


def agent_object(fields, *others):
    """GameObject OWNER with the agent AGENT, the Camera EYE, and a MonoBehaviour for each (script, fields)."""
    ids = range(1030, 1030 + len(others))
    return (
        game_object(OWNER, [1001, AGENT, EYE, *ids])
        + transform(1001, OWNER)
        + behaviour(AGENT, OWNER, SCRIPT, fields)
        + camera(EYE, OWNER)
        + "".join(behaviour(file_id, OWNER, *other) for file_id, other in zip(ids, others, strict=True))
    )


def values_in(project, path, layout):
    """Each component of a class that Unity would assemble from the file."""
    view = PlannedFiles(Project(project.root, use_cache=False))
    scope = LoadedPrefab(view, view.asset(f"Assets/{path}"))
    owners = (owner for root in scope.roots() for owner in root.descendants())
    components = (one for owner in owners for one in owner.components)
    return [
        ComponentValues(one, layout, RELEASES[-1]) for one in components if BY_GUID.get(one.document.script) is layout
    ]


def read(project, path, layout, *keys):
    """One field of each such component, or a tuple of several."""
    rows = [tuple(map(values.get, keys)) for values in values_in(project, path, layout)]
    return [row if len(keys) > 1 else row[0] for row in rows]


def messages(plan, code):
    return [finding.message for finding in plan.findings if finding.code == code]


def upgrade(project, *paths, skip=(), to="4.0.0", **options):
    """Migrates, and holds that a second run would change nothing."""
    options |= {"to": to, "skip": ("convert-models", *skip)}
    plan = project.migrate(*paths, **options)
    again = project.plan(*paths, **options)
    assert not again.writes, again.changes
    return plan
