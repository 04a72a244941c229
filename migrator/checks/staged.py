"""With --staged, checks that the next commit holds every model that the checked assets refer to."""

from collections.abc import Iterator

from migrator.findings import Finding, Location, error
from migrator.project.context import Context
from migrator.project.git_index import not_staged
from migrator.results import Plan


def check_staged(context: Context, plan: Plan) -> Iterator[Finding]:
    if not context.options.staged:
        return
    project = context.files.project
    users = {model.path: project.dependents([model.path], context.selection.checked) for model in plan.models}
    models = [
        path for path in users if users[path] and path.startswith("Assets/") and path not in project.listing.linked
    ]
    files = {project.root / path: (path, model) for model in models for path in (model, f"{model}.meta")}
    assets = {project.root / user: user for model in models for user in users[model]}
    absent = set(not_staged([*files, *assets])) if files else set()
    reported = set()
    for path, model in (names for file, names in files.items() if file in absent):
        user = min((user for user in users[model] if project.root / user not in absent), default=None)
        if user and model not in reported:
            reported.add(model)
            message = f"{user} refers to this model, but {path} is not staged, so others would see it as Missing."
            yield error("model-not-staged", Location(model), message, "Stage the model and its .meta with `git add`.")
