"""Lists what is left for a person after an upgrade, in the order in which to do it."""

from collections.abc import Iterator

from migrator.explain import explanations
from migrator.findings import Finding
from migrator.mlagents.releases import release
from migrator.mlagents.trainers import trainer_for
from migrator.results import Plan, Step

_STEPS: dict[str, str] = {
    "package-held-back": "{help}",
    "obstacle": "The upgrade left out {files} ({codes}). Repair that before Unity saves it, and run the upgrade again.",
    "keeps-old-values": "Before Unity saves anything, repair {files} ({codes}) and run the upgrade again.",
    "package-unusable": "{help}",
    "editor-too-old": "{help}",
    "editor-unknown": "{help}",
    "editor-too-new": "{help}",
    "two-engines": "{help}",
    "package-manual-step": "{help}",
    "tensorflow-leftover": "Remove what is left of TensorFlowSharp in {files}.",
    "does-not-compile": "Change the lines in {files} that no longer compile ({codes}). If Unity offers Safe Mode until "
    "then, enter it, so that nothing is saved without its scripts.",
    "api-too-new": "{help}",
    "examples-broken": "{help}",
    "api-changed": "Deal with the TODO(migrate) and FIXME(migrate) comments in {files}.",
    "retired-script": "In Unity, remove the components with missing scripts from {files}.",
    "plays-differently": "See to what Unity 6 plays differently: plays-differently in {files}.",
    "model-set-by-script": "Where a script hands out brains or models, give it the new models: see {codes} in {files}.",
    "no-successor": "Carry over by hand the settings that have no successor: see no-successor in {files}.",
    "model-does-not-fit": "Give the agents a model that fits and loads, as with `migrate-model assign`: see {codes} in "
    "{files}.",
    "retrain-needed": "Retrain the policies that cannot be kept: see retrain-needed in {files}.",
    "trainer-setting-lost": "Check the trainer settings that have no successor: see {codes} in {files}.",
    "demo-unusable": "Before you train, record the demonstrations again that {files} names (demo-unusable).",
    "brain-asset-left": "Once the project runs and all branches are merged, delete the old brains: {files}.",
    "error": "Fix the other errors in {files} ({codes}).",
    "warning": "Read the other warnings in {files} ({codes}).",
}
"""The text of each step. A finding belongs to the first whose key is its code, one of its tags, or its severity."""
_OF_EXAMPLES = ("example-fails", "example-retired")
_LAST_STEP = "Watch each agent play in Unity."


def next_steps(plan: Plan) -> list[Step]:
    if not plan.is_upgrade:
        return []
    groups: dict[str, list[Finding]] = {key: [] for key in _STEPS}
    obstacles = set(plan.obstacles)
    of_examples = []
    for finding in plan.findings:
        if finding.code in _OF_EXAMPLES or plan.unused_examples.alone_have(finding):
            of_examples.append(finding)
        elif finding.severity != "note" or finding.code == "editor-unknown":
            keys = (
                "obstacle" if finding in obstacles else "",
                finding.code,
                *explanations()[finding.code].tags,
                finding.severity,
            )
            groups[next(key for key in _STEPS if key in keys)].append(finding)
    if plan.is_blocked:
        del groups["obstacle"]  # The step before it names them.
    return [
        *(step for key, group in groups.items() for step in _steps(plan, group, _STEPS[key])),
        *_examples_step(plan, [finding for finding in of_examples if finding.severity != "note"]),
        Step(_LAST_STEP),
        _training_step(plan),
    ]


def _examples_step(plan: Plan, findings: list[Finding]) -> Iterator[Step]:
    """Yields one step for all that concerns only the examples that the team does not use."""
    sentences = [finding.help for finding in findings if finding.code == "example-retired"]
    if codes := sorted({finding.code for finding in findings} - {"example-retired"}):
        faults = f"Unity's examples have faults in files that you do not use ({', '.join(codes)}); -v lists them."
        advice = plan.unused_examples.how_to_delete or "You can exclude them in migrate.toml."
        sentences.insert(0, f"{faults} {advice}")
    if findings:
        yield Step(" ".join(dict.fromkeys(sentences)), tuple(sorted({finding.code for finding in findings})))


def _training_step(plan: Plan) -> Step:
    trainer = trainer_for(release(plan.target))
    text = f"To train, use Python {trainer.python} and run: {trainer.install_command}"
    return Step(f"A converted model plays, but cannot be trained further. {text}" if plan.conversions else text)


def _steps(plan: Plan, findings: list[Finding], text: str) -> Iterator[Step]:
    """Yields a step for the new findings of a kind, and another for those that the project already had."""
    # A help is about the new release even if the fault is old, as with an editor that was too old already.
    tells_apart = bool(plan.writes) and "{help}" not in text
    if new := [finding for finding in findings if not (tells_apart and finding.existed_before)]:
        yield _step(new, text)
    if old := [finding for finding in findings if tells_apart and finding.existed_before]:
        yield _step(old, f"{text} The upgrade did not cause this.")


def _step(findings: list[Finding], text: str) -> Step:
    codes = tuple(sorted({finding.code for finding in findings}))
    paths = {finding.path for finding in findings}
    sentence = text.format(
        files=findings[0].path if len(paths) == 1 else f"{len(paths)} files",
        codes=", ".join(codes),
        help=" ".join(dict.fromkeys(finding.help for finding in findings)),
    )
    return Step(sentence, codes)
