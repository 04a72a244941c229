"""Reports old values for which the target has no place. They stay in their files, unless a rule removes them."""

import math
import re
from collections.abc import Iterator, Sequence

from migrator.agents.brain import KEY_MAPS, Brain
from migrator.findings import Finding, Location, note, warning
from migrator.mlagents.components import AGENT, RAY_2D, RAY_3D
from migrator.planning.asset_edit import AssetEdit
from migrator.project.context import Context
from migrator.rules.brains import old_brain
from migrator.rules.brains.given_brains import resolutions_of_given_brains
from migrator.unity.prefabs.as_seen_from import Referent
from migrator.unity.prefabs.component_search import ComponentSearch
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.asset import MONO_BEHAVIOUR, PREFAB_INSTANCE, REFERENCE, Document, reference_in
from migrator.unity.text.search import Search
from migrator.unity.text.values import Block, Reference, as_reference, references_in, shown, shown_fields
from migrator.wording import listed

_ACADEMY_FIELDS = (
    *("maxSteps", "m_MaxSteps", "trainingConfiguration", "m_TrainingConfiguration"),
    *("inferenceConfiguration", "m_InferenceConfiguration", "resetParameters"),
)
_RAY_SCRIPTS = {
    "bb172294dbbcc408286b156a2c4b553c": "RayPerception3D",
    "59a9c4378bb2a40c49eb7a248c52fbf5": "RayPerception2D",
}
_OLD_OBJECT = re.compile(rb"\n  (?:brainParameters|discretePlayerActions|(?:m_T|t)rainingConfiguration|observations):")
_BRAIN_PARAMETERS = Search(b"\n  brainParameters:")
_ASSET_REFERENCE = re.compile(rb"\{fileID: 11400000,\s+guid: (\w{32})")
_ANY_REFERENCE = re.compile(REFERENCE)
_HEURISTIC_HELP = (
    "An upgrade writes it as a Heuristic into the script of each agent that has this brain. For any other agent, "
    "override Heuristic yourself; it runs when Behavior Type is Heuristic Only."
)


def report(context: Context, edit: AssetEdit) -> None:
    for document, _ in edit.asset.matching(_OLD_OBJECT):
        if document.class_id == MONO_BEHAVIOUR:
            edit.findings += _of_old_object(context, document)
    edit.findings += _of_ray_scripts(edit)
    if context.target.origin and not context.target.origin.since("0.14"):
        roots = edit.prefab.roots() if _may_have_rays(context, edit) else []
        edit.findings += (finding for root in roots for finding in of_scaled_rays(context, root))
    edit.findings += _of_brain_fields(context, edit)


def of_brain(brain: Brain) -> Iterator[Finding]:
    for document in (brain.object.document, *(core.document for core in brain.cores)):
        yield from _of_input(document)
        yield from _of_placeholders(document)
    if brain.parameters.get("vectorObservationSpaceType") == "0":
        where = brain.object.document.location("brainParameters", "vectorObservationSpaceType")
        message = "vectorObservationSpaceType was 0: the observation was one state number. That ended with 0.4."
        help = "To keep the converted model, set the vector observation size to 1 and go on observing that number."
        yield warning("no-successor", where, message, help)


def of_reset(value: object, where: Location) -> Iterator[Finding]:
    if value == "0":
        message = "resetOnDone was 0. From 0.14 an agent is always reset when its episode ends."
        help = (
            "An upgrade gives the agent's script a Done that stops it and calls AgentOnDone, as before. If that script "
            "was not rewritten, do so yourself in place of EndEpisode."
        )
        yield warning("no-successor", where, message, help)


