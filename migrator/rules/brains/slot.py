"""Names the places that an old agent's new components take."""

from typing import NamedTuple

from migrator.mlagents.layouts import Layout


class Slot(NamedTuple):
    """One of an agent's new components: its class, and its number among those of that class."""

    layout: Layout
    number: int
