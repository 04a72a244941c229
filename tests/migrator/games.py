"""A small game from ML-Agents 0.10 on which every kind of write happens, and the command to run on it."""

import shutil

from click.testing import CliRunner

from migrator.commands.migrate import main
from tests.projects import FIXTURES, UnityProject, behaviour, game_object

UPGRADE = ("--to", "4.1.0", "--no-validate")
SCENE, PREFAB, SCRIPT = "Arena.unity", "Roller.prefab", "RollerAgent.cs"

_AGENT = """using MLAgents;
using UnityEngine;

public class RollerAgent : BaseAgent
{
    GameAcademy academy;

    public override void CollectObservations()
    {
        AddPosition(transform);
        AddVectorObs(academy.resetParameters["wind"]);
        AddVectorObs(GetStepCount());
    }

    public override void AgentAction(float[] vectorAction, string textAction)
    {
        if (transform.position.y < 0)
        {
            Done();
            AddReward(-1f);
        }
        GetComponent<Rigidbody>().AddForce(vectorAction[0], 0, vectorAction[1]);
    }
}
"""
_BASE = """using MLAgents;
using UnityEngine;

public abstract class BaseAgent : Agent
{
    protected virtual void AddPosition(Transform place)
    {
        AddVectorObs(place.position);
    }
}
"""
_ACADEMY = "resetParameters:\n  resetParameters:\n  - key: wind\n    value: 2.5"


def old_game(root):
    """The scene overrides the prefab's step limit (250) and decision interval (2)."""
    project = UnityProject(root)
    shutil.copytree(FIXTURES / "projects/Brains", root, dirs_exist_ok=True)
    sdk = 'namespace MLAgents { abstract class Academy { const string k_ApiVersion = "API-10"; } }'
    project.add("ML-Agents/Scripts/Academy.cs", sdk)
    project.add("BaseAgent.cs", _BASE)
    project.write(f"Assets/{SCRIPT}", _AGENT)
    academy = project.add("GameAcademy.cs", "using MLAgents;\n\npublic class GameAcademy : Academy\n{\n}\n")
    objects = game_object(900, [902], "Academy") + behaviour(902, 900, academy, _ACADEMY)
    project.write(f"Assets/{SCENE}", project.text(SCENE) + objects)
    return project


def migrate(project, *words):
    return CliRunner().invoke(main, [str(project.root), *map(str, words)])
