"""claimscope inspect"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.commands.options import Attributes, Columns, DatasetName, Files, opened, print_json

if TYPE_CHECKING:
    from engine.data import Dataset

SetAside = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", file_okay=False, help="Write the rows set aside, with their reasons, here."),
]


def inspect(
    files: Files = None,
    dataset_name: DatasetName = None,
    column: Columns = None,
    attributes: Attributes = None,
    out: SetAside = None,
) -> None:
    """Say how a file was read: its columns' roles, and where every row and dollar went."""
    from engine.core.export import write_results
    from engine.data import views

    with opened(files, dataset_name, column, attributes) as (dataset, _):
        if out:
            write_results(out, {"set_aside.csv": views.set_aside(dataset)})
    print_reading(dataset)


def print_reading(dataset: "Dataset") -> None:
    account = dataset.account
    print_json(
        {
            "dataset": dataset.name,
            "version": dataset.number,
            "files": [file.name for file in dataset.kept],
            "rows": account.rows_used,
            "rejected_rows": account.rows_read - account.rows_used,
            "roles": dataset.roles,
            "providers": account.providers,
            "total_paid": _cents(account.paid),
            "rows_read": account.rows_read,
            "paid_read": _cents(account.paid_read),
            "lines": account.lines,
            "set_aside": [
                {"reason": reason, "lines": lines, "paid": _cents(paid)} for reason, lines, paid in account.set_aside
            ],
            "suggested_roles": dataset.suggestions,
            "notes": dataset.notes,
        }
    )


def _cents(amount: float | None) -> float | None:
    return None if amount is None else round(amount, 2)
