import sys

import pytest

from migrator.findings import Location, MigrateError, error
from migrator.mlagents.agent_shape import Actions, AgentShape
from migrator.project.settings import Settings, load_settings, location_under

EVERYTHING = """\
to = "4.0.0"
backends = ["burst", "cpu"]
exclude = ["Assets/Übung"]
skip = ["inference-device"]
ignore = [{ code = "model-missing", path = "Assets/Old" }, { code = "held-back" }, { path = "Assets/Junk" }]

[scripts.Compass]
sensors = [{ name = "Map", shape = [8, 8, 3] }]
observables = [{ name = "Speed", shape = [1] }]
actuators = [{ name = "Arm", continuous = 2, branches = [3, 2] }]

[scripts.Silent]

[renames.Walker]
speed = "m_Speed"
"""


def load(folder, text):
    (folder / "migrate.toml").write_bytes(text.encode())
    return load_settings(folder)


def test_no_file_gives_the_defaults(tmp_path):
    assert load_settings(tmp_path) == Settings()


def test_every_setting_is_read(tmp_path):
    settings = load(tmp_path, EVERYTHING)
    assert (settings.to, settings.backends, settings.skip) == ("4.0.0", ("burst", "cpu"), ("inference-device",))
    assert settings.excludes("Assets/Übung/A.prefab")
    assert settings.renames == {"Walker": {"speed": "m_Speed"}}
    assert settings.sensors["Silent"] == AgentShape((), ())
    compass = settings.sensors["Compass"]
    assert [(s.name, s.kind, s.shape) for s in compass.sensors] == [
        ("Map", "custom", (8, 8, 3)),
        ("Speed", "observable", (1,)),
    ]
    assert compass.actions == Actions(2, (3, 2))
    assert compass.sensors[0].set_at == (Location("migrate.toml", 7),)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    assert load(tmp_path, "\ufeff" + EVERYTHING.replace("\n", "\r\n")) == load(tmp_path, EVERYTHING)


