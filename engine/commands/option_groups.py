"""Options that belong together, as one parameter of a command."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Typer reads a flat signature, so a parameter that is a dataclass is spread into its fields where it stands."""
    declared = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {each.name: each.annotation for each in declared if is_dataclass(each.annotation)}
    options = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def run(**arguments: Any) -> None:
        for name, group in groups.items():
            arguments[name] = group(**{option: arguments.pop(option) for option in options[name]})
        command(**arguments)

    parameters: list[inspect.Parameter] = []
    for each in declared:
        parameters += options[each.name].values() if each.name in groups else [each]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
