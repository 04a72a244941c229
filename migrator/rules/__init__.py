"""The rules, in the order in which they run. `explain/` says what each one does.

Rules next to each other that have only an `asset` function share one pass over the assets, and so do those that edit
components and overrides. The values therefore move between components before their fields are renamed.
"""

from migrator.planning.rule import Rule
from migrator.rules import action_spec, field_renames, grid_sensor, inference_device
from migrator.rules.brains.search import move_old_agents
from migrator.rules.clips_and_presets import follow_removed_members
from migrator.rules.convert_models.conversions import convert_models
from migrator.rules.csharp_api.steps import rewrite_scripts
from migrator.rules.field_renames.own_renames import rename_fields
from migrator.rules.model_links import repair_links
from migrator.rules.package_version import move_package
from migrator.rules.replace_scripts import replace_scripts
from migrator.rules.script_values import update_saved_values
from migrator.rules.sdk_copy import retire_copies
from migrator.rules.trainer_config import upgrade_trainer_files
from migrator.rules.unity_6 import mend_scripts
from migrator.rules.unused_examples import retire_examples

RULES = (
    Rule("replace-scripts", refactoring=replace_scripts),
    Rule("brains", asset=move_old_agents),
    Rule("cameras", asset=move_old_agents),
    Rule("decision-interval", asset=move_old_agents),
    Rule("grid-sensor", since="2.0", asset=grid_sensor.replace_sensors),
    Rule(
        "field-renames",
        refactoring=rename_fields,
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
        override_keys=action_spec.override_keys,
    ),
    Rule(
        "inference-device",
        since="1.8",
        component=inference_device.edit_component,
        overrides=inference_device.edit_overrides,
        override_keys=inference_device.override_keys,
        asset=inference_device.edit_own_fields,
    ),
    Rule("convert-models", upgrade_only=True, project=convert_models),
    Rule("model-links", upgrade_only=True, depends_on_prefabs=False, project=repair_links),
    Rule("csharp-api", upgrade_only=True, depends_on_prefabs=False, project=rewrite_scripts),
    Rule("script-values", project=update_saved_values),
    Rule("clips-and-presets", upgrade_only=True, depends_on_prefabs=False, project=follow_removed_members),
    Rule("trainer-config", since="1.1", upgrade_only=True, depends_on_prefabs=False, project=upgrade_trainer_files),
    Rule("unused-examples", upgrade_only=True, depends_on_prefabs=False, project=retire_examples),
    Rule("sdk-copy", upgrade_only=True, depends_on_prefabs=False, project=retire_copies),
    Rule("unity-6", upgrade_only=True, depends_on_prefabs=False, project=mend_scripts),
    Rule("package-version", upgrade_only=True, depends_on_prefabs=False, project=move_package),
)
