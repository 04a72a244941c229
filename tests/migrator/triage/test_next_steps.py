from pathlib import Path

from migrator.findings import Finding
from migrator.results import Plan
from migrator.triage.next_steps import next_steps as steps_of


def next_steps(findings):
    return [step.text for step in steps_of(Plan(Path(), "4.0.0", findings=findings, is_upgrade=True))]


def test_steps_follow_the_order_of_the_work_and_leave_notes_out():
    findings = [
        Finding("retrain-needed", "error", "Assets/Grid.prefab", 1, "", ""),
        Finding("api-removed", "warning", "Assets/A.cs", 1, "", ""),
        Finding("api-removed", "warning", "Assets/B.cs", 1, "", ""),
        Finding("duplicate-guid", "error", "Assets/C.meta", 1, "", ""),
        Finding("unlisted-release", "note", "manifest.json", 1, "", ""),
        Finding("editor-too-old", "warning", "ProjectVersion.txt", 1, "", "Open the project in Unity {6}."),
    ]
    assert next_steps(findings)[:-2] == [
        "Open the project in Unity {6}.",
        "Change the lines in 2 files that no longer compile (api-removed). If Unity offers Safe Mode until then, "
        "enter it, so that nothing is saved without its scripts.",
        "Retrain the policies that cannot be kept: see retrain-needed in Assets/Grid.prefab.",
        "Fix the other errors in Assets/C.meta (duplicate-guid).",
    ]


def test_a_clean_upgrade_leaves_the_look_in_unity_and_the_trainer():
    _, training = next_steps([])
    line = 'pip install mlagents==1.1.0 "torch>=2.1.1,<2.9" "setuptools<81"'
    assert training == f"To train, use Python 3.10.1 to 3.10.12 and run: {line}"


def test_a_file_that_keeps_old_values_is_repaired_before_the_package_moves():
    findings = [
        Finding("package-manual-step", "warning", "Assets/Academy.cs", 1, "", "Delete the SDK."),
        Finding("brain-unreadable", "error", "Assets/A.prefab", 1, "", ""),
    ]
    assert next_steps(findings)[:-2] == [
        "Before Unity saves anything, repair Assets/A.prefab (brain-unreadable) and run the upgrade again.",
        "Delete the SDK.",
    ]