def of_unused_cameras(context: Context, sources: Sequence[Referent], used: int, where: Location) -> Iterator[Finding]:
    """Reports an agent's cameras and textures after the first `used`, for which its brain has resolutions."""
    unused = {index: source for index, source in enumerate(sources) if index >= used and source}
    if not unused:
        return
    values = [Reference(source.outer_id) if isinstance(source, UnityObject) else source for source in unused.values()]
    references = shown([value.as_value() for value in values])
    message = f"The brain has no resolution for the cameras or textures {references}, so they got no sensor."
    seeing = {
        f"{name} ({', '.join(map(_resolution_text, resolutions))})": None
        for name, resolutions in resolutions_of_given_brains(context)
        if len(resolutions) > min(unused)
    }
    if not seeing:
        yield note("no-successor", where, message, "Nothing to do: the brain did not see them either.")
        return
    message += f" But a script hands out brains, and the agent would have seen them with {listed(seeing)}."
    help = (
        "If the agent gets such a brain, add a Camera Sensor or a Render Texture Sensor for each of that brain's "
        "resolutions. Name the sensors so that they sort in the order of the agent's old list."
    )
    yield warning("no-successor", where, message, help)


def _resolution_text(resolution: Block) -> str:
    size = f"{resolution.get('width')}x{resolution.get('height')}"
    return f"{size} grayscale" if resolution.get("blackAndWhite") == "1" else size


def of_scaled_rays(context: Context, owner: UnityObject) -> Iterator[Finding]:
    """Reports ray sensors below a scale that the outermost file sets. The files within report their own."""
    if context.target.origin and context.target.origin.since("0.14") and context.target.origin_is_stated:
        return
    types, rays = context.script_types, (RAY_2D, RAY_3D)
    for holder in ComponentSearch(types.offsets_of_package_components).within(owner):
        if not any(types.layout_of(component.document) in rays for component in holder.components):
            continue
        for transform in filter(None, (above.transform for above in (holder, *holder.ancestors()))):
            scale, where = transform.fields.get("m_LocalScale"), transform.set_at("m_LocalScale")
            if where.path == owner.prefab.outermost.asset.path and _is_scaled(scale):
                message = (
                    f"A ray sensor hangs below the scale {shown(scale)}. From 0.14 its length and radius scale too."
                )
                help = "Divide the sensor's Ray Length and Sphere Cast Radius by the scale, or train again."
                yield warning("no-successor", where, message, help)


def _may_have_rays(context: Context, edit: AssetEdit) -> bool:
    tests = (context.has_component[layout] for layout in (RAY_2D, RAY_3D))
    return any(
        test(edit.asset.path) or any(context.prefabs.holds(one, test) for one in edit.prefab.instances)
        for test in tests
    )


def _is_scaled(scale: object) -> bool:
    try:
        return isinstance(scale, dict) and not all(
            math.isclose(float(axis), 1, abs_tol=1e-3) for axis in scale.values()
        )
    except (TypeError, ValueError):
        return True


def _of_old_object(context: Context, document: Document) -> Iterator[Finding]:
    fields = document.fields
    if "observations" in fields:
        if {"brain", "resetOnDone"} <= fields.keys() and context.script_types.layout_of(document) is AGENT:
            yield old_brain.too_old(context, document.location("brain"))
    elif document.holds(b"rainingConfiguration:"):
        types = context.script_types
        if types.package_class(document.script) == "Academy" or types.is_missing_script(document.script):
            settings = shown_fields(fields, _ACADEMY_FIELDS)
            message = (
                f"The Academy is not a component from 0.14 on, and ML-Agents no longer reads its settings: {settings}."
            )
            help = (
                "An upgrade carries the step limit, the time scale for play and the reset parameters into your "
                "scripts. Set the resolution, the quality and the frame rate for play in the Player settings, and pass "
                "those for training to mlagents-learn, as with --time-scale and --width."
            )
            yield note("no-successor", document.location(), message, help)
    else:
        yield from _of_input(document)


def _of_input(document: Document) -> Iterator[Finding]:
    """Reports key maps and Decision scripts."""
    fields = document.fields
    if key_maps := shown_fields(document.fields, KEY_MAPS):
        message = f"A player brain's key map is no longer read. Keys are KeyCode numbers. It was {key_maps}."
        yield note("no-successor", document.location(), message, _HEURISTIC_HELP)
    if as_reference(fields.get("decisionScript")) or fields.get("brainType") == "1":
        name = fields.get("cDecision") or fields.get("c_decision") or "the one on the Brain's GameObject"
        message = f"A heuristic brain's Decision script is no longer called. It was {name}."
        yield note("no-successor", document.location(), message, _HEURISTIC_HELP)


