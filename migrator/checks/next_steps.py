"""What is left for a person after an upgrade, in the order in which to do it."""

from collections.abc import Sequence

from migrator.findings import Finding

_LEFT_OLD = (
    *("merge-conflict", "lfs-pointer", "binary-asset", "malformed-asset", "unreadable-file", "unproved-edit"),
    *("too-large", "brain-unreadable", "second-agent", "manifest-unreadable"),
)
"""A save under the new package would drop the old values that these files still hold."""
_FOLLOW_FROM_THOSE = ("held-back", "package-held-back")
_SET_BY_SCRIPTS = ("brain-field", "no-brain", "conversion-unlinked")
_MISFITS = ("observation-mismatch", "action-mismatch", "engine-unsupported", "model-missing", "conversion-failed")
_STEPS: tuple[tuple[tuple[str, ...], str], ...] = (
    (_LEFT_OLD, "Before Unity saves anything, repair {files} ({codes}) and run the upgrade again."),
    (_FOLLOW_FROM_THOSE, "Run the upgrade again once nothing holds back {files} ({codes})."),
    (("editor-too-old",), "{help}"),
    (("package-manual-step",), "{help}"),
    (("tensorflow-leftover",), "Remove what is left of TensorFlowSharp in {files}."),
    (("api-removed",), "Change the uses of removed APIs in {files}; until then the scripts do not compile."),
    (("api-changed",), "Review the code in {files} that now acts differently (api-changed)."),
    (_SET_BY_SCRIPTS, "Where a script hands out brains or models, give it the new models: see {codes} in {files}."),
    (("no-successor",), "Carry over by hand the settings that have no successor: see no-successor in {files}."),
    (_MISFITS, "Give the agents a model that fits and loads: see {codes} in {files}."),
    (("retrain-needed",), "Retrain the policies that cannot be kept: see retrain-needed in {files}."),
)
_LAST_STEP = "Open the project in Unity and watch each agent play; Unity was not run here."


def next_steps(findings: Sequence[Finding]) -> list[str]:
    pressing = [finding for finding in findings if finding.severity != "note"]
    groups = [([finding for finding in pressing if finding.code in codes], text) for codes, text in _STEPS]
    covered = {code for codes, _ in _STEPS for code in codes}
    for severity, verb in (("error", "Fix"), ("warning", "Read")):
        others = [finding for finding in pressing if finding.severity == severity and finding.code not in covered]
        groups.append((others, f"{verb} the other {severity}s in {{files}} ({{codes}})."))
    return [*(_step(group, text) for group, text in groups if group), _LAST_STEP]


def _step(findings: list[Finding], text: str) -> str:
    paths = {finding.path for finding in findings}
    return text.format(
        files=findings[0].path if len(paths) == 1 else f"{len(paths)} files",
        codes=", ".join(sorted({finding.code for finding in findings})),
        help=" ".join(dict.fromkeys(finding.help for finding in findings)),
    )
