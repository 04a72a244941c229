from migrator.mlagents.agent_shape import Actions, Actuator, AgentShape, Sensor


def agent(*shapes, branches=(), unnamed=()):
    """An agent whose sensors have these shapes, in sorted order. None is a sensor of unknown size."""
    sensors = (Sensor(f"s{i}", "custom", shape, "", name_is_known=i not in unnamed) for i, shape in enumerate(shapes))
    return AgentShape(tuple(sensors), (Actuator("VectorActuator", Actions(0, branches)),))
