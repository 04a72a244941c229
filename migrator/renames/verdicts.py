"""Decides what a set of renames means for each saved value."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from migrator.mlagents.on_deserialize import step_limit_key
from migrator.renames.rename import Rename, RenameTable
from migrator.serialization.places import Doubt, Group, Place, Step
from migrator.serialization.saved_class import SavedClass, SavedField, may_contain

Outcome = Literal[
    "moves",  # it gets the new name
    "repeats",  # the new name is there already, with the same value
    "conflicts",  # the new name is there already, with another value
    "stays",  # it cannot be told which field the value belongs to
]
IsMade = Callable[[Rename, Place], bool]


class Verdict(NamedTuple):
    place: Place
    renames: tuple[Rename, ...]
    """A property path can lead through several renamed fields."""
    outcome: Outcome
    new_path: str = ""
    rival: Place | None = None
    """The place that has the new name already, or that has another old name of the same field."""
    cause: str = ""
    """Why the value stays, as the end of a sentence."""


def verdicts(group: Group, table: RenameTable, is_made: IsMade = lambda *_: True) -> Iterator[Verdict]:
    """Yields a verdict for each place with an old name. `is_made` picks the renames to make at a place."""
    taken = {place.path: place for place in group.places}
    # Of two overrides that get the same path, the later one is in effect, so it is renamed first.
    for place in reversed(group.places):
        keys, renames = [], list[Rename]()
        for step in place.steps:
            matching, cause = _renames_at(step, place, group, table)
            made = tuple(rename for rename in matching if is_made(rename, place))
            if made and cause:
                yield Verdict(place, made, "stays", rival=_under_other_old_name(place, group), cause=cause)
            keys.append(made[0].new_key if made and not cause else step.key)
            if not cause:
                renames += made
        if not renames:
            continue
        new_path = ".".join(keys)
        if (rival := taken.setdefault(new_path, place)) is place:
            yield Verdict(place, tuple(renames), "moves", new_path)
        else:
            outcome: Outcome = "repeats" if rival.value == place.value else "conflicts"
            yield Verdict(place, tuple(renames), outcome, new_path, rival)


def _renames_at(step: Step, place: Place, group: Group, table: RenameTable) -> tuple[list[Rename], str]:
    """Returns the renames that concern a key, and the reason why they cannot be made there, if there is one."""
    if step.key not in table.by_old_key:
        return [], ""
    if step.owner and (renames := table.of(step.owner, step.key)):
        return _renames_in_class(step.owner, step.key, renames, place, group)
    if step.doubt is None:
        return [], ""
    possible = (rename for rename in table.by_old_key[step.key] if rename.owner.parts)
    alike = [rename for rename in possible if _may_be_in(step.doubt, rename, table)]
    return alike, f"its class cannot be told: {step.doubt.cause}"


def _renames_in_class(
    owner: SavedClass, key: str, renames: list[Rename], place: Place, group: Group
) -> tuple[list[Rename], str]:
    if key in owner.fields:
        if place.kind != "value":
            return [], ""
        # If the new name is saved too, the old one was saved for the field that has it now.
        saved = {other.path for other in group.places}
        return [one for one in renames if one.new_key not in saved], f"{owner.name} also has a field named {key}"
    heirs = [saved for saved in owner.by_former_name.get(key, ()) if saved.member or _is_of_package(saved, key, group)]
    if any(not saved.member for saved in heirs) and group.component is not None:
        return [], ""
    new_keys = {*(saved.key for saved in heirs), *(rename.new_key for rename in renames if rename.is_usable)}
    if len(new_keys) > 1:
        return renames, f"more than one field of {owner.name} takes it: {', '.join(sorted(new_keys))}"
    if other := _under_other_old_name(place, group):
        return renames, f"{other.path} is saved for the same field, with another value"
    return renames, ""


def _under_other_old_name(place: Place, group: Group) -> Place | None:
    """Returns a different value that the object has for the same field, unless the field's own name settles it."""
    if place.kind != "value":
        return None
    same_field = [other for other in group.places if other.address == place.address]
    if any(step.owner and step.key in step.owner.fields for other in same_field for step in other.steps):
        return None
    return next((other for other in same_field if other.path != place.path and other.value != place.value), None)


def _is_of_package(saved: SavedField, key: str, group: Group) -> bool:
    """Tells whether a key is the old name of a field of an ML-Agents base class. The subclass may use that name too."""
    if group.component is None:
        return True
    return step_limit_key(group.component) == key if key == "maxStep" else saved.key not in group.component


def _may_be_in(doubt: Doubt, rename: Rename, table: RenameTable) -> bool:
    """Tells whether an object whose class is unknown could be of the class that has the renamed field.

    If only its keys are known, nearly all of them must be fields of that class, and cover a third of its fields.
    """
    if doubt.is_of_script and not rename.owner.may_have_script:
        return False
    keys = doubt.keys
    if keys is None or any(may_contain(argument, rename.owner) for argument in doubt.type_arguments):
        return True
    fitting = sum(table.field_for(rename.owner, key) is not None for key in keys)
    return len(keys) - fitting <= max(1, len(keys) // 4) and 3 * fitting >= len(rename.owner.fields)
