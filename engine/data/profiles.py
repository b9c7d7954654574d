"""One row a provider, with the variables of Kim et al. (2013, Table 1) derived from claims.

Column names are words, since they appear in rules, and hold no year, so that rules carry over.
"""

from dataclasses import dataclass

import pandas as pd

from engine.core.table import Table, quote
from engine.data import Dataset, views

PAID, CASES = "Paid", "Cases"
CHANGE_RATE, YEARS_BILLING = "Change rate", "Years billing"
YEAR_BEFORE = ("Paid the year before", "Cases the year before")
DOLLARS = (PAID, YEAR_BEFORE[0])
DESCRIPTIVE = {"specialty": "Specialty", "entity_type": "Person or organisation", "state": "State"}
NOT_ATTRIBUTES = {"provider_id", "name", "city", "zip", "billing_id", "paid", "services", "beneficiaries", "lines"}

# Each line with `ago`, its years before the profile's year. $1 is that year, or null to pool all.
LINES = "with dated as (select *, coalesce($1::int - year, 0) as ago from t)"
YEARLY = f"""{LINES}
select provider_id, ago, round(sum(paid), 2) as paid,
       count(distinct hash(claim_id, beneficiary_id, payer)) filter (claim_id is not null)
           + round(coalesce(sum(coalesce(services, 1)) filter (claim_id is null), 0), 2) as cases,
       greatest(count(distinct coalesce(attending_id, rendering_id)), 1) as specialists
from dated where ago >= 0 group by all"""
# A stay is a claim with a DRG. A provider with no stays is judged on its services, by code.
INDICES = f"""{LINES},
stays as (
    select provider_id, true as stay, min(drg) as kind, 1 as units, sum({{amount}}) as amount,
           greatest(max(discharge_date) - min(admission_date), 1) * (max(discharge_date) is not null)::int
               * (min(admission_date) is not null)::int as days
    from dated where ago = 0 and drg is not null
    group by provider_id, coalesce(claim_id, source_file || source_row), beneficiary_id, payer),
cases as (
    select provider_id, stay, kind, count(amount) as units, sum(amount) as amount,
           sum(days) as days, count(*) filter (days > 0) as timed
    from stays group by all
    union all
    select provider_id, false, code, sum(coalesce(services, 1)), sum({{amount}}), 0, 0
    from dated where ago = 0 and drg is null and code is not null and {{amount}} is not null group by all),
norms as (
    select stay, kind, sum(amount) / nullif(sum(units), 0) as price, sum(days) / nullif(sum(timed), 0) as length
    from cases group by all),
totals as (
    select provider_id, stay, sum(units) as units, sum(amount) as amount, sum(units * price) as expected,
           sum(days) / nullif(sum(timed * length), 0) as lengthiness
    from cases join norms using (stay, kind) group by all),
indices as (
    select provider_id, stay, lengthiness, amount / nullif(expected, 0) as costliness,
           expected / nullif(units, 0) / nullif(sum(amount) over peers / nullif(sum(units) over peers, 0), 0) as mix
    from totals join (select provider_id, specialty from providers) using (provider_id)
    window peers as (partition by stay, specialty))
select provider_id, lengthiness as "Lengthiness index", costliness as "Costliness index", mix as "Case-mix index"
from indices qualify stay = max(stay) over (partition by provider_id)"""


@dataclass(frozen=True)
class Profiles:
    table: Table
    attributes: tuple[str, ...]  # the columns that came from a second table
    note: str