@pytest.mark.parametrize(
    ("code", "path", "is_ignored"),
    [
        ("model-missing", "Assets/Old/A.prefab", True),
        ("model-missing", "Assets/New/A.prefab", False),
        ("merge-conflict", "Assets/Old/A.prefab", False),
        ("held-back", "Assets/New/A.prefab", True),
        ("merge-conflict", "Assets/Junk/A.prefab", True),
    ],
)
def test_findings_are_ignored_by_code_and_path(tmp_path, code, path, is_ignored):
    assert load(tmp_path, EVERYTHING).ignores(error(code, Location(path), "", "")) is is_ignored


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("Assets/Old", "Assets/Old/Deep/A.prefab", True),
        ("Assets/Old", "Assets/Older/A.prefab", False),
        ("./Assets/Old/", "Assets/Old/A.prefab", True),
        ("Assets\\Old", "Assets/Old/A.prefab", True),
        ("Assets/*.unity", "Assets/A.unity", True),
        ("Assets/*.unity", "Assets/Deep/A.unity", False),
        ("Assets/**/A.unity", "Assets/A.unity", True),
        ("Assets/**/A.unity", "Assets/Deep/Deeper/A.unity", True),
        ("*.unity", "Assets/Deep/A.unity", True),
        ("Old", "Assets/Old/A.prefab", True),
        ("Old/A.prefab", "Assets/Old/A.prefab", False),
        ("Assets/[Old]", "Assets/[Old]/A.prefab", True),
        ("Assets/[Old]", "Assets/O/A.prefab", False),
    ],
)
def test_path_patterns(pattern, path, matches):
    assert Settings(exclude=(pattern,)).excludes(path) is matches


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('exlude = ["A"]', "unknown key 'exlude'. Did you mean 'exclude'?"),
        ('target = "4.0.0"', "Did you mean 'to'?"),
        ("[sensors.A]", "Did you mean 'scripts'?"),
        ("zzz = 1", "Choose from: to, backends"),
        ('[scripts.A]\nskip = ["action-spec"]', "belongs at the top of the file"),
        ("to = 4.0", "`to` must be text in quotes, not 4.0"),
        ('to = "0.15"', "too old to be a target"),
        ('backends = "burst"', "`backends` must be a list"),
        ('backends = ["Brust"]', "Did you mean 'burst'?"),
        ('skip = ["inference_device"]', "Did you mean 'inference-device'?"),
        ('ignore = [{ code = "readonly" }]', "Did you mean 'read-only'?"),
        ('ignore = [{ paths = "A" }]', "Did you mean 'path'?"),
        ("ignore = [{}]", "Give it a `code`, a `path` or both"),
        ('exclude = ["../Other"]', "not a path inside the project"),
        ('exclude = [""]', "not a path inside the project"),
        ("[scripts.A]\nsensors = [{ shape = [4] }]", "has no `name`"),
        ('[scripts.A]\nsensors = [{ name = "S", shape = [true] }]', "must be a whole number"),
        ('[scripts.A]\nsensors = [{ name = "S", shape = [0] }]', "must be 1 or more"),
        ('[scripts.A]\nsensors = [{ name = "S", shape = [] }]', "[height, width, channels]"),
        ('[scripts.A]\nactuators = [{ name = "S", continuous = -1 }]', "must be 0 or more"),
        ('[scripts."A.cs"]', "not a plain C# name"),
        ('[renames.A]\na = "b: c"', "not a plain C# name"),
        ('[renames.A]\na = "b"\nb = "a"', "lead from 'a' back to 'a'"),
        ('[renames."A.cs"]\na = "b"', "not a C# class name"),
        ('[replace]\nA = "B"\nB = "A"', "lead from 'A' back to 'A'"),
        ('[replace]\nguid_12 = "B"', "32 digits"),
        ('[replace]\nGame.A = "B"', "needs quotes"),
        ("\nto = 4.0.0", "line 2"),
    ],
)
def test_a_fault_names_the_file_and_the_way_out(tmp_path, text, words):
    with pytest.raises(MigrateError) as raised:
        load(tmp_path, text)
    assert str(raised.value).startswith(str(tmp_path / "migrate.toml"))
    assert words in str(raised.value)


def test_utf16_is_refused_by_name(tmp_path):
    (tmp_path / "migrate.toml").write_text('to = "4.0.0"', encoding="utf-16")
    with pytest.raises(MigrateError, match="Save it as UTF-8"):
        load_settings(tmp_path)


@pytest.mark.parametrize("code", ["strict-unverified", "read-only"])
def test_an_ignore_entry_that_could_have_no_effect_is_refused(tmp_path, code):
    (tmp_path / "migrate.toml").write_text(f'ignore = [{{ code = "{code}" }}]')
    with pytest.raises(MigrateError, match="cannot be ignored"):
        load_settings(tmp_path)


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_a_broken_link_is_not_taken_for_no_settings(tmp_path):
    (tmp_path / "migrate.toml").symlink_to("../shared.toml")
    with pytest.raises(MigrateError, match="Make it a readable file"):
        load_settings(tmp_path)


SPREAD = """# Old and Walker are gone.
ignore = [
  { code = "no-agents", path = "Assets/Old/Level.unity" },
  { path = "Old" },
]
exclude = [
  "Older", # not "Old"
  'Old',
]
[scripts.Walker]
[renames.Game.WalkerArm]
[renames.Game.Walker]
"""


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("key", "name", "line"),
    [
        ("ignore", "no-agents", 3),
        ("ignore", "Old", 4),
        ("exclude", "Old", 8),
        ("scripts", "Walker", 10),
        ("renames", "Game.Walker", 12),
    ],
)
def test_an_entry_is_found_under_its_own_key(key, name, line, ending):
    assert location_under(SPREAD.replace("\n", ending).encode("utf-8-sig"), key, name).line == line
