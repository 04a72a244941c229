import pytest
from click.testing import CliRunner

from migrator.commands.migrate import main
from tests.migrator.faults import snapshot
from tests.projects import PREFAB, walker_project


@pytest.fixture
def root(tmp_path):
    return walker_project(tmp_path / "Game", model="continuous.onnx")


def migrate(root, *options):
    return CliRunner().invoke(main, [str(root), *options])


def test_the_status_writes_nothing_and_points_to_the_next_command(root):
    before, done = snapshot(root), migrate(root, "--status", "--backend", "cpu")
    assert (done.exit_code, snapshot(root)) == (0, before)
    assert len(done.output.splitlines()) <= 24
    assert all(words in done.output for words in ("2.0.1", "Walker", "--to"))


def test_an_upgrade_names_undo_and_undo_restores_every_byte(root):
    before = snapshot(root)
    assert "--undo" in migrate(root, "--to", "4.1.0", "--no-validate").output
    assert (migrate(root, "--undo").exit_code, snapshot(root)) == (0, before)


def test_a_baseline_lets_an_old_fault_pass(root):
    (root / PREFAB).write_bytes((root / PREFAB).read_bytes().replace(b"ObservationSize: 8", b"ObservationSize: 9"))
    assert migrate(root, "--backend", "cpu").exit_code == 1
    assert migrate(root, "--write-baseline", "--backend", "cpu").exit_code == 0
    assert migrate(root, "--check", "--backend", "cpu").exit_code == 0


def test_an_option_without_effect_is_refused(root):
    done = migrate(root, "--undo", "--dry-run")
    assert (done.exit_code, "--undo cannot be combined with --dry-run" in done.output) == (2, True)
