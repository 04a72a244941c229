"""Copies a frozen dataclass several times faster than `dataclasses.replace`, which thousands of agents feel."""

from typing import TypeVar

Frozen = TypeVar("Frozen")


def copy_with(original: Frozen, **changes: object) -> Frozen:
    """The class's `__init__` is not called, so this suits only a class that holds nothing but its fields."""
    copied = object.__new__(type(original))
    fields = vars(copied)
    fields.update(vars(original), **changes)
    assert len(fields) == len(vars(original)), "each change names a field"
    return copied
