import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from migrator.unity.files import project_files as project_module
from migrator.unity.files import spool
from tests.projects import (
    HEADER,
    UnityProject,
    behavior,
    codes,
    game_object,
    instance,
    old_behavior,
    one_object,
    transform,
)

OLD = (HEADER + one_object(old_behavior())).encode()


@pytest.fixture
def project(tmp_path):
    project = UnityProject(tmp_path / "Spiel é 日本", "2.0.1")
    project.add("Good.prefab", OLD)
    return project


@pytest.mark.parametrize(
    ("content", "code", "line"),
    [
        (OLD.replace(b"  TeamId: 0\n", b"<<<<<<< HEAD\n  TeamId: 0\n=======\n>>>>>>> b\n"), "merge-conflict", 32),
        (b"\0\0\0\x09binary", "binary-asset", 1),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "lfs-pointer", 1),
        (b"", "truncated-asset", 1),
        (OLD[: OLD.index(b"m_Model") + 14], "truncated-asset", 28),
        (OLD[: OLD.index(b"m_Model") + 4], "truncated-asset", 28),
        (OLD[: OLD.index(b"\n  m_BehaviorName")], "truncated-asset", 30),
        (OLD[: OLD.index(b"--- !u!114")], "truncated-asset", 13),
        (OLD + game_object(5, [6]).encode(), "truncated-asset", 39),
        (OLD + bytes(100), "truncated-asset", 34),
        (OLD.replace(b"m_BehaviorName: Walker", b"m_BehaviorName: a: b"), "malformed-asset", 31),
        (OLD.replace(b"Walker", b"W\xe4lker"), "malformed-asset", 31),
        (OLD.replace(b"02000000", b"2"), "malformed-asset", 14),
        (OLD.replace(b"\n", b"\r"), "malformed-asset", 1),
        (OLD.replace(b"!u!1 &1\n", b"!u!1 &1 x\n"), "malformed-asset", 3),
        (OLD.decode().encode("utf-16"), "malformed-asset", 1),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_a_bad_file_is_reported_and_left_while_the_rest_is_handled(project, content, code, line):
    project.add("Bad.prefab", content)
    project.add("Current.prefab", one_object(behavior(device=0)))
    project.write("migrate.toml", 'to = "2.0.1"')
    finding, *held = project.migrate().findings
    assert (finding.code, finding.path, finding.line) == (code, "Assets/Bad.prefab", line)
    assert (project.assets / "Bad.prefab").read_bytes() == content
    assert "m_InferenceDevice: 2" in project.text("Current.prefab")
    # The old prefab's overrides would stop working, so it waits for a file whose content is unknown.
    is_unknown = code in ("binary-asset", "lfs-pointer", "truncated-asset") or content.startswith(b"\xff")
    assert ("held-back" in {other.code for other in held}) == is_unknown
    assert ("m_ActionSpec" in project.text("Good.prefab")) != is_unknown


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"Walker", "Läufer 日本".encode()),
    ],
    ids=["CRLF", "BOM", "non-ASCII"],
)
def test_a_file_as_people_save_it_gives_the_same_result(project, saved):
    project.add("Läufer 日本.prefab", saved(OLD))
    assert not project.migrate().findings
    assert (project.assets / "Läufer 日本.prefab").read_bytes() == saved((project.assets / "Good.prefab").read_bytes())


@pytest.mark.parametrize(
    "whole",
    [HEADER + one_object(behavior(device=0)), HEADER + instance(7, "Good.prefab", [(10, "m_InferenceDevice", 0)])],
    ids=["component", "instance"],
)
def test_a_file_cut_within_any_line_is_never_written(project, whole):
    (project.assets / "Good.prefab").write_text(HEADER + one_object(behavior()))
    cuts = [end for end in range(len(whole) - 2) if whole[end - 1] != "\n"]
    for end in cuts:
        project.add(f"Cut{end}.prefab", whole[:end].encode())
    assert not project.plan(to="2.0.1", skip=("convert-models",)).writes


@pytest.mark.parametrize(
    "last",
    [transform(3, 1, father=4), transform(3, 1).partition("  m_Father")[0]],
    ids=["its parent is gone", "shorter than its like"],
)
def test_a_file_cut_where_it_still_parses_is_reported(project, last):
    project.add("Cut.prefab", OLD + last.rstrip().encode())
    assert codes(project.plan()) == ["truncated-asset", "held-back"]


