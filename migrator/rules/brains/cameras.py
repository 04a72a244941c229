"""The rule `cameras` turns an agent's cameras and render textures into the sensor components of ML-Agents 0.11."""

from migrator.agents.brain import Brain
from migrator.agents.new_defaults import camera_state
from migrator.mlagents.components import CAMERA, RENDER_TEXTURE
from migrator.mlagents.layouts import Layout, defaults
from migrator.project.context import Context
from migrator.rules.brains.slot import Slot
from migrator.unity.prefabs.as_seen_from import AsSeenFrom, Referent
from migrator.unity.text.values import Block, as_int

RULE = "cameras"
LISTS = {CAMERA: "agentCameras", RENDER_TEXTURE: "agentRenderTextures"}
SOURCE_KEYS = {CAMERA: "m_Camera", RENDER_TEXTURE: "m_RenderTexture"}
FROM_RESOLUTION = {"m_Width": "width", "m_Height": "height", "m_Grayscale": "blackAndWhite"}


def sensor_fields(
    context: Context, seen_from: AsSeenFrom, sources: dict[Layout, list[Referent]], brain: Brain | None
) -> dict[Slot, Block]:
    """Returns the fields of a sensor for each camera or texture that the brain has a resolution for.

    Without a brain each gets a sensor of the default size, which prefab instances can override.
    """
    entries = [(layout, index, source) for layout in LISTS for index, source in enumerate(sources[layout])]
    resolutions = brain.resolutions if brain else [Block()] * len(entries)
    digits = max(2, len(str(len(entries))))
    sensors = {}
    for (layout, index, source), resolution in zip(entries, resolutions, strict=False):
        fields = sensors[Slot(layout, index)] = defaults(layout, context.target.release)
        fields[SOURCE_KEYS[layout]] = source
        # Sensors feed the model in the order of their names, and "Camera" sorts before "RenderTexture".
        fields["m_SensorName"] += f"_{index:0{digits}}"
        for new, old in FROM_RESOLUTION.items():
            if new in fields and old in resolution:
                fields[new] = str(as_int(resolution[old]))
        if "m_RuntimeCameraEnable" in fields:
            fields["m_RuntimeCameraEnable"] = camera_state(seen_from, source)
    return sensors
