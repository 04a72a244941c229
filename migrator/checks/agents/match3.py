"""Match-3 sensors and actuators. Their sizes are the board's, which only before 2.0 are fields of the package."""

from migrator.checks.agents.reading import Reading
from migrator.mlagents.agent_shape import Actions, Actuator, Sensor
from migrator.unity.hierarchy import Object
from migrator.unity.values import as_int

_SIZES = ("Rows", "Columns", "NumCellTypes", "NumSpecialTypes")


def match3_sensor(component: Reading, board: Object) -> Sensor:
    name, set_at = component.text("m_SensorName"), (board.set_at("Rows"),)
    if component.release.since("2.0"):
        return Sensor(f"{name} (cells)", "match3", None, "the board's code gives it", set_at)
    rows, columns, cell_types, special_types = _sizes(board)
    depth = cell_types + (special_types + 1 if special_types else 0)
    shape = (rows, columns, depth) if component.is_on("m_ObservationType") else (rows * columns * depth,)
    return Sensor(name, "match3", shape, f"{rows} x {columns} cells x {depth} types", set_at)


def match3_actuator(component: Reading, board: Object) -> Actuator:
    name, set_at = component.text("m_ActuatorName"), (board.set_at("Rows"),)
    if component.release.since("2.0"):
        return Actuator(name, None, set_at)
    rows, columns, *_ = _sizes(board)
    return Actuator(name, Actions(0, (rows * (columns - 1) + (rows - 1) * columns,)), set_at)


def _sizes(board: Object) -> list[int]:
    return [as_int(board.fields.get(name, "0")) for name in _SIZES]
