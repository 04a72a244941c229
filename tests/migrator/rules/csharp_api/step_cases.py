"""Reads the cases in `cases/`, which has one file for each step of the C# rule, named after that step.

A case is a TOML table. Its name says what it shows, and its keys are the fields of `Case`.
"""

import difflib
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tests.migrator.rules.brains.old_projects import PLAYER, add_brain, brain_reference
from tests.migrator.rules.csharp_api.upgrading import CONTINUOUS, DISCRETE, project_with
from tests.projects import behaviour, guid, ints, old_behavior, one_object

FOLDER = Path(__file__).parent / "cases"
ACTIONS = {
    "continuous": CONTINUOUS,
    "three continuous": {"space": 1, "sizes": (3,)},
    "discrete": DISCRETE,
    "no prefab": None,
}


@dataclass(frozen=True)
class Case:
    step: str
    title: str
    script: str
    """The whole script as a diff. A line starts with "-" if the upgrade removes it, "+" if it adds it, or else " "."""
    path: str = "Bot.cs"
    installed: str = "0.13.0"
    to: str = "4.0.0"
    editor: str = ""
    """The Unity version that last opened the project."""
    actions: str = "continuous"
    """Bot.cs is on a prefab with two "continuous" actions, or as another key of `ACTIONS` says."""
    reset_parameters: Sequence[dict[str, float]] = ()
    """For each table there is a scene in which the script is an Academy with these saved values."""
    saved: str = ""
    """The fields of the script's component, on the prefab or else in a scene.

    `$brain` refers to the brain, `$prefab` to the first prefab, and `$script` to the component itself on the prefab.
    """
    brain: str = ""
    """The fields of a brain asset, whose sizes follow `actions`. `$other` refers to the first other."""
    brain_name: str = "Steering"
    more: Sequence[dict[str, str]] = ()
    """For each table there is one more prefab or scene, which differs from the first in those of the fields above."""
    others: Mapping[str, str] = field(default_factory=dict)
    """More scripts by their paths. Only their effect on this script is looked at."""
    findings: Sequence[str] = ()
    """Every finding on the upgraded scripts, as its code, a colon, and the line that it points at."""

    def __str__(self):
        return f"{self.step}: {self.title}"

    @property
    def before(self):
        return self._lines_without("+")

    @property
    def after(self):
        return self._lines_without("-")

    @property
    def is_look_alike(self):
        return self.before == self.after

    def _lines_without(self, sign):
        lines = self.script.splitlines()
        assert all(line[:1] in "+- " for line in lines), f'{self}: each line must start with "+", "-" or a space'
        return "".join(f"{line[1:]}\n" for line in lines if not line.startswith(sign))

    def project(self, root, content=None):
        """Builds the project as it is before the upgrade. `content` takes the place of the script."""
        scripts = {self.path: content or self.before, **self.others}
        project = project_with(root, scripts, self.installed, None)
        for number, changes in enumerate([{}, *self.more]):
            replace(self, **changes)._add_object(project, str(number or ""))
        if self.editor:
            project.write("ProjectSettings/ProjectVersion.txt", f"m_EditorVersion: {self.editor}\n")
        for number, parameters in enumerate(self.reset_parameters):
            entries = "".join(f"  - key: {key}\n    value: {value}\n" for key, value in parameters.items())
            fields = f"resetParameters:\n  resetParameters:\n{entries}"
            project.add(f"Arena{number}.unity", behaviour(5, 1, guid(self.path), fields))
        return project

    def _add_object(self, project, number):
        """Adds the prefab or the scene that has the script, and its brain."""
        saved = self.saved.replace("$brain", brain_reference(self.brain_name)).replace("$script", "{fileID: 11}")
        saved = saved.replace("$prefab", f"{{fileID: 1, guid: {guid('Bot.prefab')}, type: 3}}")
        component = guid(self.path), saved
        if self.brain:
            sizes = ACTIONS[self.actions] or CONTINUOUS
            other = f"{{fileID: 11500000, guid: {guid(next(iter(self.others), ''))}, type: 3}}"
            fields = self.brain.replace("$other", other)
            add_brain(project, self.brain_name, fields, PLAYER, space=sizes["space"], sizes=ints(*sizes["sizes"]))
        if self.saved.startswith("brain:"):
            project.add(f"Bot{number}.prefab", one_object(component))
        elif actions := ACTIONS[self.actions]:
            project.add(f"Bot{number}.prefab", one_object(old_behavior(**actions), (guid("Bot.cs"), saved)))
        elif self.saved:
            project.add(f"Arena{number}.unity", one_object(component))

    def upgraded(self, root, content=None):
        """Returns the text that an upgrade makes of the script, or of `content` in its place."""
        project = self.project(root, content)
        project.migrate(to=self.to, skip=("unused-examples",))
        return project.text(self.path)


def as_diff(before, after):
    """Returns a whole script in the form of `Case.script`."""
    old, new, lines = before.splitlines(), after.splitlines(), []
    for change, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if change == "equal":
            lines += (f" {line}".rstrip() for line in old[old_start:old_end])
        else:
            lines += (f"-{line}" for line in old[old_start:old_end])
            lines += (f"+{line}" for line in new[new_start:new_end])
    return "".join(f"{line}\n" for line in lines)


CASES = [
    Case(file.stem, title, **fields)
    for file in sorted(FOLDER.glob("*.toml"))
    for title, fields in tomllib.loads(file.read_text(encoding="utf-8")).items()
]
