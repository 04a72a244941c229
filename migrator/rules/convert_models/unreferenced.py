"""Reports the .nn files that the target cannot load, and that are not converted because nothing refers to them."""

from collections.abc import Iterator

from migrator.findings import Finding, Location, note
from migrator.project.context import Context
from migrator.wording import counted, listed, model_command

_FIRST_WITHOUT_NN = "3.0"


def unreferenced_models(context: Context) -> Iterator[Finding]:
    """Yields one note for all of them."""
    if not context.target.release.since(_FIRST_WITHOUT_NN):
        return
    project = context.files.project
    converted = {entry.original_guid for upgrade in context.record.upgrades for entry in upgrade.converted_models}
    paths = sorted(
        path
        for path in project.with_suffix(".nn")
        if path.startswith("Assets/")
        and not context.is_left_out(path)
        and project.guid_of(path) not in converted
        and not context.files.exists(_as_onnx(path))
        and not project.dependents([path], project.assets)
    )
    if not paths:
        return
    message = (
        f"ML-Agents {context.target.release} cannot load {counted(len(paths), '.nn file')} that no prefab, scene or "
        f"asset refers to: {listed(paths, 3)}. Such files are not converted."
    )
    command = model_command("convert", paths[0], _as_onnx(paths[0]), "--to", context.target.version)
    help = f"Convert each one that you want to use, or that a script loads by name. In the project's folder: {command}"
    yield note("model-not-converted", Location(paths[0]), message, help)


def _as_onnx(path: str) -> str:
    return f"{path.rpartition('.')[0]}.onnx"
