"""Which lines are one claim's. A claim is its number with its patient and its source, since numbers get reused."""

from collections.abc import Collection, Sequence

from duckdb import DuckDBPyConnection

from engine.data.input import Input
from engine.data.lines import FILE_BITS
from engine.data.roles import HEADERS

FILE = f"(line_id >> {FILE_BITS})"
CLAIM = "claim_id, whose"


def identify(db: DuckDBPyConnection, files: Sequence[Input], filled: Collection[str]) -> None:
    """Make the view `keyed` from `parsed`, and `live`, its lines that are not in the table `aside`. They gain:

    `header`: whether the row is from a file of claim headers.
    `whose`: the patient and source, as one value.
    `owner`: what the versions of one claim share. Headers replace headers, and lines replace lines.
    `amount`: the signed payment by which a reversal finds its line.
    """
    headers = [position for position, file in enumerate(files) if file.kind == HEADERS]
    header = f"list_contains({headers}, {FILE})" if headers else "false"
    lines = f"select *, {header} as header, beneficiary_id as patient, payer as source from parsed"
    if "beneficiary_id" in filled:
        # A header names the biller, and its lines whoever gave the service.
        lines = _completed(db, lines, "patient", "null::varchar" if headers else "provider_id")
    if "payer" in filled:
        lines = _completed(db, lines, "source", "patient")
    written = "coalesce(claim_paid, paid)"
    db.execute(f"""create temp view keyed as
        select *, hash(patient, source) as whose,
            hash(coalesce(patient, billing_id, provider_id), source, header, supplemental is true) as owner,
            if(adjustment = 'cancellation', -abs({written}), {written}) as amount
        from ({lines})""")
    db.execute("create temp view live as from keyed anti join aside using (line_id)")


def _completed(db: DuckDBPyConnection, lines: str, part: str, agreeing: str) -> str:
    """A row that leaves part of its key blank, as a void may, takes it from the one claim that it can belong to.

    That claim has the row's number, or the number that it names, and the same value of `agreeing`.
    """
    blank = f"from ({lines}) where {part} is null and claim_id is not null"
    if not db.execute(f"select 1 {blank} limit 1").fetchall():
        return lines
    numbers = "unnest([claim_id, original_claim_id]) as number"
    db.execute(f"""create temp table missing_{part} as
        with blank as (select line_id, {numbers}, coalesce({agreeing}, '') as agreeing {blank}),
        numbered as (select {numbers}, {part}, {agreeing} as given from ({lines}) where {part} is not null),
        known as (
            select number, agreeing, min({part}) as found
            from (select *, unnest([given, '']) as agreeing from numbered where number in (select number from blank))
            group by all having min({part}) = max({part}))
        select line_id, min(found) as found from blank join known using (number, agreeing) group by line_id""")
    return f"""select * exclude (found) replace (coalesce({part}, found) as {part})
        from ({lines}) left join missing_{part} using (line_id)"""
