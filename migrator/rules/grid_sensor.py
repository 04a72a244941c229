"""The rule `grid-sensor` replaces the extensions' grid sensors with the Grid Sensor component of ML-Agents 2.0."""

from migrator.findings import Location, warning
from migrator.mlagents.components import COUNTING_GRID, EXTENSIONS_GRID, GRID
from migrator.mlagents.layouts import defaults
from migrator.planning.asset_edit import AssetEdit
from migrator.project.components import latest_fields
from migrator.project.context import Context
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.text.asset import SCRIPT_FILE_ID, Document
from migrator.unity.text.search import Search
from migrator.unity.text.values import Reference, as_ints, shown

_PREFIXED = ("MaxColliderBufferSize", "InitialColliderBufferSize", "DebugColors", "GizmoYOffset", "ShowGizmos")
_NEW_PATHS = {
    "Name": "m_SensorName",
    "CellScaleX": "m_CellScale.x",
    "CellScaleY": "m_CellScale.y",
    "CellScaleZ": "m_CellScale.z",
    "GridNumSideX": "m_GridSize.x",
    "GridNumSideZ": "m_GridSize.z",
    "RotateToAgent": "m_RotateWithAgent",
    "DetectableObjects": "m_DetectableTags",
    "ObserveMask": "m_ColliderMask",
    "rootReference": "m_AgentGameObject",
    **{key: f"m_{key}" for key in (*_PREFIXED, "CompressionType")},
}
_COMMON_WORDS = {"Name", "CompressionType"}
"""Keys that are too common to search for alone: any binary asset has them, and would seem to override the sensor."""
_ENCODING_FIELDS = ("ChannelDepth", "gridDepthType")
_OLD_GRID = Search(b"\n  GridNumSideX:")
_RETRAIN_HELP = (
    "Retrain any model that learned from it. The new sensor gives one channel for each tag; for other data, "
    "derive from GridSensorBase."
)


def replace_sensors(context: Context, edit: AssetEdit) -> None:
    if edit.asset.path in context.rewritable:
        _replace_own_sensors(context, edit)
    for prefab in context.prefabs.prefabs_within(edit.prefab, context.prefabs.content_test(_has_old_grid)):
        if prefab.asset.path not in context.rewritable:
            continue
        for document, _ in prefab.asset.matching(_OLD_GRID):
            if _is_replaceable(context, document):
                _rename_overrides(edit, prefab.object(document))


def _replace_own_sensors(context: Context, edit: AssetEdit) -> None:
    for document, _ in edit.asset.matching(_OLD_GRID):
        if _is_replaceable(context, document):
            _replace(context, edit, document)
        elif context.script_types.layout_of(document) in (EXTENSIONS_GRID, COUNTING_GRID):
            name = context.script_types.own_classes(document.script)[0].name
            message = (
                f"{name} derives from the extensions' grid sensor, which is gone from 2.0 on. It was left as it is."
            )
            help = (
                "Derive it from GridSensorComponent, move its data to a GridSensorBase, and enter its settings again."
            )
            edit.findings.append(warning("grid-subclass", document.location(), message, help))


def _has_old_grid(content: bytes) -> bool:
    return _OLD_GRID.search(content) is not None


def _is_replaceable(context: Context, document: Document) -> bool:
    is_grid = context.script_types.layout_of(document) in (EXTENSIONS_GRID, COUNTING_GRID)
    return is_grid and not context.script_types.own_classes(document.script)


def _replace(context: Context, edit: AssetEdit, document: Document) -> None:
    """Turns the component into a Grid Sensor. It keeps its ID, so whatever refers to it still does."""
    old, new = latest_fields(document.fields, EXTENSIONS_GRID), defaults(GRID, context.target.release)
    for key, path in _NEW_PATHS.items():
        name, _, axis = path.partition(".")
        if axis:
            new[name][axis] = old[key]
        else:
            new[name] = old[key]
    fields = edit.fields_of(document)
    for key in old:
        fields.pop(key, None)
    fields.update(new, m_Script=Reference(SCRIPT_FILE_ID, GRID.guid, 3).as_value())
    if "m_EditorClassIdentifier" in fields:
        fields["m_EditorClassIdentifier"] = ""
    edit.dead_override_paths.update(_NEW_PATHS.keys() - _COMMON_WORDS, *map(_as_whole_path, _COMMON_WORDS))
    edit.describe_change(document.location(), "Replaced the extensions' grid sensor with GridSensorComponent")
    kind = context.script_types.package_class(document.script)
    encoding = f"ChannelDepth {as_ints(old['ChannelDepth'])} and gridDepthType {shown(old['gridDepthType'])}"
    _report_encoding(edit, document.location("ChannelDepth"), f"a {kind} with {encoding}")


def _as_whole_path(key: str) -> tuple[str, ...]:
    """Returns the key as a whole property path: before a line end in a text asset, after its length in a binary one."""
    return f"{key}\n", f"{key}\r", len(key).to_bytes(4, "little").decode() + key


def _rename_overrides(edit: AssetEdit, sensor: UnityObject) -> None:
    own = [override for prefab, override in sensor.overrides if prefab is edit.prefab]
    paths = {override.path for override in own}
    for override in own:
        key, dot, rest = override.path.partition(".")
        if key in _ENCODING_FIELDS:
            _report_encoding(edit, override.location(), f"overridden with {override.path} {override.value}")
        elif key in _NEW_PATHS and (new_path := _NEW_PATHS[key] + dot + rest) not in paths:
            edit.entry_of(override)["propertyPath"] = new_path
            edit.describe_change(override.location(), f"Renamed an override of {key} to {_NEW_PATHS[key]}")


def _report_encoding(edit: AssetEdit, where: Location, was: str) -> None:
    message = f"The grid's encoding has no successor from 2.0 on. It was {was}."
    edit.findings.append(warning("no-successor", where, message, _RETRAIN_HELP))
