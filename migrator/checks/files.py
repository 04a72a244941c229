"""Checks that the selected files can be read, that no two share a GUID, and that an upgrade left none behind."""

from collections.abc import Iterator

from migrator.explain import has_tag
from migrator.findings import Finding, Location, warning
from migrator.mlagents.components import AGENT, BY_GUID
from migrator.planning.find_late_assets import late_assets
from migrator.project.context import Context
from migrator.project.late_files import upgrade_command
from migrator.project.record import Upgrade
from migrator.project.relevance import is_worth_reporting
from migrator.project.script_types import AGENT_PARAMETERS
from migrator.results import Plan
from migrator.unity.files.listing import ASSET_SUFFIXES
from migrator.unity.files.mentions import is_readable
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.asset import AssetError
from migrator.unity.text.search import Search

_BRAIN = Search(b"\n  brain: {fileID: ", rb"-?[1-9]")
_REFERENCED_SUFFIXES = (*ASSET_SUFFIXES, ".cs", ".onnx", ".nn", ".bytes", ".sentis")


def check_files(context: Context, plan: Plan) -> Iterator[Finding]:
    project, selection, excludes = context.files.project, context.selection, context.settings.excludes
    # The rules for ML-Agents have read the assets to rewrite, and reported those that they could not.
    unread = selection.checked - selection.rewritten if context.uses_mlagents else selection.checked
    for path in sorted(
        path for path in unread if path not in context.files.planned and not is_readable(context.files, path)
    ):
        try:
            context.files.asset(path)
        except AssetError as failure:
            if is_worth_reporting(context, failure.finding):
                yield failure.finding
    yield from (
        found for found in project.listing.findings if selection.covers(found.path) and not excludes(found.path)
    )
    yield from project.meta_findings(
        lambda path: path in selection.named and has_suffix(path, *_REFERENCED_SUFFIXES) and not excludes(path)
    )
    if not context.is_upgrade:
        return
    skipped = (path for path in project.assets if path not in selection.rewritten and not context.is_left_out(path))
    with_components = [path for path in skipped if BY_GUID.keys() & project.guids_in(path)]
    yield from (_not_upgraded(context, path) for path in _possibly_outdated(context, with_components))
    if not context.skips("brains"):
        reported = {finding.path for finding in plan.findings if has_tag(finding, "keeps-old-values")}
        reported |= {finding.path for finding in plan.findings if finding.severity == "error"}
        reported |= {finding.path for finding in plan.findings if finding.code == "project-too-old"}
        yield from (found for path in sorted(selection.rewritten - reported) for found in _kept_brains(context, path))


def _kept_brains(context: Context, path: str) -> Iterator[Finding]:
    """Warns of each agent that still refers to a brain after the upgrade, whatever the reason."""
    try:
        asset = context.files.asset(path)
    except AssetError:
        return
    for document, _ in asset.matching(_BRAIN):
        is_agent = document.holds(AGENT_PARAMETERS) or context.script_types.layout_of(document) is AGENT
        if is_agent and "brain" not in context.script_types.own_fields(document.script):
            message = "This agent still refers to a brain, which Unity drops when it next saves the file."
            help = "In Unity, add Behavior Parameters with the brain's settings and model, then save the file."
            yield warning("brain-left", document.location("brain"), message, help, str(document.file_id))


def _possibly_outdated(context: Context, assets: list[str]) -> list[str]:
    """Returns the assets that an upgrade might change.

    A new release can give a saved value another meaning, which the asset does not show. So a change of release
    concerns them all.
    """
    origin, target = context.target.origin, context.target.release
    if origin is None or origin < target:
        return assets
    upgrades = context.record.upgrades or [Upgrade(origin.name, target.name)]
    late = {path for upgrade in upgrades for path in late_assets(context, upgrade, assets)}
    return [path for path in assets if path in late or not is_readable(context.files, path)]


def _not_upgraded(context: Context, path: str) -> Finding:
    if path in context.files.project.listing.linked:
        place, help = "outside the project", "Upgrade the project that owns it, or copy it into this one and run again."
    else:
        place, help = "in a package", f"Name the whole project: {upgrade_command(context)}."
    message = f"This asset has ML-Agents components, but lies {place}, and was not upgraded."
    return warning("not-upgraded", Location(path), message, help)