def _of_placeholders(document: Document) -> Iterator[Finding]:
    if not as_reference(document.fields.get("graphModel")):
        return
    if values := shown_fields(document.fields, ["graphPlaceholders"]):
        message = f"This brain fed its graph inputs of its own, which have no successor: {values}."
        help = (
            "An epsilon now gets normal noise; if it was 0, turn on Deterministic Inference (from 2.2). "
            "A graph that needs any other such input has to be exported again without it."
        )
        yield warning("no-successor", document.location("graphPlaceholders"), message, help)


def _of_ray_scripts(edit: AssetEdit) -> Iterator[Finding]:
    for script, offset in edit.asset.scripted:
        if script in _RAY_SCRIPTS and not (document := edit.asset.document_at(offset)).is_stripped:
            message = f"{_RAY_SCRIPTS[script]} left the SDK in 0.14. The ray sensor component observes differently."
            help = "To keep the model, keep a copy of the script among your own. Else add a ray sensor and retrain."
            yield warning("no-successor", document.location(), message, help)


def _of_brain_fields(context: Context, edit: AssetEdit) -> Iterator[Finding]:
    """Reports the fields of the user's own scripts that hold a brain, as they do for GiveBrain."""
    asset = edit.asset
    local = {Reference(document.file_id) for document, _ in asset.matching(_BRAIN_PARAMETERS)}
    guids = {guid.decode().lower() for guid in set(_ASSET_REFERENCE.findall(asset.content))}
    known = local | {Reference(old_brain.ASSET_FILE_ID, guid, 2) for guid in guids if _is_brain_asset(context, guid)}
    if not known:
        return
    found = (match for match in _ANY_REFERENCE.finditer(asset.content) if reference_in(match) in known)
    for document in dict.fromkeys(asset.document_at(match.start()) for match in found):
        for path, reference, where in _references_of(edit, document):
            if reference in known:
                name = context.files.path_of(reference.guid) if reference.guid else _owner_name(edit, reference)
                message = f"The field {path} holds the brain {name}. There are no brains from 0.11 on."
                help = (
                    "Make the field hold that brain's model, or the .onnx file that an upgrade puts beside it, "
                    "and call SetModel where the script called GiveBrain."
                )
                yield warning("brain-field", where, message, help)


def _is_brain_asset(context: Context, guid: str) -> bool:
    project, path = context.files.project, context.files.path_of(guid)
    if path is None or path not in project.files or not has_suffix(path, ".asset"):
        return False
    return project.fact(path, _holds_brain)


def _holds_brain(content: bytes) -> bool:
    return _BRAIN_PARAMETERS.search(content) is not None


def _owner_name(edit: AssetEdit, brain: Reference) -> str:
    found = edit.prefab.find(brain.file_id)
    return found.game_object.name if found and found.game_object else str(brain.file_id)


def _references_of(edit: AssetEdit, document: Document) -> Iterator[tuple[str, Reference, Location]]:
    """Yields the references outside the package's own fields."""
    if document.class_id == PREFAB_INSTANCE and (instance := edit.prefab.index.instances.get(document.file_id)):
        for override in instance.overrides:
            if override.path != old_brain.KEY and not override.path.startswith(("m_", "broadcastHub.")):
                yield override.path, override.reference, override.location()
    elif document.class_id == MONO_BEHAVIOUR:
        is_package_object = "agentParameters" in document.fields or not document.reference("m_GameObject")
        for key, value in document.fields.items():
            is_agents_brain = key == old_brain.KEY and (is_package_object or "resetOnDone" in document.fields)
            if key != "broadcastHub" and not is_agents_brain:
                yield from ((key, reference, document.location(key)) for _, reference in references_in(value))
