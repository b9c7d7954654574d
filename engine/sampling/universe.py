"""An audit universe: one provider's paid claims, lines or patients, reconciled with the file."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

import pandas as pd

from engine.core.table import Table, exact_sum
from engine.core.words import dollars, listing, plural
from engine.errors import InputError

UNITS = {"claim": "claim_id", "line": "line_id", "patient": "beneficiary_id"}  # The role that each needs
# A unit's id among the provider's lines, and what it was before another claim came to share its number.
IDS = {"claim": ("claim", "claim_id"), "line": ("line", "unmarked_line"), "patient": ("beneficiary_id",)}


@dataclass(frozen=True)
class Universe:
    provider_id: str
    unit: str = "claim"
    start: date | None = None
    end: date | None = None
    codes: tuple[str, ...] = ()
    audited: dict[str, tuple[str, ...]] = field(default_factory=dict)  # ids to leave out, by their unit
    strata: int = 3

    def __post_init__(self) -> None:
        if self.unit not in UNITS:
            raise InputError(f"The unit must be {listing(UNITS, 'or')}.")
        if self.start and self.end and self.start > self.end:
            raise InputError(f"The first date, {self.start}, is after the last, {self.end}.")

    @property
    def description(self) -> str:
        limits = [
            f"from {self.start}" if self.start else "",
            f"up to and including {self.end}" if self.end else "",
            f"for code {listing(self.codes, 'or')}" if self.codes else "",
        ]
        scope = " ".join(filter(None, limits))
        return f"Paid {self.unit}s of provider {self.provider_id}{f', counting services {scope}' if scope else ''}"


@dataclass(frozen=True)
class Step:
    """A line of the reconciliation: the first is the file, the last the universe, and the rest were left out."""

    label: str
    rows: int
    paid: float | None


# To the cent. Manifests hash these amounts, so the four places can never change.
PAID = f"round(coalesce({exact_sum('paid', places=4)}, 0), 2)::double"
# A number that several patients or sources use gets a mark of whose it is, which is the same in every extract.
# Lines that share a claim and line number are told apart by their content, not their place in the file.
PROVIDERS_LINES = """
with marked as (
    select *, case when claim_id is not null
            and (min(beneficiary_id) over number < max(beneficiary_id) over number
                or min(payer) over number < max(payer) over number)
        then '~' || left(md5(concat(beneficiary_id, '/', payer)), 8) end as mark
    from t where provider_id = ? window number as (partition by claim_id)),
named as (
    select *, coalesce(claim_id, 'row ' || source_row) as number,
        concat_ws('/', concat(number, mark), line_number) as name,
        claim_total and paid is not null and code is null and line_number is null
            and not bool_and(claim_total) over (partition by claim_id, mark) as remainder
    from marked)
select claim_id, line_number, beneficiary_id, service_date, code, paid, claim_total, remainder,
       case when claim_id is not null then concat(claim_id, mark) end as claim,
       concat_ws('/', number, line_number) as unmarked_line,
       name || case when count(*) over (partition by name) = 1 then '' else '#' || row_number() over (
           partition by name order by service_date, code, modifier, paid, beneficiary_id) end as line
from named"""
UNITS_OF_LINES = f"""
select id, {PAID} as paid, count(*) as lines,
       case when count(distinct claim_id) = 1 then min(claim_id) end as claim,
       min(beneficiary_id) as patient,
       min(service_date)::date::text as first_date, max(service_date)::date::text as last_date,
       string_agg(distinct code, ' ' order by code) as codes
