"""Reports the step counts of a trainer file from before 0.14. They counted the scene's steps, and now each agent's."""

from collections.abc import Iterator, Mapping

from migrator.rules.trainer_config.outcome import Loss
from migrator.training.kinds import FLAT_DEFAULT
from migrator.training.trainer_yaml import Setting, TrainerYaml
from migrator.wording import listed

_KEYS = ("max_steps", "summary_freq")


def step_counts(document: TrainerYaml, agents_by_behavior: Mapping[str, int]) -> Iterator[Loss]:
    """Yields a loss for each behavior that several agents may share. With 0 agents in scenes, a script creates them.

    The values stay, because only the team knows which scene it trains in, and how many agents its scripts add.
    """
    top = document.top
    for behavior, count in sorted(agents_by_behavior.items()):
        given = top.block(FLAT_DEFAULT) | top.block(behavior)
        settings = [given[key] for key in _KEYS if key in given]
        if count == 1 or not settings:
            continue
        names = listed(setting.key for setting in settings)
        message = (
            f"For {behavior}, {names} counted the steps of the scene. From 0.14 on, the steps of all its agents add up."
        )
        help = "Multiply by the number of agents that train at once."
        if count and all(scaled := [_scaled(setting, count) for setting in settings]):
            help += f" For the {count} in your scene, write {listed(scaled)}."
        yield Loss(settings[0].line, f"{behavior}.{settings[0].key}", message, help, behavior)


def _scaled(setting: Setting, count: int) -> str:
    try:
        return f"{setting.key}: {int(float(setting.value)) * count}"
    except (TypeError, ValueError, OverflowError):
        return ""
