"""Checks that each `demo_path` of a trainer file leads to demonstrations that the trainer loads and that fit."""

from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from migrator.findings import Finding, Location, warning
from migrator.mlagents.agent_shape import AgentShape
from migrator.mlagents.trainers import FIRST_WITH_CHANNELS_FIRST, Trainer
from migrator.project.context import Context
from migrator.results import AgentResult
from migrator.training.configuration import Behavior
from migrator.training.demo import Demo, DemoError, is_demo, read_demo
from migrator.wording import actions_text, dimensions, listed

_MOST_NAMED = 3
_RECORD_AGAIN = "Record it again with a Demonstration Recorder."


def demonstration_findings(
    context: Context, path: str, behavior: Behavior, agents: list[AgentResult], trainer: Trainer
) -> Iterator[Finding]:
    blocks = behavior.settings.block("behavioral_cloning"), behavior.settings.block("reward_signals").block("gail")
    named = {
        block.value("demo_path"): block["demo_path"].line
        for block in blocks
        if isinstance(block.value("demo_path"), str)
    }
    shapes = {agent.shape for agent in agents if agent.shape}
    for written, line in named.items():
        where = Location(path, line or behavior.section.line)
        files = _find_demo_files(context.files.project.root, path, written)
        if not files:
            help = _how_to_correct(context, written)
            yield warning("demo-missing", where, f"No demonstration was found at {written}.", help, written)
        for file in files:
            try:
                demo = read_demo(file, most_steps=1)
            except DemoError as failure:
                yield warning(
                    "demo-unusable", where, f"{file.name} cannot be read: {failure.cause}.", failure.help, file.name
                )
                continue
            mismatches = [_mismatch(demo, shape) for shape in shapes]
            if fault := _why_unloadable(demo, trainer) or (mismatches[0] if mismatches and all(mismatches) else ""):
                yield warning("demo-unusable", where, f"{file.name} {fault}.", _RECORD_AGAIN, file.name)


def _how_to_correct(context: Context, written: str) -> str:
    name = PureWindowsPath(written).name  # It takes both kinds of slash.
    alike = [path for path in context.files.with_suffix(".demo") if path.lower().endswith(f"/{name.lower()}")]
    found = f" The project has {listed(alike, _MOST_NAMED)}." if alike else ""
    return f"Correct the path, which counts from the folder in which you start mlagents-learn.{found}"


def _find_demo_files(root: Path, trainer_file: str, written: str) -> list[Path]:
    """Returns the files at a `demo_path`. The trainer's working folder is not known, so each likely one is tried."""
    relative = written.replace("\\", "/")
    _, assets, inside = relative.rpartition("Assets/")
    folders = (*(root / trainer_file).resolve().parents[:4], root, root.parent, root / "Assets")
    places = [folder / relative for folder in folders]
    if assets:
        places.append(root / assets / inside)
    for place in places:
        try:
            if place.is_file():
                return [place]
            if place.is_dir() and (found := sorted(filter(is_demo, place.iterdir()))):
                return found
        except (OSError, ValueError):
            continue
    return []


def _why_unloadable(demo: Demo, trainer: Trainer) -> str:
    if demo.is_old_form:
        return f"was recorded before ML-Agents 0.12, in a form that trainer {trainer.name} cannot load"
    if demo.has_images and demo.has_channels_first != (trainer.version >= FIRST_WITH_CHANNELS_FIRST):
        era = "from ML-Agents 3.0 on" if demo.has_channels_first else "before ML-Agents 3.0"
        return f"holds images in the order used {era}, which trainer {trainer.name} cannot load"
    return ""


def _mismatch(demo: Demo, agent: AgentShape) -> str:
    """Returns how the recording differs from the agent, or "". What is unknown about the agent is not compared."""
    if all(actuator.actions for actuator in agent.actuators) and demo.actions != agent.actions:
        recorded, own = (
            actions_text(actions.continuous, actions.branches) for actions in (demo.actions, agent.actions)
        )
        return f"was recorded with {recorded}, but the agent has {own}"
    shapes = tuple(sensor.shape for sensor in agent.sensors if sensor.shape and sensor.name_is_known)
    if len(shapes) == len(agent.sensors) and demo.sensor_shapes != shapes:
        recorded, own = (", ".join(map(dimensions, sizes)) or "none" for sizes in (demo.sensor_shapes, shapes))
        return f"was recorded with observations of {recorded}, but the agent's sensors give {own}"
    return ""
