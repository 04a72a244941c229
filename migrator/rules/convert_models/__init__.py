"""The rule `convert-models` gives each model that the target cannot load a successor beside it."""

from migrator.planning.planner import Planner


def convert_models(planner: Planner) -> None:
    # Imported here, since it loads NumPy and only an upgrade needs it.
    from migrator.rules.convert_models.conversions import Conversions

    Conversions(planner).plan()
