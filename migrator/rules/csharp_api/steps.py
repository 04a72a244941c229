"""Lists the steps of the C# rewrite in their order, and runs them.

Each step sees the scripts as the one before left them, parsed anew, so a script from 0.4 passes through the form of 1.0
on its way to that of 2.0.
"""

from migrator.planning.planner import Planner
from migrator.rules.csharp_api import (
    academy_class,
    academy_members,
    academy_settings,
    academy_timing,
    actions,
    agent_members,
    behavior_settings,
    contacts,
    decisions,
    done,
    done_flag,
    done_marks,
    episode_end,
    example_scripts,
    first_decision,
    first_episode,
    given_models,
    heuristic,
    heuristic_brains,
    heuristic_return,
    kept_actions,
    masks,
    namespaces,
    observation_writers,
    observations,
    parameter_tests,
    ray_casts,
    renames,
    sensors,
    start_order,
    unknown_objects,
)
from migrator.rules.csharp_api.assemblies import update_assemblies
from migrator.rules.csharp_api.rewrite import Rewrite
from migrator.rules.csharp_api.step import Step

STEPS = (
    Step("mark-unknown-objects", unknown_objects.mark_unknown_objects),
    Step("mark-early-resets", first_episode.mark_early_resets),
    Step("mark-effects-of-observing", episode_end.mark_effects_of_observing),
    Step("mark-rewards-in-reset", episode_end.mark_rewards_in_reset),
    Step("mark-academy-timing", academy_timing.mark_timing),
    Step("start-academy-first", start_order.start_academy_first),
    Step(
        "mark-agents-starting-first",
        start_order.mark_agents_starting_first,
        follows=("start-academy-first",),
        since="2.3",
    ),
    Step("keep-academy-resets", academy_settings.keep_resets),
    Step("drop-parameter-tests", parameter_tests.drop_parameter_tests),
    Step("read-reset-parameters", academy_members.read_parameters, follows=("drop-parameter-tests",)),
    Step("use-academy-properties", academy_members.use_properties, follows=("keep-academy-resets",)),
    Step("retype-academy-variables", academy_members.retype_variables),
    Step(
        "replace-academy-callbacks",
        academy_class.replace_callbacks,
        follows=("mark-academy-timing", "start-academy-first", "keep-academy-resets"),
    ),
    Step("keep-time-scale", academy_settings.keep_time_scale, follows=("replace-academy-callbacks",)),
    Step("mark-frame-rate", academy_settings.mark_frame_rate),
    Step(
        "derive-from-mono-behaviour",
        academy_class.derive_from_mono_behaviour,
        follows=(
            "read-reset-parameters",
            "use-academy-properties",
            "retype-academy-variables",
            "keep-time-scale",
            "mark-frame-rate",
        ),
    ),
    Step("add-own-done", done_flag.add_own_done),
    Step("keep-on-done", done_flag.keep_on_done, follows=("add-own-done",)),
    Step("mark-waiting-for-decision", done_marks.mark_waiting_for_decision, follows=("add-own-done",)),
    Step("mark-withdrawn-requests", done_marks.mark_withdrawn_requests, follows=("add-own-done",)),
    Step("mark-saved-listeners", done_marks.mark_saved_listeners, follows=("add-own-done",)),
    Step("mark-second-contacts", contacts.mark_second_contacts, follows=("add-own-done",)),
    Step(
        "end-episode-after-the-step",
        done.end_after_the_step,
        follows=("mark-waiting-for-decision", "mark-withdrawn-requests", "mark-saved-listeners"),
    ),
    Step("decide-after-reset", first_decision.decide_after_reset, follows=("end-episode-after-the-step",)),
    Step("replace-agent-parameters", agent_members.replace_agent_parameters),
    Step("use-step-count", agent_members.use_step_count),
    Step("use-cumulative-reward", agent_members.use_cumulative_reward),
    Step("drop-text-observations", agent_members.drop_text_observations),
    Step("drop-text-actions", agent_members.drop_text_actions),
    Step("replace-brain", behavior_settings.replace_brain),
    Step("retype-brain-variables", given_models.retype_brains, follows=("replace-brain",)),
    Step("hand-out-models", given_models.hand_out_models, follows=("retype-brain-variables",)),
    Step("mark-model-changes", given_models.mark_model_changes, follows=("hand-out-models",)),
    Step("detach-decisions", decisions.detach_decisions),
    Step("drop-wiped-masks", masks.drop_wiped_masks),
    Step("move-masks-to-their-callback", masks.move_to_own_callback, follows=("drop-wiped-masks",)),
    Step("pass-the-masker", masks.pass_the_masker, follows=("move-masks-to-their-callback",)),
    Step("pass-the-sensor", observations.pass_the_sensor, follows=("move-masks-to-their-callback",)),
    Step("mark-kept-heuristic-values", kept_actions.mark_kept_values, since="2.0"),
    Step("mark-extra-actions", heuristic_return.mark_extra_actions, follows=("drop-text-actions",)),
    Step(
        "fill-heuristic-parameter",
        heuristic_return.fill_the_parameter,
        follows=("mark-kept-heuristic-values", "mark-extra-actions"),
    ),
    Step(
        "write-heuristics",
        heuristic_brains.write_heuristics,
        follows=("detach-decisions", "mark-kept-heuristic-values"),
    ),
    Step("free-new-names", renames.free_new_names, follows=("drop-text-actions",)),
    Step(
        "rename",
        renames.rename,
        follows=("free-new-names", "end-episode-after-the-step", "use-step-count", "pass-the-masker", "replace-brain"),
    ),
    Step("rename-in-strings", renames.rename_in_strings, follows=("rename",)),
    Step("use-action-spec", behavior_settings.use_action_spec, follows=("rename",), since="2.0"),
    Step("disable-each-action", masks.disable_each_action, follows=("pass-the-masker",), since="2.0"),
    Step("pass-observation-lists", observations.pass_lists, follows=("pass-the-sensor",), since="2.0"),
    Step("take-action-buffers", actions.take_buffers, follows=("rename",), since="2.0"),
    Step(
        "fill-action-buffers",
        heuristic.fill_buffers,
        follows=("fill-heuristic-parameter", "write-heuristics"),
        since="2.0",
    ),
    Step("replace-perceive-static", ray_casts.replace_perceive_static),
    Step("add-interface-methods", sensors.add_missing_methods, follows=("rename",)),
    Step("protect-side-channels", sensors.protect_side_channels),
    Step("return-sensor-arrays", sensors.create_sensor_arrays, since="2.0"),
    Step(
        "put-channel-first",
        observation_writers.put_channel_first,
        follows=("rename", "add-interface-methods"),
        since="3.0",
    ),
    Step("mark-flat-writes", observation_writers.mark_flat_writes, follows=("add-interface-methods",), since="3.0"),
    Step("cast-rays-singly", ray_casts.cast_rays_singly, follows=("replace-perceive-static",), since="3.0"),
    Step("replace-utilities", example_scripts.replace_utilities),
    Step("stop-importing-models", example_scripts.stop_importing_models, since="3.0"),
    Step(
        "update-namespaces",
        namespaces.update_namespaces,
        follows=("rename", "take-action-buffers", "fill-action-buffers", "return-sensor-arrays"),
    ),
)


def rewrite_scripts(planner: Planner) -> None:
    rewrite = Rewrite(planner)
    for step in STEPS:
        if step.is_due(rewrite.release, planner.context.packages.editor):
            rewrite.run_step(step.run, step.words)
    rewrite.plan()
    update_assemblies(planner)
