"""This is the list of rules, in the order in which they run. `explain/` says what each one does.

Rules next to each other that have only an `asset` function share one pass over the assets, and so do those that
edit components and overrides. The values therefore move between components before their fields are renamed.
"""

from migrator.planning.planner import Planner
from migrator.planning.rule import Rule
from migrator.rules import action_spec, field_renames, grid_sensor, inference_device
from migrator.rules.brains.search import move_old_agents


# The rules of an upgrade are imported only when they run, since every commit's hook would pay for them.
def _convert_models(planner: Planner) -> None:
    from migrator.rules.convert_models import convert_models

    convert_models(planner)


def _repair_links(planner: Planner) -> None:
    from migrator.rules.model_links import repair_links

    repair_links(planner)


def _rewrite_scripts(planner: Planner) -> None:
    from migrator.rules.csharp_api import rewrite_scripts

    rewrite_scripts(planner)


def _upgrade_trainer_files(planner: Planner) -> None:
    from migrator.rules.trainer_config import upgrade_trainer_files

    upgrade_trainer_files(planner)


def _retire_copies(planner: Planner) -> None:
    from migrator.rules.sdk_copy import retire_copies

    retire_copies(planner)


def _move_package(planner: Planner) -> None:
    from migrator.rules.package_version import move_package

    move_package(planner)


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
    Rule("convert-models", upgrade_only=True, project=_convert_models),
    Rule("model-links", upgrade_only=True, follows_prefabs=False, project=_repair_links),
    Rule("csharp-api", upgrade_only=True, follows_prefabs=False, project=_rewrite_scripts),
    Rule("trainer-config", since="1.1", upgrade_only=True, follows_prefabs=False, project=_upgrade_trainer_files),
    Rule("sdk-copy", upgrade_only=True, follows_prefabs=False, project=_retire_copies),
    Rule("package-version", upgrade_only=True, follows_prefabs=False, project=_move_package),
)
