"""The shapes that methods ask of a dataset. Each is computed once, sorted, and kept with the cached results."""

from collections.abc import Iterable
from datetime import date

import pyarrow as pa
from duckdb import DuckDBPyConnection

from engine.core.table import Table, connect, literal, quote, total
from engine.data.attributes import attributes_file
from engine.data.build import SET_ASIDE
from engine.data.dataset import Dataset
from engine.data.frames import typed_columns
from engine.data.lines import FILE_BITS, SLOT_BITS
from engine.data.view_cache import cached_view

ABOUT_PROVIDER = (
    "provider_name",
    "provider_first_name",
    "specialty",
    "entity_type",
    "city",
    "state",
    "zip",
    "billing_id",
)
AGE_BANDS = {"Under 18": 18, "18 to 44": 45, "45 to 64": 65, "65 to 74": 75, "75 to 84": 85, "85 and over": 200}


def providers(dataset: Dataset) -> Table:
    """One row a provider. Where lines disagree on a name or a specialty, the one with most dollars is taken.

    Patients cannot be summed over billing rows, so without patient ids `beneficiaries` is the largest row's: a floor.
    """

    def sql(db: DuckDBPyConnection) -> str:
        about = ", ".join(f"arg_max({role}, (coalesce(paid, 0), lines, {role})) as {role}" for role in ABOUT_PROVIDER)
        patients = "count(distinct beneficiary_id)" if dataset.has("beneficiary_id") else "max(beneficiaries)"
        own = f"""select provider_id, nullif(concat_ws(' ', provider_first_name, provider_name), '') as name,
                {", ".join(ABOUT_PROVIDER[2:])}, paid, services, beneficiaries, lines
            from (select provider_id, {about}, {total("paid")} as paid, {total("services")} as services,
                    sum(lines)::bigint as lines
                from (select provider_id, {", ".join(ABOUT_PROVIDER)}, {total("paid")} as paid,
                        {total(services_of_a_line(dataset))} as services, count(*) as lines
                    from lines where provider_id is not null group by all) group by provider_id)
            join (select provider_id, {patients}::double as beneficiaries from lines group by 1) using (provider_id)"""
        return _with_attributes(db, dataset, own, "provider_id")

    return cached_view(dataset, "providers", sql, by_provider=True)


def beneficiaries(dataset: Dataset) -> Table:
    """One row a beneficiary, with their age at their last service."""

    def sql(db: DuckDBPyConnection) -> str:
        age = "date_sub('year', min(birth_date), coalesce(max(service_date), make_date(max(year), 7, 1)))"
        bands = " ".join(f"when {age} < {limit} then '{band}'" for band, limit in AGE_BANDS.items())
        own = f"""select beneficiary_id, case {bands} end as age_band, max(death_date) as death_date,
            {total("paid")} as paid from lines where beneficiary_id is not null group by 1"""
        return _with_attributes(db, dataset, own, "beneficiary_id")

    return cached_view(dataset, "beneficiaries", sql)


def links(dataset: Dataset, start: date | None = None, end: date | None = None) -> Table:
    """Who saw whom, between two dates inclusive. A visit is a day, or a claim where there are no dates."""
    period = [f"service_date {test} {literal(day)}::date" for test, day in ((">=", start), ("<=", end)) if day]
    visit = """case when service_date is not null then hash(service_date)
        when claim_id is not null then hash(claim_id) else hash(line_id) end"""
    sql = f"""select provider_id, beneficiary_id, count(*) as visits, {total("paid")} as paid
        from (select provider_id, beneficiary_id, {total("paid")} as paid from lines
            where {" and ".join(["provider_id is not null and beneficiary_id is not null", *period])}
            group by provider_id, beneficiary_id, {visit})
        group by all order by provider_id, beneficiary_id"""
    name = "links" + "".join(f"-{day:%Y%m%d}" if day else "-open" for day in (start, end))
    return cached_view(dataset, name, lambda db: sql, by_provider=True)


def services(dataset: Dataset) -> Table:
    """What each provider billed, by code, modifier, place, year, kind of payment and claim type.

    A whole claim's total is no one line's price, and a suppressed amount is not zero: both leave `paid` unknown.
    """
    people = providers(dataset)

    def sql(db: DuckDBPyConnection) -> str:
        people.attach(db, "providers")
        db.execute("create temp table described as select code, max(description) as description from lines group by 1")
        priced = "paid is not null and not claim_total and supplemental is not true"
        measures = {
            "services": total(services_of_a_line(dataset)),
            "beneficiaries": total("beneficiaries"),
            "beneficiary_days": total("beneficiary_days"),
        }
        if dataset.has("beneficiary_id"):
            measures["beneficiaries"] = "nullif(count(distinct beneficiary_id), 0)::double"
            days = "count(distinct hash(beneficiary_id, service_date)) filter (beneficiary_id is not null)"
            # A line that spans dates may be several days' treatment, though each day takes at least one unit.
            further_days = "greatest(least(coalesce(end_date - service_date, 0), coalesce(services, 1) - 1), 0)"
            days += f" + coalesce(sum(floor({further_days})) filter (beneficiary_id is not null), 0)"
            measures["beneficiary_days"] = (
                f"nullif({days}, 0)::double" if dataset.has("service_date") else "null::double"
            )
        # Beside lines with a price, those without would pull the price per service down.
        cell = "provider_id, code, modifier, place_of_service, year, managed_care, claim_type"
        lines = "lines"
        if dataset.has("paid") and db.execute(f"select 1 from lines where not ({priced}) limit 1").fetchall():
            lines = f"""(from lines where {priced} union all
                from lines where not ({priced})
                    and hash({cell}) not in (select hash({cell}) from lines where {priced}))"""
        measures |= {
            role: total(f"if(claim_total or supplemental, null, {role})")
            for role in ("paid", "standardized_paid", "allowed")
        }
        summed = ", ".join(f"{value} as {name}" for name, value in measures.items())
        return f"""select provider_id, specialty, entity_type, state, code, description, modifier, place_of_service,
                year, managed_care, claim_type, drug, {", ".join(f"billed.{name}" for name in measures)}
            from (select {cell}, bool_or(drug) as drug, {summed}
                from {lines} where provider_id is not null group by all) billed
            join providers using (provider_id)
            left join described using (code)
            order by {cell}"""

    return cached_view(dataset, "services", sql, by_provider=True)