def provider_profiles(dataset: Dataset) -> Profiles:
    dataset.require("Provider profiles", "provider_id")
    providers = views.providers(dataset)
    year, history = _profile_year(dataset.lines)
    known = providers.frame().set_index("provider_id").sort_index()
    joined = [name for name in known.columns if name not in NOT_ATTRIBUTES and name not in DESCRIPTIVE]
    # An attribute that repeats what the claims give, such as a total paid, is marked "(joined)".
    attributes = known[[name for name in joined if not name.endswith("(joined)")]].rename(
        columns=lambda name: name[:1].upper() + name[1:].replace("_", " ")
    )

    amount = "charged" if dataset.has("charged") else "paid"
    indices = dataset.lines.query(INDICES.format(amount=amount), [year], providers=providers)
    specialists = attributes.get("Specialists")
    derived = _volumes(dataset.lines.query(YEARLY, [year]), known.index, history, specialists)
    if not dataset.has("paid"):
        derived = derived.drop(columns=list(DOLLARS), errors="ignore")
    derived = derived.join(indices.set_index("provider_id")).round(4).dropna(axis=1, how="all")
    described = known[list(DESCRIPTIVE)].rename(columns=DESCRIPTIVE).dropna(axis=1, how="all")

    attributes = attributes.loc[:, ~attributes.columns.duplicated()]
    attributes = attributes.drop(columns=[*described, *derived], errors="ignore")
    table = pd.concat([described, attributes, derived], axis=1).reset_index()
    period = f"{year}, the latest full year" if year else "the whole file"
    return Profiles(Table(table), tuple(attributes.columns), f"Each provider's profile covers {period}.")


def table_with_attributes(dataset: Dataset) -> Table:
    """The user's own rows, in their order, each with its provider's attributes from a second table."""
    own, providers = views.frame(dataset), views.providers(dataset)
    given = {role for file in dataset.inputs if file.joined_on for role in file.roles.columns}
    taken = {name.lower() for name in own.columns}
    added = ""
    for name in providers.columns:
        header = dataset.roles.get(name, name)
        from_claims = name in NOT_ATTRIBUTES or name in DESCRIPTIVE
        if (name in given or not from_claims) and name != "provider_id" and header.lower() not in taken:
            added += f", providers.{quote(name)} as {quote(header)}"
    sql = f"""select own.* exclude (__row) {added} from (select *, row_number() over () as __row from t) own
        left join providers on own.{quote(dataset.roles["provider_id"])} = providers.provider_id order by __row"""
    return Table(own.arrow(sql, providers=providers))


def _profile_year(lines: Table) -> tuple[int | None, int]:
    """The latest full year, and how many full years run up to it. A file with only one is pooled."""
    counts = lines.query("select year, count(*) as lines from t where year is not null group by year")
    full = {int(year) for year in counts["year"][counts["lines"] >= counts["lines"].max() / 3]}
    if len(full) < 2:
        return None, 1
    latest = max(full)
    return latest, next(ago for ago in range(len(full) + 1) if latest - ago not in full)


def _volumes(yearly: pd.DataFrame, providers: pd.Index, history: int, specialists: pd.Series | None) -> pd.DataFrame:
    """Money and volume by provider. One that billed nothing in a year has zeros for it."""

    def by_year(column: str) -> pd.DataFrame:
        wide = yearly.pivot(index="provider_id", columns="ago", values=column)
        return wide.reindex(index=providers, columns=range(3)).astype(float)

    paid, cases, staff = by_year("paid").fillna(0), by_year("cases").fillna(0), by_year("specialists").fillna(1)
    if specialists is not None and pd.api.types.is_numeric_dtype(specialists):
        staff = staff.apply(lambda seen: specialists.astype(float).where(lambda given: given > 0, seen))
    volume = cases / staff
    table = pd.DataFrame({PAID: paid[0], CASES: cases[0], "Cases per specialist": volume[0]})
    if specialists is None and staff[0].max() > 1:
        table["Specialists"] = staff[0]
    if history > 1:
        table[YEAR_BEFORE[0]], table[YEAR_BEFORE[1]] = paid[1], cases[1]
        table[YEARS_BILLING] = (yearly.groupby("provider_id")["ago"].max() + 1).reindex(providers, fill_value=0)
    if history > 2:
        earlier = (volume[1] + volume[2]) / 2
        table[CHANGE_RATE] = ((volume[0] + volume[1]) / 2 - earlier) / earlier.where(earlier > 0)
    return table
