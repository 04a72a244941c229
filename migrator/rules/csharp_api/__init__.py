"""The rule `csharp-api` rewrites the team's scripts for the target's C# API.

It does so in small steps. Each step sees the scripts as the one before left them, parsed anew, so a script from 0.4
passes through the form of 1.0 on its way to that of 2.0.
"""

from collections.abc import Callable

from migrator.planning.planner import Planner
from migrator.rules.csharp_api import (
    academy_class,
    academy_members,
    actions,
    agent_members,
    behavior_settings,
    done,
    example_scripts,
    heuristic,
    heuristic_return,
    masks,
    namespaces,
    observations,
    ray_casts,
    renames,
    sensors,
)
from migrator.rules.csharp_api.assemblies import update_assemblies
from migrator.rules.csharp_api.rewrite import Rewrite
from migrator.rules.csharp_api.unity_events import rename_event_methods

_STEPS: tuple[tuple[str, Callable[[Rewrite], None]], ...] = (
    ("1.0", academy_members.read_parameters),
    ("1.0", academy_members.use_properties),
    ("1.0", academy_members.retype_variables),
    ("1.0", academy_class.replace_callbacks),
    ("1.0", academy_class.derive_from_mono_behaviour),
    ("1.0", example_scripts.drop_is_done),
    ("1.0", done.end_after_the_step),
    ("1.0", agent_members.replace_agent_parameters),
    ("1.0", agent_members.use_step_count),
    ("1.0", agent_members.use_cumulative_reward),
    ("1.0", agent_members.remove_empty_on_done),
    ("1.0", agent_members.drop_text_actions),
    ("1.0", behavior_settings.replace_brain),
    ("1.0", masks.move_to_own_callback),
    ("1.0", masks.pass_the_masker),
    ("1.0", observations.pass_the_sensor),
    ("2.0", heuristic.mark_kept_values),
    ("1.0", heuristic_return.fill_the_parameter),
    ("1.0", renames.free_new_names),
    ("1.0", renames.rename),
    ("1.0", renames.rename_in_strings),
    ("2.0", behavior_settings.use_action_spec),
    ("2.0", masks.disable_each_action),
    ("2.0", observations.pass_lists),
    ("2.0", actions.take_buffers),
    ("2.0", heuristic.fill_buffers),
    ("1.0", ray_casts.replace_perceive_static),
    ("1.0", sensors.add_missing_methods),
    ("1.0", sensors.protect_side_channels),
    ("2.0", sensors.return_arrays),
    ("3.0", sensors.put_channel_first),
    ("3.0", ray_casts.cast_rays_singly),
    ("1.0", example_scripts.replace_utilities),
    ("3.0", example_scripts.stop_importing_models),
    ("1.0", namespaces.update_namespaces),
)
"""Each step is listed with the first target that needs it."""


def rewrite_scripts(planner: Planner) -> None:
    rewrite = Rewrite(planner)
    rename_event_methods(planner)
    for since, step in _STEPS:
        if rewrite.release.since(since):
            step(rewrite)
            rewrite.finish_step()
    rewrite.plan()
    update_assemblies(planner)
