"""The rule `model-links` keeps each reference to a model working when the model gets another importer."""

from collections import defaultdict

from migrator.agents.model_references import Site, sites_in
from migrator.agents.relink import Link, Relinks
from migrator.mlagents.model_meta import (
    NAMED_ID,
    NUMBERED_ID,
    has_name_table,
    main_object_ids,
    names_model_by_path,
    without_name_table,
)
from migrator.planning.planner import Planner
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.asset import AssetError


def repair_links(planner: Planner) -> None:
    files, relinks = planner.context.files, defaultdict[str, Relinks](Relinks)
    for model, sites in _sites_by_model(planner).items():
        old = meta = files.read(f"{model}.meta")
        holders = {path for path, _ in sites}
        if _importer_drops_name_table(planner, model, meta) and all(
            map(planner.may_write, (f"{model}.meta", *holders))
        ):
            meta = without_name_table(meta)
            planner.edit_file(f"{model}.meta", meta, [(1, "Emptied the name table, as the new importer would")])
        ids = main_object_ids(meta)
        for path, site in sites:
            if site.reference.file_id not in ids and _means_the_model(site, old) and planner.may_write(path):
                message = f"Changed the file ID in a reference to {model} from {site.reference.file_id} to {ids[0]}"
                relinks[path].replaced[site.place] = Link(site.reference._replace(file_id=ids[0]), site.where, message)
    planner.edit_assets(relinks, lambda _, edit: relinks[edit.asset.path].plan(edit))


def _importer_drops_name_table(planner: Planner, model: str, meta: bytes) -> bool:
    changes_engine = planner.context.target.release.since("3.0")
    return changes_engine and has_suffix(model, ".onnx") and has_name_table(meta)


def _means_the_model(site: Site, meta: bytes) -> bool:
    """Tells whether the reference is to the model itself. A script may also refer to the weights in the same file."""
    known = (NUMBERED_ID, NAMED_ID, *main_object_ids(meta))
    return site.holder == "agent" or site.reference.file_id in known or names_model_by_path(meta)


def _sites_by_model(planner: Planner) -> dict[str, list[tuple[str, Site]]]:
    context = planner.context
    files, project = context.files, context.files.project
    suffixes = (".onnx",) if context.target.release.since("3.0") else (".onnx", ".nn")
    models = {guid: path for path in files.with_suffix(*suffixes) if (guid := project.guid_of(path))}
    sites = defaultdict[str, list[tuple[str, Site]]](list)
    if not models:
        return sites
    for path in project.assets:
        if path in planner.failed or models.keys().isdisjoint(files.guids_in(path)):
            continue
        try:
            found = list(sites_in(files.asset(path), models))
        except AssetError:  # The check of the files reports it.
            continue
        for site in (site for site in found if site.holder != "brain"):
            sites[models[site.reference.guid]].append((path, site))
    return sites
