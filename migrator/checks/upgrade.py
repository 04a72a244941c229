"""What an upgrade involves besides assets and models: the package, the editor and the user's scripts."""

from collections.abc import Sequence

from migrator.checks.editor import editor_findings, tensorflow_findings
from migrator.checks.next_steps import next_steps
from migrator.checks.scripts import api_findings
from migrator.csharp.uses import read_scripts
from migrator.mlagents.releases import Release
from migrator.planning.results import Plan
from migrator.rules.package_version import RULE, plan_packages

__all__ = ["RULE", "finish_upgrade", "next_steps"]


def finish_upgrade(
    plan: Plan,
    target: Release,
    *,
    installed: Release | None,
    origin: Release | None,
    scripts: Sequence[str],
    held_back: Sequence[str] = (),
    edit_packages: bool = True,
) -> None:
    """Adds to a plan that already holds every asset's and model's write. Nothing is written here.

    `origin` is the release that the scripts were written for, `scripts` are the project's .cs and .asmdef files,
    and `held_back` are the assets that this run cannot bring to the target.
    """
    root = plan.root
    sources = read_scripts(root, scripts)
    if edit_packages:
        plan_packages(plan, target, installed, sources.vendored_sdks, held_back)
    plan.findings += editor_findings(root, target)
    plan.findings += tensorflow_findings(root)
    plan.findings += sources.findings
    plan.findings += api_findings(sources.own, origin, target)