from t group by id"""


def universe_lines(lines: Table, universe: Universe) -> tuple[pd.DataFrame, list[Step]]:
    """The provider's lines that are within the audit, each with its unit's `id`, and those that are not."""
    own = lines.query(PROVIDERS_LINES, [universe.provider_id])
    if own.empty:
        raise InputError(f"Provider {universe.provider_id} has no rows in this file.")
    own["id"] = own[IDS[universe.unit][0]]
    left_out = []
    for label, leaves in _exclusions(own, universe).items():
        left_out.append(_step(label, own[leaves[own.index]]))
        own = own[~leaves[own.index]]
    if (universe.codes or universe.unit == "line") and own["claim_total"].any():
        raise InputError(
            f"The files give no payment for {plural(own['claim_total'].sum(), 'line')} in this audit, only the total "
            f"of the whole claim, so it cannot be {'limited to codes' if universe.codes else 'a sample of lines'}. "
            "Audit whole claims, or add an extract with each line's own payment."
        )
    return own, left_out


def universe_units(
    lines: Table, universe: Universe, set_aside: Sequence[Step] = ()
) -> tuple[pd.DataFrame, tuple[Step, ...]]:
    """A row for each unit, with `id`, `paid` and what a reviewer needs to find it; and where all other rows went.

    `set_aside` is what the file held that never became `lines`.
    """
    own, steps = universe_lines(lines, universe)
    # A reversal is netted against its own claim or patient before deciding whether that was paid.
    units = Table(own).query(UNITS_OF_LINES) if len(own) else own
    for label, leaves in {"Nothing paid": units["paid"] == 0, "Negative payment": units["paid"] < 0}.items():
        steps.append(_step(label, own[own["id"].isin(units.loc[leaves, "id"])]))
    units = units[units["paid"] > 0]
    if units.empty:
        causes = listing(f"{step.label.lower()} ({plural(step.rows, 'row')})" for step in steps if step.rows)
        raise InputError(f"No paid {universe.unit} is left to sample. Left out: {causes}.")
    others = _step("Other providers", lines, "provider_id is distinct from ?", universe.provider_id)
    parts = [step for step in (*set_aside, others, *steps) if step.rows]
    parts.append(_step("In the universe", own[own["id"].isin(units["id"])]))
    whole = Step("In the file", sum(step.rows for step in parts), round(math.fsum(step.paid or 0 for step in parts), 2))
    repeats_id = [universe.unit] if universe.unit in units and units[universe.unit].equals(units["id"]) else []
    return units.drop(columns=repeats_id).dropna(axis=1, how="all"), (whole, *parts)


def in_dollars(rule: str) -> str:
    """A stratum's rule as an auditor writes it: "paid is under 42.5" becomes "Paid under $42.50"."""
    amounts = re.sub(r"\d[\d,.]*", lambda found: dollars(float(found[0].replace(",", "")), "." in found[0]), rule)
    return amounts.replace("paid is", "Paid")


def _exclusions(lines: pd.DataFrame, universe: Universe) -> dict[str, pd.Series]:
    """Which lines each rule leaves out. A line is counted under the first rule that takes it."""
    rules = {}
    if universe.start or universe.end:
        days = lines["service_date"]
        rules["No date of service"] = days.isna()
        rules["Outside the dates"] = (days < pd.Timestamp(universe.start)) | (days > pd.Timestamp(universe.end))
        straddling = lines["claim"].isin(lines.loc[rules["Outside the dates"], "claim"].dropna())
        if not universe.codes and universe.unit != "line":
            rules["Paid as a whole, and partly outside the dates"] = straddling & lines["claim_total"]
    if universe.codes:
        rules["Other codes"] = ~lines["code"].str.upper().isin([code.upper() for code in universe.codes])
    if universe.unit == "line":
        rules["Paid for the claim, and for none of its lines"] = lines["remainder"]
    rules[f"No {universe.unit} id"] = lines["id"].isna()
    for unit, ids in universe.audited.items():
        rules[f"Already audited {unit}s"] = lines[list(IDS[unit])].isin(ids).any(axis=1)
    return rules


def _step(label: str, lines: Table | pd.DataFrame, condition: str = "true", *values: str) -> Step:
    table = lines if isinstance(lines, Table) else Table(lines[["paid"]])
    totals = table.query(f"select count(*), {PAID} from t where {condition}", values)
    return Step(label, int(totals.iloc[0, 0]), float(totals.iloc[0, 1]))
