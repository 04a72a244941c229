"""For random classes and values, a rename moves exactly the right keys, and renaming back restores every byte.

Each file is written twice from one description, with the old and with the new name, so no code of the product has a
say in what is right.
"""

import random
from dataclasses import dataclass, field

import pytest

from tests.migrator.renames.chests import Chests, clip, preset
from tests.projects import codes, guid, instance, one_object

NAMES = ("gold", "size", "top", "data", "type", "value", "rid", "m_Items", "Array", "target")
VARIANT = 4000
SCALARS = ("7", "-0", "02000000", "gold", "'gold: 1'", "", "Schätze 宝", "{x: 1, y: 2}", '"size: 1\n\t  top: 2"')


@dataclass(eq=False)
class Field:
    name: str
    held: "Class | None"
    shape: str
    """One of "plain", "array", "list", "generic" and "reference"."""
    is_property: bool
    former_key: str = ""

    @property
    def key(self):
        return f"<{self.name}>k__BackingField" if self.is_property else self.name

    def code(self):
        name = self.held.name if self.held else "string"
        written = {"array": f"{name}[]", "list": f"List<{name}>", "generic": f"Box<{name}>", "reference": "object"}
        attribute = "SerializeReference" if self.shape == "reference" else "SerializeField"
        if self.former_key:
            attribute += f', FormerlySerializedAs("{self.former_key}")'
        start = f"{attribute}] {written.get(self.shape, name)} {self.name}"
        return f"[field: {start} {{ get; set; }}" if self.is_property else f"[{start};"


@dataclass(eq=False)
class Class:
    name: str
    base: "Class | None"
    is_component: bool
    own: list = field(default_factory=list)

    @property
    def fields(self):
        return [*(self.base.fields if self.base else ()), *self.own]

    def code(self):
        """Spreads the fields over two partial parts."""
        base = self.base.name if self.base else "MonoBehaviour" if self.is_component else "IThing"
        first, second = (" ".join(one.code() for one in self.own[start::2]) for start in (0, 1))
        return f"partial class {self.name} {{ {first} }}\npartial class {self.name} : {base} {{ {second} }}\n"


def random_classes(rng):
    classes = []
    for number in range(rng.randint(3, 7)):
        is_component = number >= 2 and (rng.random() < 0.5 or not any(one.is_component for one in classes))
        base = rng.choice([None, *(one for one in classes if one.is_component == is_component)])
        new, held = Class(f"C{number}", base, is_component), [one for one in classes if not one.is_component]
        free = [name for name in NAMES if name not in [one.name for one in new.fields]]
        for name in rng.sample(free, min(len(free), rng.randint(1, 3))):
            inner = rng.choice([None, *held, *held])
            shape = rng.choice(["plain", "array", "list", "generic", "reference"] if inner else ["plain", "array"])
            new.own.append(Field(name, inner, shape, rng.random() < 0.2))
        classes.append(new)
    return classes


class Values:
    """Draws the values of one component. The same seed gives the same values, whatever the fields are called."""

    def __init__(self, seed, component):
        self._rng, self._references = random.Random(seed), []
        self.paths, self.saved_fields = [], []
        self.lines = self._object(component, "")
        if self._references:
            self.lines += ["references:", "  version: 2", "  RefIds:", *_indented(self._references)]

    def _object(self, owner, prefix):
        lines = []
        for one in owner.fields:
            path = prefix + one.key
            self.saved_fields.append(one)
            if one.shape in ("array", "list"):
                items = [self._item(one.held, f"{path}.Array.data[{n}]") for n in range(self._rng.randint(0, 2))]
                self.paths.append(f"{path}.Array.size")
                lines.append(f"{one.key}:{'' if items else ' []'}")
                lines += (line for first, *rest in items for line in (f"- {first}", *_indented(rest)))
            elif one.shape == "generic":
                lines += [f"{one.key}:", "  gold:", *_indented(_indented(self._item(one.held, f"{path}.gold")))]
            elif one.shape == "reference":
                lines += [f"{one.key}:", f"  rid: {self._reference(one.held)}"]
            elif one.held:
                lines += [f"{one.key}:", *_indented(self._item(one.held, path))]
            else:
                first, *rest = self._item(None, path)
                lines += [f"{one.key}: {first}", *_indented(rest)]
        return lines

    def _item(self, held, path):
        if held:
            return self._object(held, f"{path}.")
        self.paths.append(path)
        return self._rng.choice(SCALARS).split("\n\t")

    def _reference(self, held):
        number = self._rng.getrandbits(60)
        data = _indented(_indented(self._object(held, f"managedReferences[{number}].")))
        self._references += [f"- rid: {number}", f"  type: {{class: {held.name}, ns: , asm: Assembly-CSharp}}"]
        self._references += ["  data:", *data]
        return number


