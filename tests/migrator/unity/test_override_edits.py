import pytest
from hypothesis import given
from hypothesis import strategies as st

from migrator.unity.prefabs.instances import PLACEMENT_KEYS, instances_in
from migrator.unity.text import override_edits
from migrator.unity.text.asset import Asset, AssetError
from migrator.unity.text.draft import Draft
from migrator.unity.text.values import Items, as_reference
from tests.projects import HEADER, guid, instance

SOURCE = "Base.prefab"

paths = st.sampled_from(["m_Name", "m_LocalPosition.x", "m_RootOrder", "m_Tags.Array.data[0]", "'m_Tags.Array.size'"])
values = st.sampled_from(
    [
        *("1", "-0.5", "1e-07", "", "Agent (1)", "Zoë", "'a: b'", "a - b", "'see propertyPath: m_Model'"),
        *("'two\n\n        lines'", "{fileID: 5}", f"{{fileID: -5, guid: {guid('A.onnx')},\n        type: 3}}"),
    ]
)
overrides = st.lists(st.tuples(st.integers(1, 3), paths, values), max_size=6)
newlines = st.sampled_from(["\n", "\r\n"])


def opened(text, newline="\n"):
    asset = Asset("Level.unity", (HEADER + text).replace("\n", newline).encode())
    return Draft(asset), instances_in(asset)[0]


def entries_of(prefab_instance):
    return prefab_instance.document.fields["m_Modification"]["m_Modifications"]


def rendered(draft):
    return instances_in(Asset("Level.unity", draft.render() or draft.asset.content))[0]


@given(overrides, newlines)
def test_an_override_has_the_values_that_the_parser_gives(written, newline):
    _, prefab_instance = opened(instance(7, SOURCE, written), newline)
    beyond_placement = prefab_instance.beyond_placement
    read = [(one.index, one.path, one.value, one.reference) for one in prefab_instance.overrides]
    assert read == [
        (index, entry["propertyPath"], entry["value"], as_reference(entry["objectReference"]))
        for index, entry in enumerate(entries_of(prefab_instance))
    ]
    assert beyond_placement == [one for one in prefab_instance.overrides if one.key not in PLACEMENT_KEYS]


@given(overrides, newlines, st.lists(st.integers(1, 4), max_size=2), st.booleans(), st.data())
def test_edits_give_the_planned_list_and_keep_the_other_overrides(written, newline, added_to, removes_part, data):
    draft, before = opened(instance(7, SOURCE, written), newline)
    expected, untouched = [], []
    for override in before.overrides:
        action = data.draw(st.sampled_from(["keep", "edit", *["remove"] * bool(override.index)]))
        target = override.target.file_id
        if action == "remove":
            draft.remove_override(override)
        elif action == "edit":
            draft.entry_of(override)["propertyPath"] = "renamed"
            expected.append((target, "renamed", override.value))
        else:
            expected.append((target, override.path, override.value))
            untouched.append(override.as_written)
        if override is before.overrides_of(target)[-1]:
            expected += [(target, "added", "a: b")] * added_to.count(target)
    expected += [(target, "added", "a: b") for target in added_to if not before.overrides_of(target)]
    for target in added_to:
        draft.add_override(before, target, "added", "a: b")
    if removes_part:
        draft.fields_of(before.document)["m_Modification"]["m_RemovedComponents"] = Items([before.source.as_value()])

    after = rendered(draft)
    assert [(int(one["target"]["fileID"]), one["propertyPath"], one["value"]) for one in entries_of(after)] == expected
    assert [one.as_written for one in after.overrides if one.path not in ("renamed", "added")] == untouched
    assert bool(after.removed) == removes_part
    assert after.asset.content.count(b"\n") == after.asset.content.count(newline.encode())


def test_an_entry_that_is_looked_at_and_left_alone_changes_nothing():
    draft, prefab_instance = opened(instance(7, SOURCE, [(1, "m_Name", "A")]))
    draft.entry_of(prefab_instance.overrides[0])["value"] = "A"
    assert draft.render() is None


@pytest.mark.parametrize(
    ("sound", "damaged", "code"),
    [
        ("value: B", "value: [B", "malformed-asset"),
        ("value: B", "value: 'two\nlines'", "malformed-asset"),
        ("propertyPath: other", "propertyPath: 'other", "malformed-asset"),
        ("m_ObjectHideFlags: 0", "flags: [", "malformed-asset"),
        ("    m_Modifications:", "  m_Modifications:", "malformed-asset"),
        ("PrefabInstance:\n", "", "malformed-asset"),
        ("    m_Modifications:\n", "    m_Modifications:\n" * 2, "unproved-edit"),
        ("    m_RemovedComponents:\n", "", "unproved-edit"),
    ],
)
def test_an_instance_with_damage_elsewhere_is_not_edited(sound, damaged, code):
    text = instance(7, SOURCE, [(1, "m_Name", "A"), (2, "other", "B")], removed=[3])
    draft, prefab_instance = opened(text.replace(sound, damaged))
    draft.add_override(prefab_instance, 2, "added", "C")
    with pytest.raises(AssetError) as failure:
        draft.render()
    assert failure.value.finding.code == code


@pytest.mark.parametrize("writer", ["write_changed", "write_item"])
def test_an_override_that_reads_back_differently_is_refused(monkeypatch, writer):
    write = getattr(override_edits, writer)
    monkeypatch.setattr(override_edits, writer, lambda *args: write(*args).replace("value: C", "value: D"))
    draft, prefab_instance = opened(instance(7, SOURCE, [(1, "m_Name", "A")]))
    draft.entry_of(prefab_instance.overrides[0])["value"] = "C"
    draft.add_override(prefab_instance, 1, "added", "C")
    with pytest.raises(AssetError) as failure:
        draft.render()
    assert failure.value.finding.code == "unproved-edit"
