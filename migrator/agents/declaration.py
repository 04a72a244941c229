"""Writes the text that declares an agent's unknown sensors and actuators in migrate.toml, from what its model needs."""

import json
from collections.abc import Sequence

from migrator.agents.fit import Need
from migrator.agents.parts import Unknown


def how_to_declare(unknowns: Sequence[Unknown], needs: Sequence[Need]) -> str:
    """Returns a finding's help, whose lines after the first are the text to paste."""
    scripts = list(dict.fromkeys(unknown.script for unknown in unknowns if unknown.script))
    if not scripts:
        return "Select the agent in Unity, whose Inspector says whether the model fits."
    sensors = [f'{{ name = "NAME", shape = {json.dumps(shape)} }}' for need in needs for shape in need.shapes]
    actuators = [
        f'{{ name = "NAME", continuous = {actions.continuous}, branches = {json.dumps(actions.branches)} }}'
        for need in needs
        if (actions := need.actions)
    ]
    lines = [
        f"{key} = [{', '.join(items)}]" for key, items in (("sensors", sensors), ("actuators", actuators)) if items
    ]
    first, *others = (f"[scripts.{script}]" for script in scripts)
    if not lines:
        sentence = "If the code adds no sensor or actuator, add this to migrate.toml to say so:"
    else:
        sentence = "Add this to migrate.toml if it is what the code creates, with the names that the code gives"
        sentence += ", and move each entry to the script that creates it:" if others else ":"
    return "\n".join([sentence, first, *lines, *others])
