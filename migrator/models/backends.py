"""Works out which backends a run uses."""

from collections.abc import Iterable

from migrator.findings import MigrateError
from runtime import BACKENDS, ModelError

DEFAULT_BACKEND = "burst"


def resolve_backends(names: Iterable[str], agent_backends: Iterable[str] = ()) -> tuple[str, ...]:
    """Lists the backends that `names` mean, where `agent` stands for those of a model's agents.

    Raises MigrateError if `gpu` is asked for by name and cannot run here.
    """
    meanings = {"all": BACKENDS, "agent": tuple(agent_backends) or (DEFAULT_BACKEND,)}
    resolved: list[str] = []
    for name in tuple(names) or (DEFAULT_BACKEND,):
        if name not in (*meanings, *BACKENDS):
            raise MigrateError(f"There is no backend {name!r}. Choose from {', '.join((*BACKENDS, *meanings))}.")
        if name == "gpu":
            _require_gpu()
        resolved += meanings.get(name, (name,))
    return tuple(dict.fromkeys(resolved))


def _require_gpu() -> None:
    from runtime.backends.gpu import require_device

    try:
        require_device()
    except ModelError as fault:
        raise MigrateError(f"Cannot run as asked: {fault.reason}. {fault.help}") from fault
