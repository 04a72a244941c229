"""What is left for a person after an upgrade, in the order in which to do it."""

from collections.abc import Sequence

from migrator.findings import Finding

_UNREADABLE = ("merge-conflict", "lfs-pointer", "manifest-unreadable", "package-held-back")
_MISFITS = ("observation-mismatch", "action-mismatch", "engine-unsupported", "model-missing", "conversion-failed")
_STEPS: tuple[tuple[tuple[str, ...], str], ...] = (
    (_UNREADABLE, "Repair {files} ({codes}), then run the upgrade again."),
    (("editor-too-old",), "{help}"),
    (("package-manual-step",), "{help}"),
    (("tensorflow-leftover",), "Remove what is left of TensorFlowSharp in {files}."),
    (("api-removed",), "Change the uses of removed APIs in {files}; until then the scripts do not compile."),
    (("api-changed",), "Review the code in {files} that still compiles but now acts differently (api-changed)."),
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
