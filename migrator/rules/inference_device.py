"""The rule `inference-device` moves agents to Burst, which ML-Agents 1.8 added as device 2."""

from functools import lru_cache

from migrator.findings import Location, note, warning
from migrator.mlagents.components import BEHAVIOR
from migrator.mlagents.releases import throws_on_gpu
from migrator.planning.asset_edit import AssetEdit
from migrator.planning.component_edit import ComponentEdit, OverrideEdit
from migrator.project.context import Context
from migrator.project.own_fields import OwnFields
from migrator.unity.text.values import as_ints, ints_text

KEY = "m_InferenceDevice"
_DEFAULT, _GPU, _BURST, _CPU_OR_PIXEL_SHADER = "0", "1", "2", "3"


def edit_component(component: ComponentEdit) -> None:
    if component.layout is BEHAVIOR and component.fields.get(KEY) in (_DEFAULT, _GPU, _CPU_OR_PIXEL_SHADER):
        component.fields[KEY] = _new_device(
            component.context, component.edit, component.fields[KEY], component.location_of(KEY)
        )


def override_keys(_context: Context) -> list[str]:
    return [KEY]


def edit_overrides(overridden: OverrideEdit) -> None:
    if overridden.layout is not BEHAVIOR or not overridden.is_rewritable:
        return
    for override in overridden.own:
        if override.path == KEY:
            device = _new_device(overridden.context, overridden.edit, override.value, override.location())
            if device != override.value:
                overridden.edit.entry_of(override)["value"] = device


def edit_own_fields(context: Context, edit: AssetEdit) -> None:
    """Keeps the meaning of the devices in the team's own InferenceDevice fields, which changed in 3.0."""
    if not (context.is_upgrade and context.target.release.since("3.0") and edit.asset.path in context.rewritable):
        return
    for saved in _own_fields(context).saved_in(edit.prefab):
        is_array = isinstance(saved.value, str) and len(saved.value) >= len("00000000")
        old = list(map(str, as_ints(saved.value))) if is_array else [saved.value]
        new = [
            _new_device(context, edit, device, saved.location) if device in (_GPU, _CPU_OR_PIXEL_SHADER) else device
            for device in old
        ]
        if new != old:
            saved.replace(edit, ints_text(map(int, new)) if is_array else new[0])


@lru_cache(maxsize=1)
def _own_fields(context: Context) -> OwnFields:
    return OwnFields(context, "InferenceDevice")


def _new_device(context: Context, edit: AssetEdit, device: str, where: Location) -> str:
    """Returns the device to write in place of this one."""
    target = context.target
    if device == _DEFAULT and target.moves_to_burst:
        edit.describe_change(where, "Moved inference to Burst (device 0 to 2)")
        return _BURST
    was_cpu = device == _CPU_OR_PIXEL_SHADER and target.origin is not None and not target.origin.since("3.0")
    if device in (_GPU, _CPU_OR_PIXEL_SHADER) and not was_cpu and context.is_upgrade and throws_on_gpu(target.release):
        edit.describe_change(where, f"Moved inference from the GPU to Burst (device {device} to 2)")
        message = (
            f"Inference Device was changed from the GPU (device {device}) to Burst, because from ML-Agents 3.0.0 on "
            "an agent on the GPU throws at each decision."
        )
        edit.findings.append(note("device-moved", where, message, "Switch back once a release fixes that."))
        return _BURST
    if device != _CPU_OR_PIXEL_SHADER or not target.release.since("3.0"):
        return device
    if was_cpu:
        edit.describe_change(where, "Kept inference on the CPU (device 3 to 2), as 3 means PixelShader from 3.0")
        return _BURST
    if not target.origin_is_stated:
        message = "Inference device 3 meant CPU in 2.x and means PixelShader from 3.0. The files do not show which."
        help = (
            "Set Inference Device to Burst (m_InferenceDevice: 2). If the project was saved with 2.x, a run with "
            "`--from 2.0.1` does that in every file. To keep Pixel Shader, add `--from 3.0.0` to each run."
        )
        edit.findings.append(warning("ambiguous-device", where, message, help))
    return device
