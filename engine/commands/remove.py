"""`claimscope remove`."""

from typing import Annotated

import typer

from engine.commands.add import Name
from engine.commands.inspect import print_reading
from engine.commands.options import note_reading, terminal_runner
from engine.core.words import listing
from engine.errors import InputError


def remove(file: Annotated[str, typer.Argument(help="The file's name in the dataset.")], dataset_name: Name) -> None:
    """Leave one of a dataset's files out from now on."""
    from engine.data import catalog, load_dataset, remove_file
    from engine.workspace import Workspace

    entry = catalog.require_named(Workspace.open(), dataset_name)
    digests = {kept.name: kept.digest for kept in (*entry.state.files, *entry.state.waiting)}
    if file not in digests:
        raise InputError(f"{entry.name} has no file named {file}. It has {listing(digests) or 'none'}.")
    with terminal_runner() as runner:
        remove_file(entry, digests[file], runner)
        dataset = load_dataset(entry.workspace, entry.id, runner)
    note_reading(dataset)
    print_reading(dataset)
