"""`claimscope add`."""

from typing import Annotated

import typer

from engine.commands.inspect import print_reading
from engine.commands.options import Attributes, Columns, Files, note, note_reading, pairs, terminal_runner

Name = Annotated[str, typer.Option("--dataset", metavar="NAME", help="The dataset's name.")]


def add(files: Files = None, *, dataset_name: Name, attributes: Attributes = None, column: Columns = None) -> None:
    """Start a dataset, or add files to it. With --column and no files, correct the columns of those it has."""
    from engine.data import add_files, catalog, correct, load_dataset
    from engine.workspace import Workspace

    workspace, columns = Workspace.open(), pairs(column, "--column", "ROLE=NAME")
    before = catalog.named(workspace, dataset_name)
    with terminal_runner() as runner:
        if columns and not (files or attributes):
            entry = correct(catalog.require_named(workspace, dataset_name), columns, runner=runner)
        else:
            entry = add_files(workspace, dataset_name, files or [], columns, attributes or [], runner)
        dataset = load_dataset(workspace, entry.id, runner)
    unchanged = before and before.versions == entry.versions
    note(f"{entry.name} already held that, and is unchanged." if unchanged else f"{entry.versions[-1].change}.")
    note_reading(dataset)
    print_reading(dataset)
