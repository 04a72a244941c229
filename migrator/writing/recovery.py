"""Reports a run that was killed while it wrote, and rolls it back."""

from pathlib import Path

from migrator.findings import Finding, Location, MigrateError, error
from migrator.wording import command_for
from migrator.writing import history
from migrator.writing.disk import write_lock
from migrator.writing.transaction import JOURNAL, Transaction, unfinished

_KIND_NAMES = {"upgrade": "An upgrade", "update": "A run of migrate", "undo": "An undo"}


def unfinished_run(root: Path) -> Finding | None:
    """Returns an error if the project may be half written."""
    transaction = unfinished(root.resolve())
    if transaction is None:
        return None
    message = (
        f"{_KIND_NAMES.get(transaction.kind, 'A run')} of this project is unfinished: it was interrupted, or is still "
        "writing. Some files may have changed and others not, so nothing was checked."
    )
    undo = f"`{command_for(root, '--undo')}`"
    if transaction.kind == "undo":
        help = f"Run {undo} again to finish it."
    else:
        again = "the upgrade again with --to" if transaction.kind == "upgrade" else "the interrupted command again"
        help = f"Run {again} to finish it, or {undo} to go back."
    return error(
        "write-interrupted", Location(JOURNAL), message, f"{help} Until then, do not open the project in Unity."
    )


def require_finished(root: Path) -> None:
    """Raises `MigrateError` if the project may be half written."""
    if found := unfinished_run(root):
        raise MigrateError(f"{root}: {found.message} {found.help}")


def recover(root: Path, is_upgrade: bool, force: bool) -> bool:
    """Rolls back an unfinished run, so that this run starts from consistent files. Returns True if it did.

    An unfinished upgrade or undo is rolled back only if this run is an upgrade, since a hook must not decide that.
    """
    if not unfinished(root.resolve()):
        return False
    with write_lock():
        transaction = unfinished(root.resolve())
        if transaction is None or not (is_upgrade or transaction.kind == "update"):
            return False
        roll_back(transaction, force)
    return True


def roll_back(transaction: Transaction, force: bool = False) -> list[str]:
    """Restores the files of an unfinished run, and returns their paths.

    If a file has changed since, it raises `MigrateError`, or with `force` leaves that file as it is.
    """
    if (changed := transaction.cannot_be_restored()) and not force:
        raise error_listing_files(
            f"A run in {transaction.root} is unfinished. It cannot be rolled back, because these files changed since",
            changed,
            "Restore them from version control, or run an upgrade with --force to keep them as they are.",
        )
    restored = transaction.roll_back()
    history.forget(transaction)
    return restored


def error_listing_files(cause: str, paths: list[str], help: str) -> MigrateError:
    """Returns an error that lists files, each on a line of its own."""
    return MigrateError("\n".join([f"{cause}:", *(f"  {path}" for path in sorted(set(paths))), help]))
