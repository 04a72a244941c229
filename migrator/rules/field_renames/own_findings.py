"""Reports the saved values that a rename leaves as they are."""

from collections.abc import Iterable, Iterator

from migrator.findings import Finding, warning
from migrator.renames.verdicts import Verdict
from migrator.unity.text.values import shown_briefly


def about_values(verdicts: Iterable[Verdict]) -> Iterator[Finding]:
    """Reports the values that an entry cannot move, and those that lose against another value for their field.

    Under `[FormerlySerializedAs]`, Unity leaves an old override behind when it saves the new one. That is no news.
    """
    for verdict in verdicts:
        entry = next((rename for rename in verdict.renames if rename.source == "entry"), None)
        if verdict.outcome == "stays" and entry:
            message = f"This value was not renamed from {entry.old_name} to {entry.new_name}, because {verdict.cause}."
            help = (
                f"If it belongs to {entry.subject}, change {entry.old_name} to {entry.new_name} here by hand. If a "
                "script or a prefab is missing, you can restore that and run again instead."
            )
            yield warning("rename-uncertain", verdict.place.where, message, help, entry.subject)
        elif verdict.outcome == "conflicts" and (entry or (verdict.rival and verdict.rival.path != verdict.new_path)):
            yield _conflict(verdict)


def _conflict(verdict: Verdict) -> Finding:
    place, new, subject = verdict.place, verdict.new_path, verdict.renames[0].subject
    if place.kind == "curve":
        message = f"The clip has curves for both {place.path} and its new name {new}. Only the second has any effect."
        help = "Check that the new curve is what you want, then delete the old one."
        return warning("field-conflict", place.where, message, help, subject)
    old_value, new_value = shown_briefly(place.value), shown_briefly(verdict.rival.value if verdict.rival else "")
    if place.kind == "override":
        message = f"The override of {place.path} gives {old_value}, but that of its new name {new} gives {new_value}."
        help = "Check that the new override holds what you want, then delete the old one."
        return warning("override-conflict", place.where, message, help, subject)
    message = f"{place.path} is {old_value}, but its new name {new} is saved too, as {new_value}. Unity reads {new}."
    help = "Check that the new field holds what you want, then delete the old line."
    return warning("field-conflict", place.where, message, help, subject)