def test_a_file_cut_between_the_lines_of_an_instance_is_reported(project):
    project.add("Level.unity", instance(7, "Good.prefab").partition("  m_SourcePrefab")[0])
    assert codes(project.plan()) == ["held-back", "truncated-asset"]


@pytest.mark.parametrize("header", ["!u!1 &900 x", "!u!1 900", "!u! &900"])
def test_a_damaged_header_is_reported_even_on_an_object_that_no_rule_reads(project, header):
    scenery = game_object(900, []).replace("!u!1 &900", header)
    override = (10, "m_BrainParameters.vectorActionSize.Array.data[0]", 5)
    project.add("Level.unity", scenery + instance(7, "Good.prefab", [override]))
    assert codes(project.plan()) == ["held-back", "malformed-asset"]


def test_a_scripts_own_list_of_components_is_no_sign_of_a_cut(project):
    script = project.add_script("Mixer", "MonoBehaviour")
    project.add("Mixer.prefab", one_object((script, "targets:\n- component: {fileID: 999}\n  weight: 1")))
    assert codes(project.plan()) == []


def test_a_missing_final_newline_stays_missing(project):
    project.add("Trimmed.prefab", OLD.rstrip())
    project.migrate()
    assert project.text("Trimmed.prefab") == project.text("Good.prefab").rstrip()


def test_baked_data_is_always_binary_and_no_fault(project):
    project.add("LightingData.asset", b"\0\0\0\x09lighting")
    assert not project.plan().findings


def test_strict_fails_on_an_unreadable_asset(project):
    project.migrate()
    project.add("Level.unity", b"\0\0\0\x09binary")
    assert [project.plan(strict=strict).exit_status("dry-run") for strict in (False, True)] == [0, 1]


@pytest.mark.parametrize("folder", ["Samples~", ".hidden", "../Library"])
def test_what_unity_skips_is_skipped(project, folder):
    project.add(f"{folder}/A.prefab", OLD)
    assert [write.path for write in project.plan("..").writes] == ["Assets/Good.prefab"]


def test_duplicate_guids(project):
    for suffix in ("", ".meta"):
        (project.assets / f"Twin.prefab{suffix}").write_bytes((project.assets / f"Good.prefab{suffix}").read_bytes())
    (finding,) = project.plan().findings
    assert (finding.code, finding.path) == ("duplicate-guid", "Assets/Twin.prefab.meta")
    assert "Assets/Good.prefab" in finding.message


def test_a_file_past_the_size_limit_is_not_read(project, monkeypatch):
    monkeypatch.setattr(project_module, "MAX_ASSET_BYTES", len(OLD) - 1)
    assert codes(project.plan()) == ["too-large"]


@pytest.mark.skipif(os.name == "nt", reason="symbolic links need a privilege on Windows")
def test_links_that_loop_or_leave_the_project_are_reported_and_not_written_through(project, tmp_path):
    outside = UnityProject(tmp_path / "Outside")
    outside.add("Shared.prefab", OLD)
    (project.assets / "Loop").symlink_to("Loop")
    (project.assets / "Up").symlink_to(project.assets)
    (project.assets / "Out").symlink_to(outside.assets)
    plan = project.migrate()
    assert codes(plan) == ["symbolic-link"] * 3
    assert [write.path for write in plan.writes] == ["Assets/Good.prefab"]


def test_a_large_plan_keeps_its_contents_on_disk(project, monkeypatch):
    project.add("Other.prefab", OLD)
    in_memory = [(write.before, write.after) for write in project.plan().writes]
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 0)
    assert [(write.before, write.after) for write in project.plan().writes] == in_memory


SCENE = OLD + instance(70, "Good.prefab", [(10, "m_BrainParameters.vectorActionSize.Array.size", 2)]).encode()
damage = st.tuples(
    st.integers(0, len(SCENE)),
    st.integers(0, 12),
    st.sampled_from([b"", b"\n", b"-", b": ", b"{", b"[]", b"\xff", b"9" * 30]),
)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(damage, min_size=1, max_size=3))
def test_a_damaged_file_is_either_refused_or_settles(project, damages):
    content = SCENE
    for start, length, replacement in damages:
        content = content[:start] + replacement + content[start + length :]
    project.add("Good.prefab", OLD)
    project.add("Level.unity", content)
    project.migrate()
    assert not project.plan().writes
