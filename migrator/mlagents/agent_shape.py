"""Describes an agent as its model sees it: the observations that it gives and the actions that it takes."""

from dataclasses import dataclass

from migrator.findings import Location


@dataclass(frozen=True)
class Dial:
    """A number in the Inspector on which the size of a vector observation depends."""

    label: str
    value: int
    step: int
    """How many values the vector gains when the number grows by one."""

    def value_for(self, growth: int) -> int | None:
        """Returns the value that this number needs for the vector to grow by this much, if there is one."""
        if not self.step:
            return None
        steps, rest = divmod(growth, self.step)
        return None if rest or self.value + steps < 1 else self.value + steps


@dataclass(frozen=True)
class Sensor:
    """One sensor after stacking. Images are (height, width, channels) here, in every release."""

    name: str
    kind: str
    """vector, ray, camera, render-texture, buffer, grid, physics, match3, observable or custom."""
    shape: tuple[int, ...] | None
    """The observation's shape, or None if the project's files do not tell it."""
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
    """The number of continuous actions, and the size of each discrete branch."""

    continuous: int = 0
    branches: tuple[int, ...] = ()


@dataclass(frozen=True)
class Actuator:
    """One part of an agent that receives actions."""

    name: str
    actions: Actions | None
    """Its actions, or None if the project's files do not tell them."""
    set_at: tuple[Location, ...] = ()


@dataclass(frozen=True)
class AgentShape:
    """An agent's sensors and actuators, each in the order in which the release sorts them."""

    sensors: tuple[Sensor, ...]
    actuators: tuple[Actuator, ...]

    @property
    def actions(self) -> Actions:
        """Returns the known actuators' actions, joined."""
        known = [actuator.actions for actuator in self.actuators if actuator.actions]
        return Actions(sum(part.continuous for part in known), tuple(size for part in known for size in part.branches))
