"""`claimscope datasets`."""

from engine.commands.options import print_json


def datasets() -> None:
    """List the stored datasets, with their files and versions."""
    from engine.data import stored_datasets
    from engine.workspace import Workspace

    print_json(
        [
            {
                "dataset": entry.name,
                "files": [file.name for file in entry.state.files],
                "versions": [
                    {"version": each.number, "at": each.when, "who": each.who, "change": each.change}
                    for each in entry.versions
                ],
            }
            for entry in stored_datasets(Workspace.open())
        ]
    )
