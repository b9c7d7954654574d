"""`claimscope add`."""

from contextlib import ExitStack
from typing import Annotated

import typer

from engine.commands.inspect import print_reading
from engine.commands.options import Attributes, Columns, Files, column_choices, note, note_reading, terminal_runner
from engine.errors import InputError

Name = Annotated[str, typer.Option("--dataset", metavar="NAME", help="The dataset's name.")]
Url = Annotated[str | None, typer.Option("--url", metavar="URL", help="A database's SQLAlchemy URL. It is not stored.")]
Query = Annotated[str | None, typer.Option("--query", metavar="SQL", help="The SELECT statement that gives the rows.")]


def add(
    files: Files = None,
    *,
    dataset_name: Name,
    attributes: Attributes = None,
    column: Columns = None,
    url: Url = None,
    query: Query = None,
) -> None:
    """Start a dataset, or add files or a query's rows to it. With --column alone, correct the columns that it has."""
    from engine.data import add_files, catalog, correct, load_dataset, warehouse
    from engine.workspace import Workspace

    if bool(url) != bool(query):
        raise InputError("Give --url and --query together.")
    workspace, columns = Workspace.open(), column_choices(column)
    before = catalog.named(workspace, dataset_name)
    with terminal_runner() as runner, ExitStack() as stack:
        if url and query:
            files = [*(files or []), stack.enter_context(warehouse.fetched(workspace, url, query, runner))]
        if columns and not (files or attributes):
            entry = correct(catalog.require_named(workspace, dataset_name), columns, runner=runner)
        else:
            entry = add_files(workspace, dataset_name, files or [], columns, attributes or [], runner)
        dataset = load_dataset(workspace, entry.id, runner)
    unchanged = before and before.state.files == entry.state.files
    note(f"{entry.name} already held that, and is unchanged." if unchanged else f"{entry.versions[-1].change}.")
    note_reading(dataset)
    print_reading(dataset)
