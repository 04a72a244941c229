"""A source is upgraded only when every override of it can move too, and only files that could matter hold it."""

import re
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

import migrator
from migrator.unity.text import binary
from tests.projects import HEADER, UnityProject, codes, game_object, guid, instance, one_object

LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
LIMIT = "agentParameters.maxStep"
SCENE = HEADER + instance(7, "Walker.prefab", [(10, LIMIT, 250)])


@pytest.fixture
def project(tmp_path):
    project = UnityProject(tmp_path, "0.13.0-preview")
    project.add("Walker.prefab", one_object((project.add_script("Walker"), "agentParameters:\n  maxStep: 100")))
    project.add("Arena.unity", SCENE)
    return project


def limit_after_upgrade(project):
    project.migrate(to="4.1.0")
    return re.findall(r"Path: MaxStep\s+value: (\d+)", project.text("Arena.unity"))


def is_whole_upgrade(project):
    return limit_after_upgrade(project) == ["250"] and "4.1.0" in project.text("../Packages/manifest.json")


def binary_asset(*guids, version=22, objects=b""):
    listed = b"".join(b"\0" + bytes.fromhex(text[::-1])[::-1] + b"\3\0\0\0\0" for text in guids)
    start = 64 + len(listed)
    if version >= 22:
        header = b"\xa1\x22\xd3\x43\1\0\0\0" + struct.pack(">II4Q", version, 0, 0, 0, start, 0)
    else:
        header = struct.pack(">5I", 0, 0, version, start, 0)
    return header.ljust(64, b"\0") + listed + objects


@pytest.mark.parametrize(
    "stand_in",
    [
        LFS_POINTER,
        "",
        SCENE[:90],
        re.sub(r"\{(fileID[^}]*)\}", r"{ \1 }", SCENE),
        re.sub(r"(?m)^ +", lambda indent: indent[0] * 2, SCENE),
        binary_asset(guid("Walker.prefab")),
        binary_asset(guid("Walker.prefab"), version=17),
    ],
    ids=["LFS", "empty", "cut", "spaced", "indented", "binary", "older binary"],
)
@pytest.mark.parametrize("path", ["", "Walker.prefab"])
def test_overrides_survive_a_scene_that_cannot_be_read(project, stand_in, path):
    project.add("Arena.unity", stand_in)
    plan = project.plan(path, to="4.1.0")
    assert ("held-back" if path else "package-held-back") in codes(plan)
    assert migrator.apply(plan).written == ()
    project.add("Arena.unity", SCENE)
    assert limit_after_upgrade(project) == ["250"]


@pytest.mark.parametrize("name", ["Walker.gone", "walker.prefab.meta"])
@pytest.mark.parametrize("force", [False, True])
def test_overrides_survive_a_prefab_without_its_meta(project, name, force):
    meta = project.assets / "Walker.prefab.meta"
    renamed = meta.rename(meta.with_name(name))
    assert migrator.apply(project.plan(to="4.1.0", force=force)).failed != force
    renamed.rename(meta)
    assert limit_after_upgrade(project) == ["250"]


@pytest.mark.parametrize("name", ["Arena.unity", "Other.unity"])
def test_overrides_survive_a_scene_that_is_saved_during_the_run(project, name):
    project.add("Arena.unity", game_object(1, []))
    plan = project.plan(to="4.1.0")
    project.add(name, SCENE)
    assert migrator.apply(plan).written == ()
    project.migrate(to="4.1.0")
    assert "MaxStep" in project.text(name)


def test_the_last_of_two_equal_overrides_wins(project):
    project.add("Arena.unity", instance(7, "Walker.prefab", [(10, LIMIT, 111), (10, LIMIT, 250)]))
    assert limit_after_upgrade(project) == ["250"]


def test_a_file_id_that_stands_twice_leaves_the_file_alone(project):
    text = project.text("Walker.prefab")
    project.add("Walker.prefab", text := text + text[text.index("--- !u!114") :])
    assert "duplicate-file-id" in codes(project.migrate(to="4.1.0", force=True))
    assert project.text("Walker.prefab") == text


@pytest.mark.parametrize(
    ("name", "content", "meta"),
    [
        ("Hills.asset", binary_asset(objects=b"brainParameters" + bytes(1 << 17)), ""),
        ("Hills.asset", LFS_POINTER, "NativeFormatImporter:\n  mainObjectFileID: 15600000\n"),
        ("Crate.prefab", binary_asset(version=9), ""),
        ("Crate.prefab", binary_asset(guid("Wood.mat")), ""),
        ("Crate.prefab", game_object(1, []) * 2, ""),
        ("_Recovery/0.unity", LFS_POINTER, ""),
    ],
    ids=["terrain", "terrain in LFS", "old prefab", "binary prefab", "repeated ID", "recovered scene"],
)
def test_a_file_that_cannot_matter_holds_nothing_back(project, name, content, meta):
    project.add(name, content, meta)
    assert is_whole_upgrade(project)
    assert not project.plan(strict=True).findings


def test_an_unknown_file_can_be_excluded(project):
    project.add("Vendor/Demo.unity", LFS_POINTER)
    project.write("migrate.toml", 'exclude = ["Assets/Vendor"]')
    assert is_whole_upgrade(project)


@given(st.lists(st.binary(min_size=16, max_size=16).map(bytes.hex), max_size=5), st.sampled_from([9, 17, 21, 22]))
def test_a_binary_asset_shows_every_guid_that_it_lists(guids, version):
    content = binary_asset(*guids, version=version)
    assert binary.is_binary(content)
    assert set(guids) <= set(binary.listed_guids(content))
