"""This is the list of rules, in the order in which they run. `explain/` says what each one does.

Rules next to each other that have only an `asset` function share one pass over the assets, and so do those that
edit components and overrides. The values therefore move between components before their fields are renamed.
"""

from collections.abc import Callable
from importlib import import_module

from migrator.planning.planner import Planner
from migrator.planning.rule import Rule
from migrator.rules import action_spec, field_renames, grid_sensor, inference_device
from migrator.rules.brains.search import move_old_agents


def _on_first_use(module: str, function: str) -> Callable[[Planner], None]:
    """The rules of an upgrade are imported only when they run, since every commit's hook would pay for them."""
    return lambda planner: getattr(import_module(f"{__name__}.{module}"), function)(planner)


RULES = (
    Rule("brains", asset=move_old_agents),
    Rule("cameras", asset=move_old_agents),
    Rule("decision-interval", asset=move_old_agents),
    Rule("grid-sensor", since="2.0", asset=grid_sensor.replace_sensors),
    Rule(
        "field-renames",
        component=field_renames.edit_component,
        overrides=field_renames.edit_overrides,
        override_keys=field_renames.old_keys,
        asset=field_renames.edit_asset,
    ),
    Rule(
        "action-spec",
        since="1.7",
        component=action_spec.edit_component,
        overrides=action_spec.edit_overrides,
        override_keys=lambda _context: [action_spec.BRAIN],
    ),
    Rule(
        "inference-device",
        since="1.8",
        component=inference_device.edit_component,
        overrides=inference_device.edit_overrides,
        override_keys=lambda _context: [inference_device.KEY],
    ),
    Rule("convert-models", upgrade_only=True, project=_on_first_use("convert_models", "convert_models")),
    Rule("model-links", upgrade_only=True, project=_on_first_use("model_links", "repair_links")),
    Rule("csharp-api", upgrade_only=True, project=_on_first_use("csharp_api", "rewrite_scripts")),
    Rule(
        "trainer-config",
        since="1.1",
        upgrade_only=True,
        project=_on_first_use("trainer_config", "upgrade_trainer_files"),
    ),
    Rule("sdk-copy", upgrade_only=True, project=_on_first_use("sdk_copy", "retire_copies")),
    Rule("package-version", upgrade_only=True, project=_on_first_use("package_version", "move_package")),
)
