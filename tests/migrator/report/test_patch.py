import difflib
import random
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from migrator.report import render
from migrator.report.patch import patch_lines, readable_lines
from migrator.results import FileWrite, Plan
from migrator.unity.text.line_edits import line_edits
from tests.migrator.faults import snapshot

LINES = [b"a\n", b"a\r\n", b"b\n", b"\n", b"x\ry\n", b"-- a\n", b"\xff\n", b"--- !u!1 &1\n", b"--- !u!114 &2\n"]
TEXTS = st.builds(
    lambda lines, end: b"".join(lines) + end,
    st.lists(st.sampled_from(LINES), max_size=40),
    st.sampled_from([b"", b"end"]),
)


def git_apply(folder, patch, *options):
    command = ["git", "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn", *options]
    subprocess.run(command, input=patch, cwd=folder, check=True)


def marked(write):
    return [line for line in readable_lines(write) if line[0] in "+-"]


def override(number, path=b"m_LocalPosition.x"):
    return b"    - target: {fileID: %d}\n      propertyPath: %s\n      value: 0\n      objectReference: {}\n" % (
        number,
        path,
    )


@settings(max_examples=150)
@given(TEXTS, TEXTS)
def test_git_turns_any_text_into_any_other(tmp_path_factory, before, after):
    folder = tmp_path_factory.mktemp("patch")
    after += b"."
    (folder / "f").write_bytes(before)
    git_apply(folder, b"".join(patch_lines(FileWrite("f", before, after), "f", "f")))
    assert (folder / "f").read_bytes() == after


@given(st.integers(0, 10**6))
def test_the_edits_of_long_texts_rebuild_the_new_one(seed):
    chance = random.Random(seed)
    old = chance.choices(LINES[: chance.randint(2, 9)], k=600)
    new = [line if chance.random() < 0.8 else b"".join(chance.choices(LINES, k=chance.randint(0, 3))) for line in old]
    before, after = b"".join(old), b"".join(new)
    rebuilt, position = b"", 0
    for edit in line_edits(before, after):
        rebuilt += before[position : edit.start] + after[edit.new_start : edit.new_end]
        position = edit.end
    assert rebuilt + before[position:] == after


def test_hunks_have_three_lines_of_context_and_the_right_numbers():
    old = [f"line {number}\n" for number in range(40)]
    new = [*old[:5], "added\n", "too\n", *old[5:9], *old[10:30], "changed\n", *old[31:]]
    write = FileWrite("f", "".join(old).encode(), "".join(new).encode())
    assert list(readable_lines(write)) == [line.rstrip("\n") for line in difflib.unified_diff(old, new)][2:]


def test_insertions_among_thousands_of_alike_lines_show_as_just_those():
    old = [override(number % 7) for number in range(20_000)]
    new = [entry + override(0, b"m_ActionSpec") * (number % 10 == 0) for number, entry in enumerate(old)]
    lines = marked(FileWrite("f", b"".join(old), b"".join(new)))
    assert [line[0] for line in lines] == ["+"] * 4 * 2000


def test_an_inserted_document_and_an_edit_show_as_just_those():
    old = [b"--- !u!4 &%d\nTransform:\n  x: 0\n" % number for number in range(5000)]
    new = [*old[:9], b"--- !u!114 &-1\nMonoBehaviour:\n", *old[9:-1], old[-1].replace(b"x: 0", b"x: 1")]
    lines = marked(FileWrite("f", b"".join(old), b"".join(new)))
    assert lines == ["+--- !u!114 &-1", "+MonoBehaviour:", "-  x: 0", "+  x: 1"]


@pytest.mark.parametrize("is_repository", [True, False])
def test_a_piped_dry_run_is_a_whole_patch(tmp_path, capfdbinary, monkeypatch, is_repository):
    root = tmp_path / "My Games" / "Jeu é"
    writes = [
        FileWrite("Assets/日本 scene.unity", b"\xef\xbb\xbf%YAML\r\na: 0\r\nb", b"\xef\xbb\xbf%YAML\r\na: 2\r\nb"),
        FileWrite("Assets/New model.onnx", None, random.Random(0).randbytes(5000)),
        FileWrite("Assets/New model.onnx.meta", None, b"guid: 1\n"),
    ]
    (root / "Assets").mkdir(parents=True)
    (root / writes[0].path).write_bytes(writes[0].before)
    before = snapshot(root)
    if is_repository:
        subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    start = root if is_repository else tmp_path
    monkeypatch.chdir(start)

    render([Plan(root, "4.0.0", assets_read=1, writes=writes)], "text", "dry-run")
    patch, summary = capfdbinary.readouterr()
    assert b"3 files would change" in summary
    git_apply(start, patch)
    assert snapshot(root) == {write.path: write.after for write in writes}
    git_apply(start, patch, "--reverse")
    assert snapshot(root) == before
