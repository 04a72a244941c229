import shutil

import migrator
from tests.projects import FIXTURES


def upgraded(root, **options):
    plan = migrator.plan(root, migrator.Options(to="4.1.0", **options))
    migrator.apply(plan)
    return plan


def test_two_runs_at_once_make_one_converted_model(tmp_path):
    root, others = shutil.copytree(FIXTURES / "projects/Brains", tmp_path / "Brains"), []
    upgraded(root, validate=False, progress=lambda *_: others or others.append(upgraded(root, validate=False)))
    assert [file.name for file in root.glob("Assets/*.onnx")] == ["Roller.onnx"]


def test_a_brain_is_found_in_any_order_of_keys(tmp_path):
    root = shutil.copytree(FIXTURES / "projects/Brains", tmp_path / "Brains")
    prefab = root / "Assets/Roller.prefab"
    lines = prefab.read_text().splitlines(keepends=True)
    prefab.write_text("".join(sorted(lines, key=lambda line: line.startswith("  brain:"))))
    assert [agent.status for agent in upgraded(root).agents] == ["ok"] * 3