def frame(dataset: Dataset) -> Table:
    """Every row of the user's own table, in its own order and under its own headers."""

    def sql(db: DuckDBPyConnection) -> str:
        parts = []
        for position, file in enumerate(dataset.files):
            file.source.attach(db, view := f"cells_{position}")
            typed = typed_columns(db, view, file.source, file.source.headers, file.roles.options)
            parts.append(
                f"select {', '.join(f'{value} as {quote(header)}' for header, value in typed.items())} from {view}"
            )
        return " union all by name ".join(parts)

    return cached_view(dataset, "frame", sql)


def frame_origins(dataset: Dataset) -> Table:
    """For each row of `frame`, in the same order: source_file, and source_row as a spreadsheet would number it."""

    def sql(db: DuckDBPyConnection) -> str:
        parts = []
        for position, file in enumerate(dataset.files):
            file.source.attach(db, view := f"cells_{position}")
            name = literal(file.source.name)
            parts.append(f"select {position} as file, {name} as source_file, source_row from {view}")
        return f"select source_file, source_row from ({' union all '.join(parts)}) order by file, source_row"

    return cached_view(dataset, "frame_origins", sql)


def set_aside(dataset: Dataset) -> Table:
    """The rows set aside, as the files give them, each with its reason."""

    def sql(db: DuckDBPyConnection) -> str:
        Table(dataset.folder / SET_ASIDE).attach(db, "wanted")
        return _as_written(db, dataset, 'reason as "Why set aside"', range(len(dataset.files)))

    return cached_view(dataset, "set_aside", sql)


def source_rows(dataset: Dataset, line_ids: Iterable[int]) -> Table:
    """For each of these lines, its `line_id`, its file and row, and all of that row's cells as text, by header."""
    ids = sorted({int(line_id) for line_id in line_ids})
    positions = sorted({line_id >> FILE_BITS for line_id in ids}) or [0]
    with connect(dataset.folder) as db:
        db.register("wanted", pa.table({"line_id": pa.array(ids, pa.int64())}))
        return Table(db.sql(_as_written(db, dataset, "line_id", positions)).to_arrow_table())


def _as_written(db: DuckDBPyConnection, dataset: Dataset, first: str, positions: Iterable[int]) -> str:
    """SQL for the column `first` of the view `wanted`, then where each of its lines is, and the cells there."""
    parts = []
    for position in positions:
        file = dataset.files[position]
        file.source.attach(db, view := f"cells_{position}")
        cells = ", ".join(f"cells.{column}::varchar as {quote(name)}" for name, column in file.source.columns.items())
        slot = f', wanted.line_id % {1 << SLOT_BITS} as "Line in the row"' if file.roles.side_by_side else ""
        parts.append(f"""from (select wanted.{first}, {literal(file.source.name)} as "Source file",
                cells.source_row as "Row in the file" {slot}, {cells}
            from wanted join {view} cells
                on wanted.line_id >> {SLOT_BITS} = {position << (FILE_BITS - SLOT_BITS)} + cells.source_row)""")
    return f"from ({' union all by name '.join(parts)}) order by 2, 3, 4"


def services_of_a_line(dataset: Dataset) -> str:
    """A claim line with no count is one service. A correction to an amount is none, nor is a supplement to one."""
    if not (dataset.has("beneficiary_id") or dataset.has("claim_id") or dataset.has("service_date")):
        return "services"
    return """case when supplemental then 0 when beneficiaries is not null then services
        when paid < 0 then least(coalesce(services, 0), 0) else coalesce(services, 1) end"""


def _with_attributes(db: DuckDBPyConnection, dataset: Dataset, own: str, key: str) -> str:
    path = attributes_file(dataset.folder, key)
    if not path.exists():
        return f"{own} order by {key}"
    Table(path).attach(db, "attributes")
    taken = {row[0] for row in db.execute(f"describe {own}").fetchall()}
    others = [name for name in Table(path).columns if name != key]
    renamed = {name: f"{name} (joined)" if name.lower() in taken else name for name in others}
    joined = "".join(f", attributes.{quote(name)} as {quote(new)}" for name, new in renamed.items())
    return f"select own.* {joined} from ({own}) own left join attributes using ({key}) order by {key}"
