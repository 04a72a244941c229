"""Builds projects without ML-Agents, in which a script Chest has values in every kind of file."""

import textwrap
import zlib

import migrator
from tests.projects import UnityProject, guid, instance, one_object

CHEST = guid("Chest.cs")
GOLD_TO_COINS = '[renames.Chest]\ngold = "coins"\n'
LOOT_TO_COINS = '[renames.Loot]\ngold = "coins"\n'
LOOT = "[Serializable] public class Loot { public int coins; }\n"


class Chests(UnityProject):
    def code(self, members="public int coins;", others="", base="MonoBehaviour"):
        self.add("Chest.cs", f"{others}\npublic class Chest : {base}\n{{\n    {members}\n}}\n")
        return self

    def saved(self, fields="gold: 7", *overridden):
        """Writes Chest.prefab, and Hall.unity with an override of each of these paths."""
        self.add("Chest.prefab", one_object((CHEST, fields)))
        self.add("Hall.unity", instance(7, "Chest.prefab", [(10, path, 9) for path in overridden]))
        return self

    def settings(self, text=GOLD_TO_COINS):
        self.write("migrate.toml", text)
        return self

    def run(self, *paths, **options):
        """Plans and writes, and checks that a second run has nothing to do. Paths are relative to the root."""
        paths, options = [self.root / path for path in paths or [""]], migrator.Options(**options)
        plan = migrator.plan(paths, options)
        assert not migrator.apply(plan).failed
        assert not migrator.plan(paths, options).writes
        return plan

    def changes_only(self, *pairs, paths=(), **options):
        """Runs, and checks that the only change to any asset is that each old text has become its new one."""
        wanted = self.snapshot()
        for old, new in pairs:
            assets = [path for path in wanted if not path.endswith((".cs", ".toml")) and old.encode() in wanted[path]]
            assert assets, f"no file has {old!r}"
            wanted |= {path: wanted[path].replace(old.encode(), new.encode()) for path in assets}
        plan = self.run(*paths, **options)
        assert self.snapshot() == wanted
        return plan


def found(plan):
    return [(finding.code, finding.severity) for finding in plan.findings]


def registry(*objects, version=2):
    """Returns a `references` block. An object is its class as Unity names it, and its fields."""
    text = "references:\n  version: 2\n  RefIds:\n" if version == 2 else "references:\n  version: 1\n"
    for number, (name, fields) in enumerate(objects):
        text += f"  - rid: {1000 + number}\n" if version == 2 else f"  {number:08X}:\n"
        saved = name if "," in name else f"{name}, ns: , asm: Assembly-CSharp"
        text += f"    type: {{class: {saved}}}\n    data:\n{textwrap.indent(fields, ' ' * 6)}\n"
    return text


def binary_asset(*guids):
    listed = b"".join(b"\0" + bytes.fromhex(one[::-1])[::-1] + b"\3\0\0\0" for one in guids)
    return (bytes(8) + (17).to_bytes(4, "big") + (48 + len(listed)).to_bytes(4, "big")).ljust(48, b"\0") + listed


def binding(attribute):
    return f"attribute: {zlib.crc32(attribute.encode())}"


def clip(script, *attributes, path="Lid"):
    link = f"script: {{fileID: 11500000, guid: {script}, type: 3}}"
    curves = "".join(
        f"  - curve:\n      m_Curve: []\n    attribute: {attribute}\n    path: {path}\n    classID: 114\n    {link}\n"
        for attribute in attributes
    )
    bindings = "".join(
        f"    - path: {zlib.crc32(path.encode())}\n      {binding(attribute)}\n      {link}\n"
        for attribute in attributes
    )
    return (
        f"--- !u!74 &7400000\nAnimationClip:\n  m_Name: Open\n  m_FloatCurves:\n{curves}"
        f"  m_ClipBindingConstant:\n    genericBindings:\n{bindings}  m_EditorCurves:\n{curves}"
    )


def preset(script, values, excluded=()):
    entries = "".join(
        f"  - target: {{fileID: 0}}\n    propertyPath: {path}\n    value: {value}\n    objectReference: {{fileID: 0}}\n"
        for path, value in values.items()
    )
    exclusions = "".join(f"\n  - {path}" for path in excluded) or " []"
    return (
        "--- !u!181963792 &1\nPreset:\n  m_Name: Rich\n  m_TargetType:\n    m_NativeTypeID: 114\n"
        f"    m_ManagedTypePPtr: {{fileID: 11500000, guid: {script},\n      type: 3}}\n    m_ManagedTypeFallback: \n"
        f"  m_Properties:\n{entries}  m_ExcludedProperties:{exclusions}\n"
    )


def naming_class(text, identifier):
    """Returns an asset's text as a recent editor saves it, with the class of each object."""
    return text.replace("m_EditorClassIdentifier: \n", f"m_EditorClassIdentifier: {identifier}\n")
