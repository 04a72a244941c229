"""Follows the help of the findings about a team's own renames, and about what a commit holds."""

import shutil
import subprocess

import pytest

from tests.migrator.advice.following import (
    PREFAB,
    SCENE,
    SETTINGS,
    Case,
    add,
    agent,
    commit,
    delete,
    each,
    edit,
    export,
    follow,
    holds,
    paste,
    restore,
    run,
    script,
    settings,
    write,
)
from tests.migrator.renames.chests import CHEST, GOLD_TO_COINS, LOOT, LOOT_TO_COINS, binary_asset, registry
from tests.projects import guid, instance, model_reference, one_object

BOX, STAGED = "Chest.prefab", "--check --staged"
TO_VAULT = '[replace]\nChest = "Vault"'
FORMERLY = '[FormerlySerializedAs("gold")] public int coins;'
LOST_CHEST = one_object(("a" * 32, "a: 1\nb: 2\nc: 3"))


def chest(members, saved=None):
    steps = [script("Chest", body=members)]
    return steps if saved is None else [*steps, add(BOX, one_object((CHEST, saved)))]


def git(*words):
    def step(game):
        if not shutil.which("git"):
            pytest.skip("needs Git")
        subprocess.run(["git", *words], check=True, capture_output=True)

    return step


def paste_above(path, text):
    """Puts the attribute that the help shows in front of this text."""
    return lambda game: game.do(edit(path, text, f"{game.finding.help.splitlines()[1]} {text}"))


def paste_entry(game):
    game.settings("\n".join(game.finding.help.splitlines()[2:]))


stage = git("add", "--all")
in_git = [git("init"), stage, git("commit", "--message", "Work")]
renamed = [*chest("public int coins;", "gold: 7"), settings(GOLD_TO_COINS)]
renamed_in_commit = [*chest("public int gold;", "gold: 7"), *in_git, edit("Chest.cs", "gold", "coins"), stage]
moved = holds(BOX, "coins: 7")
excluding = settings(f'exclude = ["{BOX}"]\n{GOLD_TO_COINS}')
new_model = [export(name="New.onnx"), agent(model=model_reference("New.onnx")), git("add", f"My Game/Assets/{PREFAB}")]

