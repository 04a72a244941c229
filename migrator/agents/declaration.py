"""Writes the text that declares an agent's unknown sensors and actuators in migrate.toml, from what its model needs."""

import json
from collections.abc import Iterable, Iterator, Sequence

from migrator.agents.assembly import AgentConfig
from migrator.agents.fit import Need, compare
from migrator.agents.parts import Unknown
from migrator.mlagents.model_facts import ModelFacts


def how_to_declare(config: AgentConfig, facts: ModelFacts) -> str:
    """Returns a finding's help, whose lines after the first are the text to paste."""
    scripts = {unknown.script: unknown for unknown in config.unknowns if unknown.script}
    if not (scripts and config.shape and config.saved_shape):
        return next(iter(config.unknowns), Unknown("")).help
    # Once a script is declared, the saved sizes count again, so the tables must add only what is left beside those.
    saved = compare(config.saved_shape, facts)
    entries = list(_entries(saved.needs))
    if len(saved.mismatches) > len(compare(config.shape, facts).mismatches):
        sentence = (
            "In the Inspector, enter the sizes that the code sets. Then add this to migrate.toml, so that they count:"
        )
        entries = []
    elif not entries:
        sentence = "If the code adds no other sensor or actuator, add this to migrate.toml to say so:"
    else:
        sentence = "Add this to migrate.toml if it is what the code creates, with the names that the code gives"
        sentence += ", and move each entry to the script that creates it:" if len(scripts) > 1 else ":"
    first, *others = ("\n".join(_table(unknown, bool(entries))) for unknown in scripts.values())
    return "\n".join([sentence, first, *entries, *others])


def _table(unknown: Unknown, has_entries: bool) -> Iterator[str]:
    """Yields the lines of a script's table that do not depend on the model."""
    yield f"[scripts.{unknown.script}]"
    if has_entries and unknown.components > 1:
        yield f"components = {unknown.components}  # The entries are what they add together."
    yield from _array("observables", (_sensor(sensor.name, sensor.shape or ()) for sensor in unknown.observables))


def _entries(needs: Sequence[Need]) -> Iterator[str]:
    yield from _array("sensors", (_sensor("NAME", shape) for need in needs for shape in need.shapes))
    actuators = (
        f'{{ name = "NAME", continuous = {actions.continuous}, branches = {json.dumps(actions.branches)} }}'
        for need in needs
        if (actions := need.actions)
    )
    yield from _array("actuators", actuators)


def _sensor(name: str, shape: tuple[int, ...]) -> str:
    return f"{{ name = {json.dumps(name, ensure_ascii=False)}, shape = {json.dumps(shape)} }}"


def _array(key: str, items: Iterable[str]) -> Iterator[str]:
    if text := ", ".join(items):
        yield f"{key} = [{text}]"
