"""What an upgrade involves besides assets and models: the package, the editor and the user's scripts."""

from collections.abc import Sequence

from migrator.mlagents.releases import Release
from migrator.results import Plan
from migrator.upgrade.api_uses import api_findings
from migrator.upgrade.environment import editor_findings, tensorflow_findings
from migrator.upgrade.next_steps import next_steps
from migrator.upgrade.packages import RULE, plan_packages
from migrator.upgrade.scripts import read_scripts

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