CASES = [
    Case(
        "rename-refused",
        [*renamed, edit(SETTINGS, "coins", "coin")],
        "Did you mean 'coins'?",
        edit(SETTINGS, "coin", "coins"),
        "",
        outcome=moved,
    ),
    Case(
        "rename-refused",
        [*renamed, edit("Chest.cs", "public int", "int")],
        "[SerializeField]",
        edit("Chest.cs", "int", "[SerializeField] int"),
        "",
        outcome=moved,
    ),
    Case(
        "rename-refused",
        [
            *chest("public int gold;", "gold: 7"),
            script("Vault", body="public int gold;"),
            settings('[replace]\nChest = "Valut"'),
        ],
        "Vault",
        settings(TO_VAULT),
        "",
        outcome=holds(BOX, guid("Vault.cs")),
    ),
    Case(
        "rename-outdated",
        [*renamed, edit("Chest.cs", "coins", "gold")],
        "Rename the field in the script first",
        edit("Chest.cs", "gold", "coins"),
        "",
        outcome=moved,
    ),
    Case(
        "rename-held-back",
        [*renamed, add(SCENE, binary_asset(CHEST))],
        "Force Text",
        add(SCENE, instance(7, BOX)),
        "",
        outcome=moved,
    ),
    Case(
        "rename-held-back",
        [*renamed, add(SCENE, binary_asset(CHEST))],
        "under `exclude`",
        settings(f'exclude = ["{SCENE}"]\n{GOLD_TO_COINS}'),
        "",
        outcome=moved,
    ),
    Case(
        "rename-left-out",
        [*renamed, add("Other.prefab", one_object((CHEST, "gold: 8"))), excluding],
        "stop excluding it",
        settings(GOLD_TO_COINS),
        "--dry-run",
        outcome=moved,
    ),
    Case(
        "rename-uncertain",
        [
            add("Loot.cs", LOOT),
            *chest("public Map<int, Loot> top;", "top:\n  values: []"),
            add(SCENE, instance(7, BOX, [(10, "top.values.Array.data[0].gold", 9)])),
            settings(LOOT_TO_COINS),
        ],
        "change gold to coins here by hand",
        edit(SCENE, ".gold", ".coins"),
        "",
    ),
    Case(
        "former-name-needed",
        [*chest(FORMERLY, "gold: 7"), settings(f'exclude = ["{BOX}"]')],
        "Stop excluding it",
        settings(""),
        "--former-names",
        outcome=moved,
    ),
    Case(
        "former-name-unused",
        chest(FORMERLY, "gold: 7"),
        "Commit the changed files first",
        chest("public int coins;"),
        "--former-names",
        outcome=moved,
    ),
    *(
        Case(
            "value-without-field",
            [*chest("public int gold;", "gold: 7"), script("Vault", body="public int coins;"), settings(TO_VAULT)],
            said,
            cure,
            "--dry-run",
            outcome=outcome,
        )
        for said, cure, outcome in [
            ("give Vault such a field", script("Vault", body="public int gold;"), holds(BOX, "gold: 7")),
            ("[renames", settings(f'{TO_VAULT}\n[renames.Vault]\ngold = "coins"'), moved),
        ]
    ),
    Case(
        "field-of-old-type",
        [*chest("", ""), script("Vault"), script("Quest", body="public Chest prize;"), settings(TO_VAULT)],
        "change its type to Vault",
        edit("Quest.cs", "Chest", "Vault"),
        "--dry-run",
    ),
    Case(
        "script-guid-changed",
        [*chest("public int a, b, c;"), add(BOX, LOST_CHEST)],
        "in migrate.toml",
        paste,
        "",
        outcome=holds(BOX, CHEST),
    ),
    Case(
        "script-guid-changed",
        [
            *chest("public int a, b, c;"),
            add(BOX, LOST_CHEST),
            script("Vault"),
            settings(f'[replace]\nguid_{"b" * 32} = "Vault"'),
        ],
        "under [replace]",
        paste,
        "",
        outcome=holds(BOX, CHEST),
    ),
    *(
        Case(
            "reference-class-moved",
            [
                add("Step.cs", declared),
                *chest(
                    "[SerializeReference] public object step;", "step:\n  rid: 1000\n" + registry(("Slide", "far: 1"))
                ),
            ],
            said,
            paste_above("Step.cs", "[Serializable]"),
        )
        for declared, said in [
            ("namespace Moves { [Serializable] class Slide { public int far; } }", "on the class in Assets/Step.cs"),
            ("[Serializable] class Glide { public int far; }", "If the class has a new name"),
        ]
    ),
    Case(
        "rename-loses-values",
        renamed_in_commit,
        "Put the attribute on the field",
        [paste_above("Chest.cs", "public int"), stage],
        STAGED,
    ),
    Case(
        "rename-loses-values", renamed_in_commit, "add the entry", [paste_entry, run(""), stage], STAGED, outcome=moved
    ),
    Case("staged-file-differs", [*in_git, agent(), stage, restore(PREFAB)], "git add", stage, STAGED),
    Case(
        "staged-file-differs",
        [*in_git, agent(), stage, restore(PREFAB)],
        "git stash --keep-index",
        git("stash", "--keep-index"),
        STAGED,
    ),
    Case("file-not-staged", [*in_git, *chest("", ""), git("add", f"My Game/Assets/{BOX}*")], "git add", stage, STAGED),
    *(
        Case(
            "deleted-file-in-use",
            [*chest("", ""), commit, *in_git, delete("Chest.cs"), stage],
            said,
            [cure, stage],
            STAGED,
        )
        for said, cure in [("Restore it", restore("Chest.cs")), ("remove its uses", delete(BOX))]
    ),
    Case("model-not-staged", [*in_git, *new_model], "git add", stage, STAGED),
    Case(
        "model-not-staged",
        [*in_git, write("../.gitignore", "*.onnx\n"), *new_model],
        "correct .gitignore first",
        [delete("../.gitignore"), stage],
        STAGED,
    ),
]


@each(CASES)
def test_the_help_cures_the_finding(case, game):
    follow(case, game)
