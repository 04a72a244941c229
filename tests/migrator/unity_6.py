"""Builds a project that is about to move to Unity 6."""

from tests.projects import UnityProject

TO = "4.1.0"


def old_project(root, editor="2018.4.36f1", installed="1.0.8", others=None):
    project = UnityProject(root)
    project.add_json("Packages/manifest.json", {"dependencies": {"com.unity.ml-agents": installed, **(others or {})}})
    if editor:
        project.write("ProjectSettings/ProjectVersion.txt", f"m_EditorVersion: {editor}\n")
    return project


def script(members, *usings, name="Probe", base="MonoBehaviour"):
    head = "".join(f"using {one};\n" for one in (*usings, "UnityEngine"))
    return f"{head}\npublic class {name} : {base}\n{{\n{members}\n}}\n"


def found(plan, code):
    return [finding for finding in plan.findings if finding.code == code]
