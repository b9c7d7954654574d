"""`claimscope checks`."""

from typing import TYPE_CHECKING, Annotated

import typer

from engine.commands.options import pairs, print_json
from engine.errors import InputError

if TYPE_CHECKING:
    from engine.casework.office import Office

SET_FORM = "CHECK.THRESHOLD=NUMBER"


def checks(
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar=SET_FORM, help="Change a threshold. May be repeated.")
    ] = None,
    off: Annotated[list[str] | None, typer.Option("--off", metavar="CHECK", help="Switch a check off.")] = None,
    on: Annotated[list[str] | None, typer.Option("--on", metavar="CHECK", help="Switch a check on.")] = None,
    floor: Annotated[
        float | None, typer.Option("--floor", metavar="DOLLARS", help="The smallest sum that makes a lead.")
    ] = None,
) -> None:
    """List every check with its thresholds and its record, after any changes. Changes hold for the whole office."""
    from engine.casework.office import Office
    from engine.workspace import Workspace

    if both := sorted(set(on or ()) & set(off or ())):
        raise InputError(f"{both[0]} cannot be switched both on and off.")
    switches = dict.fromkeys(on or (), True) | dict.fromkeys(off or (), False)
    thresholds = _thresholds(assignments)
    office = Office.open(Workspace.open())
    # All are checked before any is saved.
    revised = {n: office.revised(n, switches.get(n), thresholds.get(n, {})) for n in [*switches, *thresholds]}
    if floor is not None:
        office.save_floor(floor)
    for name, settings in revised.items():
        office.save(name, settings)
    print_json(_described(Office.open(office.workspace)))


def _thresholds(assignments: list[str] | None) -> dict[str, dict[str, float]]:
    thresholds: dict[str, dict[str, float]] = {}
    for target, text in pairs(assignments, "--set", SET_FORM).items():
        try:
            check, threshold = target.split(".")
            thresholds.setdefault(check, {})[threshold] = float(text)
        except ValueError:
            raise InputError(f"--set takes {SET_FORM}, not {target}={text}.") from None
    return thresholds


def _described(office: "Office") -> dict:
    from engine.casework.check_list import track_record
    from engine.checks import all_checks

    record = track_record(office.workspace)
    described = [
        {
            "check": name,
            "label": check.label,
            "on": office.settings(name).is_on,
            "escalated": record[name]["escalated"],
            "dismissed": record[name]["dismissed"],
            "thresholds": [
                {"name": each.name, "value": each.value, "default": each.default, "meaning": each.meaning}
                for each in office.applied(check()).thresholds()
            ],
        }
        for name, check in all_checks().items()
    ]
    return {"floor": office.floor, "checks": described}