def _indented(lines):
    return [f"  {line}" for line in lines]


def write_scripts(project, classes):
    project.add("Box.cs", "class Box<T> { public T gold; }")
    for one in classes:
        project.add(f"{one.name}.cs", one.code())


def write_assets(project, classes, seed):
    newline = random.Random(seed).choice(["\n", "\r\n"])
    for one in (one for one in classes if one.is_component):
        values, script = Values(f"{seed} {one.name}", one), guid(f"{one.name}.cs")
        unmanaged = [path for path in values.paths if not path.startswith("managed")]
        quoted = [f"'{path}'" if seed % 2 and "[" in path else path for path in values.paths]
        files = {
            "prefab": one_object((script, "\n".join(values.lines))),
            "unity": instance(7, f"{one.name}.prefab", [(10, path, 9) for path in quoted]),
            "variant.prefab": instance(VARIANT, f"{one.name}.prefab", [(10, path, 8) for path in quoted[::2]]),
            "nested.unity": instance(7, f"{one.name}.variant.prefab", [(VARIANT ^ 10, path, 7) for path in quoted]),
            "preset": preset(script, dict.fromkeys(unmanaged, 3)),
            "anim": clip(script, *unmanaged),
        }
        for suffix, text in files.items():
            project.add(f"{one.name}.{suffix}", text)
            project.write(f"Assets/{one.name}.{suffix}", project.text(f"{one.name}.{suffix}").replace("\n", newline))


def assets(project):
    return {path: content for path, content in project.snapshot().items() if not path.endswith((".cs", ".toml"))}


@pytest.mark.parametrize("seed", range(40))
def test_a_rename_moves_exactly_the_right_keys_and_renaming_back_restores_every_byte(tmp_path, seed):
    rng = random.Random(seed)
    classes = random_classes(rng)
    saved = [Values(f"{seed} {one.name}", one).saved_fields for one in classes if one.is_component]
    renamed = rng.choice([one for fields in saved for one in fields])
    owner = next(one for one in classes if renamed in one.own)
    in_use = {one.name for other in classes if renamed in other.fields for one in other.fields}
    old, new = renamed.name, rng.choice([name for name in (*NAMES, "coins") if name not in in_use])
    project = Chests(tmp_path / "Game")
    write_scripts(project, classes)
    write_assets(project, classes, seed)
    original = assets(project)
    for before, after in ((old, new), (new, old)):
        by_attribute = rng.random() < 0.3
        renamed.former_key = renamed.key if by_attribute else ""
        renamed.name, expected = after, Chests(tmp_path / after)
        write_scripts(expected, classes)
        write_assets(expected, classes, seed)
        write_scripts(project, classes)
        project.settings("" if by_attribute else f'[renames.{owner.name}]\n{before} = "{after}"\n')
        plan = project.run(use_cache=False, former_names=by_attribute)
        assert plan.writes
        assert assets(project) == assets(expected)
        assert codes(plan) == (["former-name-unused"] if by_attribute else [])
    assert assets(project) == original
