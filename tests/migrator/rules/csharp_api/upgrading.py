"""Upgrades a project that holds one agent and the given scripts."""

import textwrap

from tests.projects import UnityProject, guid, old_behavior, one_object

CONTINUOUS, DISCRETE = {"space": 1, "sizes": (2,)}, {"space": 0, "sizes": (3, 3)}


def agent(members, usings="using MLAgents;", base="Agent"):
    return (
        f"{usings}\n\npublic class Bot : {base}\n{{\n{textwrap.indent(textwrap.dedent(members).strip(), '    ')}\n}}\n"
    )


def project_with(root, scripts, installed="0.13.0", actions=CONTINUOUS):
    project = UnityProject(root, installed)
    for name, text in ({"Bot.cs": scripts} if isinstance(scripts, str | bytes) else scripts).items():
        project.add(name, text)
    if actions:
        project.add("Bot.prefab", one_object(old_behavior(**actions), (guid("Bot.cs"), "")))
    return project


def upgraded(root, scripts, installed="0.13.0", actions=CONTINUOUS, to="4.0.0"):
    """Returns the project, and the findings on its scripts. A second run must have nothing to do."""
    project = project_with(root, scripts, installed, actions)
    plan = project.migrate(to=to, lines_as_planned=True)
    assert project.plan(to=to).writes == []
    return project, [finding for finding in plan.findings if finding.path.endswith((".cs", ".asmdef"))]


def squeezed(text):
    return " ".join(text.split())


def flagged(project, findings):
    """Returns each finding's code with the line that it points at."""
    return [
        (found.code, project.text(found.path.removeprefix("Assets/")).splitlines()[found.line - 1].strip())
        for found in findings
    ]
