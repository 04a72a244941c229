"""These types describe an agent as its model meets it: the observations it gives and the actions it takes."""

from dataclasses import dataclass

from migrator.findings import Location


@dataclass(frozen=True)
class Dial:
    """This is one of the Inspector's numbers that a vector's size follows from."""

    label: str
    value: int
    step: int
    """How many values the vector gains when the number grows by one."""

    def value_for(self, growth: int) -> int | None:
        """Returns the number that makes the vector grow by this much, if there is one."""
        steps, rest = divmod(growth, self.step) if self.step else (0, 1)
        return None if rest or self.value + steps < 1 else self.value + steps


@dataclass(frozen=True)
class Sensor:
    """This is one sensor after stacking. Images are (height, width, channels) here, in every release."""

    name: str
    kind: str
    """vector, ray, camera, render-texture, buffer, grid, physics, match3, observable or custom."""
    shape: tuple[int, ...] | None
    """None where files cannot tell it."""
    arithmetic: str
    """How the shape comes about, such as "7 rays x (3 tags + 2)"; for an unknown one, why it is unknown."""
    set_at: tuple[Location, ...] = ()
    name_is_known: bool = True
    """False where code chooses the name, and with it the sensor's place in the order."""
    dials: tuple[Dial, ...] = ()
    is_stacked: bool = False
    is_vector_observation: bool = False
    """Whether it is the agent's own vector, which `CollectObservations` fills."""


@dataclass(frozen=True)
class Actions:
    """This gives the number of continuous actions, and the size of each discrete branch."""

    continuous: int = 0
    branches: tuple[int, ...] = ()


@dataclass(frozen=True)
class Actuator:
    """This is one part of an agent that receives actions."""

    name: str
    actions: Actions | None
    """None where files cannot tell them."""
    set_at: tuple[Location, ...] = ()


@dataclass(frozen=True)
class AgentShape:
    """Sensors and actuators, each in the order in which the release sorts them."""

    sensors: tuple[Sensor, ...]
    actuators: tuple[Actuator, ...]

    @property
    def actions(self) -> Actions:
        """Returns the known actuators' actions, joined."""
        known = [actuator.actions for actuator in self.actuators if actuator.actions]
        return Actions(sum(part.continuous for part in known), tuple(size for part in known for size in part.branches))
