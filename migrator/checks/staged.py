"""With --staged, checks that the next commit holds what was checked, and every model that it refers to."""

from collections.abc import Iterator

from migrator.findings import Finding, Location, error
from migrator.mlagents.model_meta import MODEL_SUFFIXES
from migrator.project.api_uses import may_use_api
from migrator.project.context import Context
from migrator.project.git_index import Repository
from migrator.project.relevance import could_hold_agents
from migrator.project.selection import PROJECT_WIDE_FILES
from migrator.results import Plan
from migrator.unity.files.listing import INSTANCE_HOLDERS
from migrator.unity.suffixes import has_suffix


def check_staged(context: Context, plan: Plan) -> Iterator[Finding]:
    if context.options.staged:
        repository = Repository.of_project(context.files.project.root)
        yield from _changed_since_staging(context, plan, repository)
        yield from _models_left_out(context, plan, repository)


def _changed_since_staging(context: Context, plan: Plan, repository: Repository) -> Iterator[Finding]:
    """Reports the files whose staged content was not checked, as a run reads them from disk."""
    selection, models = context.selection, {model.path for model in plan.models}
    for path in repository.changed_since_staging(context.files.project.root):
        described = path.removesuffix(".meta")
        is_checked = selection.is_whole_project or described in selection.named or described in selection.checked
        if context.is_left_out(described):
            continue
        if described in models or path in PROJECT_WIDE_FILES or (is_checked and _concerns_agents(context, described)):
            message = "This file has changed since it was staged, so what the commit holds was not checked."
            help = "Stage it again with `git add`, or set the later changes aside with `git stash --keep-index`."
            yield error("staged-file-differs", Location(path), message, help)


def _concerns_agents(context: Context, path: str) -> bool:
    if path not in context.files.project.files:  # Nothing tells what a file holds that is no longer on disk.
        return path.startswith("Assets/") and has_suffix(path, ".cs", *INSTANCE_HOLDERS, *MODEL_SUFFIXES)
    if has_suffix(path, ".cs"):
        is_component = context.script_types.package_class(context.files.project.guid_of(path)) is not None
        return is_component or may_use_api(context.script_types.scripts.script(path).source)
    return could_hold_agents(context, path)


def _models_left_out(context: Context, plan: Plan, repository: Repository) -> Iterator[Finding]:
    project = context.files.project
    users = {model.path: project.dependents([model.path], context.selection.checked) for model in plan.models}
    models = [
        path for path in users if users[path] and path.startswith("Assets/") and path not in project.listing.linked
    ]
    files = {project.root / path: (path, model) for model in models for path in (model, f"{model}.meta")}
    assets = {project.root / user: user for model in models for user in users[model]}
    absent = set(repository.not_staged([*files, *assets])) if files else set()
    reported = set()
    for path, model in (names for file, names in files.items() if file in absent):
        user = min((user for user in users[model] if project.root / user not in absent), default=None)
        if user and model not in reported:
            reported.add(model)
            message = f"{user} refers to this model, but {path} is not staged, so others would see it as Missing."
            help = "Stage the model and its .meta with `git add`. If Git ignores them, correct .gitignore first."
            yield error("model-not-staged", Location(model), message, help)
