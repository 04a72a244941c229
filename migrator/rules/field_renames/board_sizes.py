"""Reports the sizes of a Match-3 board, which AbstractBoard no longer holds from ML-Agents 2.0 on."""

from migrator.csharp.outline import former_names
from migrator.findings import warning
from migrator.planning.asset_edit import AssetEdit
from migrator.project.context import Context
from migrator.unity.text.search import Search
from migrator.unity.text.values import shown_fields

_SIZE_FIELDS = ("Rows", "Columns", "NumCellTypes", "NumSpecialTypes")
_BOARD = Search(b"\n  NumCellTypes:")


def report(context: Context, edit: AssetEdit) -> None:
    if not context.upgrades_past("2.0") or edit.asset.path not in context.rewritable:
        return
    for document, _ in edit.asset.matching(_BOARD):
        if context.script_types.package_class(document.script) != "AbstractBoard":
            continue
        declared = {
            name
            for own_class in context.script_types.own_classes(document.script)
            for member in own_class.members
            for name in (member["name"], *former_names(member))
        }
        if values := shown_fields(document.fields, [key for key in _SIZE_FIELDS if key not in declared]):
            message = f"AbstractBoard holds no sizes from 2.0 on. They were {values}."
            help = "Declare fields of these names in the board's class, and return them from GetMaxBoardSize."
            edit.findings.append(warning("no-successor", document.location("NumCellTypes"), message, help))
