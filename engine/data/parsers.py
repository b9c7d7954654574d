"""A parser for each file. What one file leaves open, the order of day and month or its year, the others may settle."""

from collections.abc import Sequence
from dataclasses import replace

from duckdb import DuckDBPyConnection

from engine.data.input import Input
from engine.data.lines import Parser, ParsingPlan, parser, year_in_name
from engine.data.reading.columns import ColumnError

DATED_BY = {"year", "service_date", "service_month", "admission_date"}


def parsers_for(db: DuckDBPyConnection, inputs: Sequence[Input], plans: dict[str, ParsingPlan]) -> list[Parser]:
    years = _years_by_name(inputs)
    parsers, in_doubt = {}, {}
    for position, file in enumerate(inputs):
        try:
            parsers[position] = parser(db, position, file, years[position], plans)
        except ColumnError as error:
            if error.about != "dates":
                raise
            in_doubt[position] = error
    witnesses = [each for each in parsers.values() if each.date_order]
    for position, question in in_doubt.items():
        file = inputs[position]
        if not (witness := _witness(file, witnesses)):
            raise question
        order = witness.date_order or ""
        told = replace(file, roles=replace(file.roles, options=file.roles.options | {"dates": order}))
        settled = parser(db, position, told, years[position], plans)
        note = f"{file.source.name}: its dates could be read either way, and are {order}, as in"
        parsers[position] = replace(settled, notes=[*settled.notes, f"{note} {witness.file.source.name}."])
    return [parsers[position] for position in range(len(inputs))]


def _witness(file: Input, witnesses: Sequence[Parser]) -> Parser | None:
    """A file that shows the order of dates, where all agree. Those with the same headers are heard before any other."""
    witnesses = [each for each in witnesses if each.file.source.headers == file.source.headers] or witnesses
    return witnesses[0] if len({each.date_order for each in witnesses}) == 1 else None


def _years_by_name(inputs: Sequence[Input]) -> list[int | None]:
    """A name's year is that of the services only in a yearly summary, or a series of yearly files.

    In any other it may be when the file was made, which would date every payment after any exclusion.
    """
    years = [
        None if file.joined_on or DATED_BY & set(file.roles.columns) else year_in_name(file.source.name)
        for file in inputs
    ]
    is_series = len(set(years) - {None}) > 1
    return [year if is_series or _is_summary(file) else None for file, year in zip(inputs, years, strict=True)]


def _is_summary(file: Input) -> bool:
    roles = file.roles
    return "claim_id" not in roles.columns and bool("beneficiaries" in roles.columns or roles.averages or roles.layout)
